"""The agent file: safetensors or ONNX, with JSON metadata and no pickle. See docs/formats.md."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from trefliki.agents.networks.onnx_graph import checked_metadata, with_metadata
from trefliki.engine.encoding import VERSION
from trefliki.engine.networks.layers import Layer
from trefliki.errors import AgentFileError, ArgumentError
from trefliki.game.options import Rules, rules_from, stored_options
from trefliki.storage.files import PathLike, read_bytes, user_path, write_whole
from trefliki.support.arrays import Floats
from trefliki.support.messages import shown

FORMAT_VERSION = 1
SIZE_LIMIT = 256 * 1024**2
HEADER_LIMIT = 1024**2
AGENT_FILE_NAME, ONNX_FILE_NAME = "agent.safetensors", "agent.onnx"
_KEY = "trefliki"
_ONNX: dict[str, Any] = {
    "kind": "onnx",
    "encoding": "",
    "rules": None,
    "settings": {},
    "training": {},
}


@dataclass(frozen=True)
class AgentFile:
    """The content of an agent file. The agent of each `kind` checks that the weights fit it."""

    kind: str
    encoding: str
    rules: Rules | None  # What it was trained for, if that is known.
    weights: dict[str, Floats]
    settings: dict[str, Any] = field(default_factory=dict)  # What playing it needs.
    training: dict[str, Any] = field(default_factory=dict)  # How it was made.
    graph: bytes = b""  # The ONNX model, which takes the place of the weights.
    sha256: str | None = None  # Of the file that it was read from.

    @property
    def file_name(self) -> str:
        """In a run folder."""
        return ONNX_FILE_NAME if self.graph else AGENT_FILE_NAME

    def layers(self, stack: str, inputs: int, outputs: int | None) -> list[Layer]:
        """The layers `stack.0`, `stack.1` and so on, checked to lead from `inputs` to `outputs`."""
        layers: list[Layer] = []
        while (weight := self.weights.get(f"{stack}.{len(layers)}.weight")) is not None:
            bias = self.weights.get(f"{stack}.{len(layers)}.bias", np.empty(0, np.float32))
            if bias.ndim != 1 or not bias.size or weight.shape != (inputs, bias.size):
                raise AgentFileError(
                    f"layer {stack}.{len(layers)} has shapes {weight.shape} and {bias.shape}, "
                    f"which do not fit the {inputs} inputs of encoding {self.encoding!r}"
                )
            layers.append((weight, bias))
            inputs = bias.size
        if not layers or outputs not in (None, inputs):
            raise AgentFileError(f"its {stack!r} layers are missing or incomplete")
        return layers


def write_agent_file(path: PathLike, agent: AgentFile, half: bool = False) -> None:
    write_whole(user_path(path), file_content(agent, half))


def file_content(agent: AgentFile, half: bool = False) -> bytes:
    """Refuses what could not be read again. `half` stores the weights as float16."""
    metadata = {
        "format_version": FORMAT_VERSION,
        "kind": agent.kind,
        "encoding": agent.encoding,
        "encoding_version": VERSION,
        "rules": agent.rules and stored_options(agent.rules),
        "settings": agent.settings,
        "training": agent.training,
    }
    text, dtype = json.dumps(metadata), np.float16 if half else np.float32
    if agent.graph:
        content = with_metadata(agent.graph, {_KEY: text})
    else:
        with np.errstate(over="ignore"):
            weights = {
                name: np.ascontiguousarray(one, dtype) for name, one in agent.weights.items()
            }
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise AgentFileError(
                f"The network's weights are not finite as {dtype.__name__}: its training has "
                "diverged."
            )
        content = safetensors.numpy.save(weights, {_KEY: text})
    if len(content) > SIZE_LIMIT or len(text) > HEADER_LIMIT // 4:
        raise AgentFileError(
            f"This agent's file would take {len(content) >> 20:,} MiB, and the limit is "
            f"{SIZE_LIMIT >> 20} MiB with 1 MiB of metadata. Make the network smaller."
        )
    return content


def file_in(path: Path) -> Path:
    """The agent file at a path, which may be a run folder."""
    if not os.path.isdir(path):  # Path.is_dir raises for a name that is too long.
        return path
    return path / (ONNX_FILE_NAME if (path / ONNX_FILE_NAME).exists() else AGENT_FILE_NAME)


def read_agent_file(path: PathLike) -> AgentFile:
    content = read_bytes(path, "agent file", SIZE_LIMIT, AgentFileError)
    if content.startswith(b"PK\x03\x04") and b"/data.pkl" in content[:1000]:
        raise AgentFileError(
            f"{path} was saved by torch, with pickles that run code when it is opened. If you "
            "trust it, load it into its module yourself, then call trefliki.export_agent(module, "
            '"mine.onnx").'
        )
    if content.startswith(b"PK\x03\x04"):
        raise AgentFileError(
            f"{path} is a zip archive, as Stable-Baselines3 saves. It holds pickles, so opening "
            "it runs code. If you trust it, open it yourself with model = MaskablePPO.load(path), "
            "then call trefliki.load_agent(model) or trefliki.export_agent(model, new_path)."
        )
    try:
        return parsed(content, is_onnx=os.fspath(path).lower().endswith(".onnx"))
    except AgentFileError as problem:
        raise unusable(path, problem) from None


def unusable(path: PathLike, problem: AgentFileError) -> AgentFileError:
    return AgentFileError(
        f"Cannot use the agent file {path}: {problem}. Agent files come from `trefliki train` and "
        "trefliki.export_agent."
    )


def parsed(content: bytes, is_onnx: bool) -> AgentFile:
    metadata: dict[str, Any]
    header_size, tensors = int.from_bytes(content[:8], "little"), []
    if not content:
        raise AgentFileError("it is empty")
    if is_onnx:
        stored = checked_metadata(content)
        metadata = _metadata(stored) | {"kind": "onnx"} if _KEY in stored else _ONNX
    elif header_size > HEADER_LIMIT or content[8:9] != b"{":
        raise AgentFileError(
            "it is not a safetensors file with a header of at most 1 MiB, and not named .onnx"
        )
    else:
        try:
            tensors = safetensors.deserialize(content)
            header = json.loads(content[8 : 8 + header_size])
        except (safetensors.SafetensorError, ValueError, RecursionError) as problem:
            raise AgentFileError(f"it is cut off or damaged ({str(problem)[:120]})") from None
        metadata = _metadata(header.get("__metadata__") or {})
    try:
        rules = None if metadata["rules"] is None else rules_from(metadata["rules"])
    except ArgumentError as problem:
        raise AgentFileError(f"its rules are wrong ({problem})") from None
    return AgentFile(
        kind=metadata["kind"],
        encoding=metadata["encoding"],
        rules=rules,
        weights={name: _array(name, tensor) for name, tensor in tensors},
        settings=metadata["settings"],
        training=metadata["training"],
        graph=content if is_onnx else b"",
        sha256=hashlib.sha256(content).hexdigest(),
    )


def _metadata(stored: dict[str, str]) -> dict[str, Any]:
    if _KEY not in stored:
        raise AgentFileError("it holds another program's weights, with no trefliki metadata")
    try:
        metadata = json.loads(stored[_KEY])
    except (ValueError, RecursionError):
        metadata = None
    if not isinstance(metadata, dict):
        raise AgentFileError("its metadata is damaged")
    for key, known in (("format_version", FORMAT_VERSION), ("encoding_version", VERSION)):
        if metadata.get(key) != known:
            raise AgentFileError(
                f"its {key} is {shown(metadata.get(key))}, and this release reads {known!r}; "
                "upgrade trefliki"
            )
    kinds = {"kind": str, "encoding": str, "rules": dict | None, "settings": dict, "training": dict}
    if wrong := [key for key in kinds if not isinstance(metadata.get(key, ...), kinds[key])]:
        raise AgentFileError(f"its metadata has no valid {wrong[0]!r}")
    return metadata


def _array(name: str, tensor: dict[str, Any]) -> Floats:
    dtype = {"F16": "<f2", "F32": "<f4"}.get(tensor["dtype"])
    if dtype is None or len(tensor["shape"]) > 2 or not tensor["data"]:
        raise AgentFileError(f"{shown(name)} is not a float16 or float32 vector or matrix")
    array = np.frombuffer(tensor["data"], dtype).reshape(tensor["shape"]).astype(np.float32)
    if not np.isfinite(array).all():
        raise AgentFileError(f"{shown(name)} holds weights that are not finite")
    return array
