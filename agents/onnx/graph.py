"""An ONNX model as data: what it may hold, and its metadata."""

import os
from collections.abc import Iterator
from typing import Any

from trefliki.errors import AgentFileError
from trefliki.inputs.messages import shown
from trefliki.system.extras import require

_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")


def require_onnx(purpose: str) -> None:
    require("onnx", purpose)
    # onnxruntime reports its use over the network, unless it finds this when it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def checked_metadata(content: bytes) -> dict[str, str]:
    """The model's metadata, once it is known that running it touches nothing outside it."""
    model = _model(content)
    own_operators = {(function.domain, function.name) for function in model.functions}
    for part in _parts(model):
        kind = type(part).__name__
        if kind == "TensorProto":
            _refuse_external_data(part)
        if kind == "NodeProto" and (part.domain, part.op_type) not in own_operators:
            _refuse_foreign_operator(part)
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


def _refuse_external_data(tensor: Any) -> None:
    if tensor.data_location or tensor.external_data:
        raise AgentFileError(
            "it keeps weights in another file, and an agent must be one file. Give "
            "torch.onnx.export the argument external_data=False, or if you trust the files, join "
            "them with onnx.save(onnx.load(path), path)"
        )


def _refuse_foreign_operator(node: Any) -> None:
    if node.domain not in _STANDARD_DOMAINS:
        operator = f"{node.domain}.{node.op_type}"
        raise AgentFileError(f"its operator {shown(operator)} is not standard ONNX")


def _model(content: bytes) -> Any:
    require_onnx("An ONNX agent")
    import onnx

    try:
        return onnx.ModelProto.FromString(content)
    except Exception as problem:  # Each of protobuf's backends has errors of its own.
        raise AgentFileError(f"it is cut off or damaged ({str(problem)[:120]})") from None


def _parts(message: Any) -> Iterator[Any]:
    """A protobuf message, and every message inside it."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is None:
            continue
        is_single = hasattr(value, "ListFields")
        for part in [value] if is_single else value:
            yield from _parts(part)
