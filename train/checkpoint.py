"""A run's whole state in one safetensors file: arrays as tensors, the rest as JSON. No pickle."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from trefliki.agents.networks.agent_file import AgentFile
from trefliki.errors import FolderError
from trefliki.game.dice import STRIDE
from trefliki.game.options import Rules
from trefliki.storage.files import write_whole

FORMAT_VERSION = 2
SIZE_LIMIT = 16 * 2**30

# Dicts with text keys, lists, numbers, text and NumPy arrays, nested in any way.
Saved = dict[str, Any]


def save_checkpoint(path: Path, state: Saved) -> None:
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


def saved_file(file: AgentFile) -> Saved:
    fields = {"kind": file.kind, "encoding": file.encoding, "settings": file.settings}
    return fields | {"weights": file.weights, "graph": np.frombuffer(file.graph, np.uint8)}


def restored_file(saved: Saved, rules: Rules) -> AgentFile:
    fields: Saved = saved | {"graph": bytes(saved.get("graph", b""))}
    return AgentFile(rules=rules, **fields)


def load_checkpoint(path: Path) -> Saved:
    try:
        if path.stat().st_size > SIZE_LIMIT:
            raise _unusable(path, f"is larger than the limit of {SIZE_LIMIT >> 30} GiB")
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, OSError, TypeError) as problem:
        raise _unusable(path, f"is damaged ({problem})") from None
    if (version := metadata.get("format_version")) not in ("1", "2"):
        raise _unusable(path, f"has format version {version}, and this release reads 1 and 2")
    # Compiled code will index by these numbers unchecked, so a flipped bit must not get through.
    if metadata.get("sha256") != _digest(metadata.get("state", ""), arrays):
        raise _unusable(path, "is damaged (its checksum does not match)")
    state: Saved = json.loads(
        metadata["state"], object_hook=lambda node: arrays.get(node.get("$array"), node)
    )
    if version == "1":
        _from_version_1(state["learner"])
        state["selector"]["evaluations"] = [None] * len(state["selector"]["curve"])
        state |= {"figures": {}, "ended": False, "origin": None}
    return state


def _from_version_1(learner: Saved) -> None:
    """The games in progress had their columns in another order, and all snapshots were scorers."""
    if "league" not in learner:
        learner["games"] = [np.pad(turns, ((0, 0), (0, 1))) for turns in learner["games"]]
        return
    snapshots, games = learner["league"]["snapshots"], learner["league"]["games"]
    for number, weights in snapshots.items():
        snapshots[number] = {"kind": "scorer", "encoding": "features", "weights": weights}
    games["rows"] = rows = games["rows"][:, [0, 1, 2, 3, 4, 9, 5, 6, 7, 8, 12, 11, 13]]
    misses, stream, throws = 5, 9, 10  # Their columns in version 2.
    rows[:, misses] = 0
    rows[:, stream] -= rows[:, throws] * STRIDE
    games.update(paid=games.pop("seats")[:, None], keys=games.pop("key"))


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
