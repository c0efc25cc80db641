"""A run's whole state in one safetensors file: arrays as tensors, the rest as JSON. No pickle."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from trefliki.errors import FolderError
from trefliki.files import write_whole

FORMAT_VERSION = 1
SIZE_LIMIT = 16 * 2**30

# Dicts with text keys, lists, numbers, text and NumPy arrays, nested in any way.
State = dict[str, Any]


def save_checkpoint(path: Path, state: State) -> None:
    arrays: dict[str, NDArray[Any]] = {}

    def set_aside(array: NDArray[Any]) -> dict[str, str]:
        arrays[name := str(len(arrays))] = np.array(array, order="C")
        return {"$array": name}

    text = json.dumps(state, default=set_aside)
    metadata = {
        "format_version": str(FORMAT_VERSION),
        "state": text,
        "sha256": _digest(text, arrays),
    }
    write_whole(path, safetensors.numpy.save(arrays, metadata))


def load_checkpoint(path: Path) -> State:
    try:
        if path.stat().st_size > SIZE_LIMIT:
            raise _unusable(path, f"is larger than the limit of {SIZE_LIMIT >> 30} GiB")
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, OSError, TypeError) as problem:
        raise _unusable(path, f"is damaged ({problem})") from None
    if (version := metadata.get("format_version")) != str(FORMAT_VERSION):
        raise _unusable(path, f"has format version {version}, and this release reads 1")
    # Compiled code will index by these numbers unchecked, so a flipped bit must not get through.
    if metadata.get("sha256") != _digest(metadata.get("state", ""), arrays):
        raise _unusable(path, "is damaged (its checksum does not match)")
    state: State = json.loads(
        metadata["state"], object_hook=lambda node: arrays.get(node.get("$array"), node)
    )
    return state


def _digest(text: str, arrays: dict[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(arrays):
        digest.update(f"{arrays[name].dtype}{arrays[name].shape}".encode() + arrays[name].tobytes())
    return digest.hexdigest()


def _unusable(path: Path, reason: str) -> FolderError:
    return FolderError(
        f"The checkpoint {path} {reason}. Restore a copy of it, or begin a new run from this "
        "one's agent with the config key start_from."
    )
