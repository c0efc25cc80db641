"""An ONNX model as data: what it may hold, and its metadata."""

import os
from collections.abc import Iterator
from typing import Any

from trefliki.errors import AgentFileError
from trefliki.support.extras import require
from trefliki.support.messages import shown

_STANDARD = ("", "ai.onnx", "ai.onnx.ml")


def require_onnx(purpose: str) -> None:
    require("onnx", purpose)
    # onnxruntime reports its use over the network, unless it finds this when it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def checked_metadata(content: bytes) -> dict[str, str]:
    """The model's metadata, once it is known that running it touches nothing outside it."""
    model = _model(content)
    local = {(function.domain, function.name) for function in model.functions}
    for part in _parts(model):
        kind = type(part).__name__
        if kind == "TensorProto" and (part.data_location or part.external_data):
            raise AgentFileError("it keeps weights in another file, and an agent must be one file")
        if (
            kind == "NodeProto"
            and part.domain not in _STANDARD
            and (part.domain, part.op_type) not in local
        ):
            raise AgentFileError(
                f"its operator {shown(f'{part.domain}.{part.op_type}')} is not standard ONNX"
            )
    return {entry.key: entry.value for entry in model.metadata_props}


def with_metadata(content: bytes, metadata: dict[str, str]) -> bytes:
    """The model with no other notes, since exporters put the paths of source files into them."""
    model = _model(content)
    for part in _parts(model):
        for name in {"metadata_props", "doc_string"} & set(part.DESCRIPTOR.fields_by_name):
            part.ClearField(name)
    for name, value in metadata.items():
        model.metadata_props.add(key=name, value=value)
    return bytes(model.SerializeToString(deterministic=True))


def _model(content: bytes) -> Any:
    require_onnx("An ONNX agent")
    import onnx

    try:
        return onnx.ModelProto.FromString(content)
    except Exception as problem:  # Each of protobuf's backends has errors of its own.
        raise AgentFileError(f"it is cut off or damaged ({str(problem)[:120]})") from None


def _parts(message: Any) -> Iterator[Any]:
    yield message
    for declared, value in message.ListFields():
        if declared.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(part)
