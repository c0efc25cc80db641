"""The agent file: safetensors or ONNX, with JSON metadata and no pickle. See docs/formats.md."""

import hashlib
import io
import json
import os
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from trefliki.agents.onnx.graph import checked_metadata, with_metadata
from trefliki.arrays import Floats
from trefliki.errors import AgentFileError
from trefliki.inputs.messages import shown
from trefliki.rules.options import Rules
from trefliki.storage.files import PathLike, read_bytes, user_path, write_whole
from trefliki.storage.kinds import kind_of, not_a

SIZE_LIMIT = 256 * 1024**2
HEADER_LIMIT = 1024**2
AGENT_FILE_NAME = "agent.safetensors"
ONNX_FILE_NAME = "agent.onnx"
_METADATA_KEY = "trefliki"
_DTYPES = {"F16": "<f2", "F32": "<f4"}


class Layer(NamedTuple):
    weight: Floats  # (inputs, outputs)
    bias: Floats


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
        while f"{stack}.{len(layers)}.weight" in self.weights:
            name = f"{stack}.{len(layers)}"
            weight = self.weights[f"{name}.weight"]
            bias = self.weights.get(f"{name}.bias", np.empty(0, np.float32))
            if bias.ndim != 1 or not bias.size or weight.shape != (inputs, bias.size):
                raise AgentFileError(
                    f"layer {name} has shapes {weight.shape} and {bias.shape}, "
                    f"which do not fit the {inputs} inputs of encoding {self.encoding!r}"
                )
            layers.append(Layer(weight, bias))
            inputs = bias.size
        if not layers or outputs not in (None, inputs):
            raise AgentFileError(f"its {stack!r} layers are missing or incomplete")
        return layers


def write_agent_file(path: PathLike, agent: AgentFile, half: bool = False) -> None:
    write_whole(user_path(path), file_content(agent, half))


def file_content(agent: AgentFile, half: bool = False) -> bytes:
    """Refuses what could not be read again. `half` stores the weights as float16."""
    from trefliki.agents.networks.metadata import Metadata

    text = json.dumps(Metadata.model_validate(vars(agent)).model_dump())
    if agent.graph:
        content = with_metadata(agent.graph, {_METADATA_KEY: text})
    else:
        weights = _stored_weights(agent, np.float16 if half else np.float32)
        content = safetensors.numpy.save(weights, {_METADATA_KEY: text})
    if len(content) > SIZE_LIMIT or len(text) > HEADER_LIMIT // 4:
        raise AgentFileError(
            f"This agent's file would take {len(content) >> 20:,} MiB, and the limit is "
            f"{SIZE_LIMIT >> 20} MiB with 1 MiB of metadata. Make the network smaller."
        )
    return content


def file_in(path: Path) -> Path:
    """The agent file at a path, which may be a run folder."""
    if not os.path.isdir(path):
        return path
    return path / (ONNX_FILE_NAME if (path / ONNX_FILE_NAME).exists() else AGENT_FILE_NAME)


def read_agent_file(path: PathLike) -> AgentFile:
    content = read_bytes(path, "agent file", SIZE_LIMIT, AgentFileError)
    try:
        return parsed(content, is_onnx=os.fspath(path).lower().endswith(".onnx"))
    except AgentFileError as problem:
        if kind_of(content) not in (None, "agent"):
            raise AgentFileError(not_a("agent", path, content)) from None
        raise _pickles_refused(path, content) or unusable(path, problem) from None


def unusable(path: PathLike, problem: AgentFileError) -> AgentFileError:
    return AgentFileError(
        f"Cannot use the agent file {path}: {str(problem).rstrip('.')}. Agent files come from "
        "`trefliki train` and trefliki.export_agent."
    )


def parsed(content: bytes, is_onnx: bool) -> AgentFile:
    from trefliki.agents.networks.metadata import Metadata

    if not content:
        raise AgentFileError("it is empty")
    notes, tensors = (checked_metadata(content), []) if is_onnx else _safetensors_parts(content)
    if _METADATA_KEY in notes:
        metadata = Metadata.parsed(notes[_METADATA_KEY])
    elif is_onnx:  # Any program's policy may play.
        metadata = Metadata(kind="onnx", encoding="", rules=None, settings={}, training={})
    else:
        raise AgentFileError("it holds another program's weights, with no trefliki metadata")
    return AgentFile(
        kind="onnx" if is_onnx else metadata.kind,
        encoding=metadata.encoding,
        rules=metadata.rules,
        weights={name: _array(name, tensor) for name, tensor in tensors},
        settings=metadata.settings,
        training=metadata.training,
        graph=content if is_onnx else b"",
        sha256=hashlib.sha256(content).hexdigest(),
    )


def _safetensors_parts(content: bytes) -> tuple[dict[str, str], list[Any]]:
    """`safe_open` would read the file again, which a run may have replaced since it was hashed."""
    header_size = int.from_bytes(content[:8], "little")
    if header_size > HEADER_LIMIT:
        raise AgentFileError(
            "it is not a safetensors file with a header of at most 1 MiB, and not named .onnx"
        )
    try:
        tensors = safetensors.deserialize(content)
    except safetensors.SafetensorError as problem:
        raise AgentFileError(f"it is cut off or damaged ({str(problem)[:120]})") from None
    header = json.loads(content[8 : 8 + header_size])
    return header.get("__metadata__") or {}, tensors


def _stored_weights(agent: AgentFile, dtype: type[np.floating[Any]]) -> dict[str, Any]:
    with np.errstate(over="ignore"):
        weights = {name: np.ascontiguousarray(one, dtype) for name, one in agent.weights.items()}
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise AgentFileError(
            f"The network's weights are not finite as {dtype.__name__}: its training has diverged."
        )
    return weights


def _array(name: str, tensor: dict[str, Any]) -> Floats:
    if tensor["dtype"] not in _DTYPES or len(tensor["shape"]) > 2 or not tensor["data"]:
        raise AgentFileError(f"{shown(name)} is not a float16 or float32 vector or matrix")
    stored = np.frombuffer(tensor["data"], _DTYPES[tensor["dtype"]])
    array = stored.reshape(tensor["shape"]).astype(np.float32)
    if not np.isfinite(array).all():
        raise AgentFileError(f"{shown(name)} holds weights that are not finite")
    return array


def _pickles_refused(path: PathLike, content: bytes) -> AgentFileError | None:
    """The refusal of what torch or Stable-Baselines3 saved, if the file is that."""
    with suppress(zipfile.BadZipFile, ValueError, NotImplementedError):
        names = zipfile.ZipFile(io.BytesIO(content)).namelist()
        if any(name.endswith("/data.pkl") for name in names):
            return AgentFileError(
                f"{path} was saved by torch, with pickles that run code when it is opened. If you "
                "trust it, load it into its module yourself, then call "
                'trefliki.export_agent(module, "mine.onnx").'
            )
        if "data" in names:
            return AgentFileError(
                f"{path} is a zip archive, as Stable-Baselines3 saves. It holds pickles, so "
                "opening it runs code. If you trust it, open it with its own class, as in "
                "model = MaskablePPO.load(path), then call trefliki.load_agent(model) or "
                "trefliki.export_agent(model, new_path)."
            )
    return None
