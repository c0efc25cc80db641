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
from trefliki.rules.dice import STRIDE
from trefliki.rules.options import Rules
from trefliki.storage.files import write_whole
from trefliki.storage.versioned import check_version

FORMAT_VERSION = 3
SIZE_LIMIT = 16 * 2**30

# Dicts with text keys, lists, numbers, text and NumPy arrays, nested in any way.
Saved = dict[str, Any]
Arrays = dict[str, NDArray[Any]]


def save_checkpoint(path: Path, state: Saved) -> None:
    arrays: Arrays = {}

    def set_aside(array: NDArray[Any]) -> dict[str, str]:
        name = str(len(arrays))
        arrays[name] = np.array(array, order="C")
        return {"$array": name}

    text = json.dumps(state, default=set_aside)
    metadata = {
        "format_version": str(FORMAT_VERSION),
        "state": text,
        "sha256": _checksum(text, arrays),
    }
    write_whole(path, safetensors.numpy.save(arrays, metadata))


def load_checkpoint(path: Path) -> Saved:
    """The state that was saved, in today's layout whichever release wrote it."""
    metadata, arrays = _read(path)
    written = metadata.get("format_version", "")  # safetensors holds metadata as text.
    version = int(written) if written.isdecimal() and len(written) < 10 else None
    check_version(version, FORMAT_VERSION, f"The checkpoint {path}: its", FolderError)

    # Compiled code will index by these numbers unchecked, so a flipped bit must not get through.
    text = metadata.get("state", "")
    if metadata.get("sha256") != _checksum(text, arrays):
        raise _unusable(path, "is damaged (its checksum does not match)")

    def put_back(node: Saved) -> Any:
        return arrays[node["$array"]] if "$array" in node else node

    state: Saved = json.loads(text, object_hook=put_back)
    if version == 1:
        _upgrade_version_1(state)
    state.setdefault("starts", None)  # Version 3 added their marks.
    return state


def saved_file(file: AgentFile) -> Saved:
    """An agent file as a part of a checkpoint."""
    return {
        "kind": file.kind,
        "encoding": file.encoding,
        "settings": file.settings,
        "weights": file.weights,
        "graph": np.frombuffer(file.graph, np.uint8),
    }


def restored_file(saved: Saved, rules: Rules) -> AgentFile:
    """The reverse of `saved_file`."""
    fields: Saved = saved | {"graph": bytes(saved.get("graph", b""))}
    return AgentFile(rules=rules, **fields)


def _read(path: Path) -> tuple[dict[str, str], Arrays]:
    try:
        if path.stat().st_size > SIZE_LIMIT:
            raise _unusable(path, f"is larger than the limit of {SIZE_LIMIT >> 30} GiB")
        with safetensors.safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            return file.metadata() or {}, arrays
    except (safetensors.SafetensorError, OSError, TypeError) as problem:
        raise _unusable(path, f"is damaged ({problem})") from None


def _checksum(text: str, arrays: Arrays) -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(arrays):
        array = arrays[name]
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _unusable(path: Path, reason: str) -> FolderError:
    return FolderError(
        f"The checkpoint {path} {reason}. Restore a copy of it, or begin a new run from this "
        "one's agent with the config key start_from."
    )


def _upgrade_version_1(state: Saved) -> None:
    state.update(figures={}, ended=False, origin=None)
    state["selector"]["evaluations"] = [None] * len(state["selector"]["curve"])

    learner = state["learner"]
    if "league" in learner:
        _upgrade_league_1(learner["league"])
    else:  # Value learning, whose games have gained a column.
        learner["games"] = [np.pad(games, ((0, 0), (0, 1))) for games in learner["games"]]


def _upgrade_league_1(league: Saved) -> None:
    """All snapshots were scorers, and the games in progress had their columns in another order."""
    league["snapshots"] = {
        number: {"kind": "scorer", "encoding": "features", "weights": weights}
        for number, weights in league["snapshots"].items()
    }

    games = league["games"]
    rows = games["rows"][:, [0, 1, 2, 3, 4, 9, 5, 6, 7, 8, 12, 11, 13]]
    misses, stream, throws = 5, 9, 10  # Their columns in version 2.
    rows[:, misses] = 0
    rows[:, stream] -= rows[:, throws] * STRIDE
    games["rows"] = rows
    games["paid"] = games.pop("seats")[:, None]
    games["keys"] = games.pop("key")
