"""Any network that maps observations to four scores, played by onnxruntime."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.onnx_graph import require_onnx
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.agents.policy import Policy
from trefliki.errors import AgentError, AgentFileError
from trefliki.game.board import ACTIONS
from trefliki.game.encoding import Encoding
from trefliki.game.observation import SIZES
from trefliki.game.options import Rules
from trefliki.game.positions import Positions
from trefliki.game.samples import sample_positions
from trefliki.support.arrays import Floats, Masks
from trefliki.support.messages import shown

OWN_ENCODING = "own"
_TYPES = {"float": "float32", "double": "float64"}


class OnnxAgent(TrainedAgent, Policy):
    """The file never names code to run. An own encoding comes from whoever loads it, as `own`."""

    def __init__(self, file: AgentFile, name: str, own: Encoding) -> None:
        super().__init__(file, name, ("", OWN_ENCODING, *SIZES))
        self._open()
        self._encoding = self._encoding_for(own)
        rules = file.rules or Rules()
        shape = self._encoding.shape_under(rules)
        if len(shape) != len(self._shape) or any(
            a != b for a, b in zip(shape, self._shape, strict=True) if b
        ):
            raise AgentFileError(
                f"it observes arrays of shape {self._shape}, and the encoding "
                f"{self._encoding.name} gives {shape}; name the one that it learnt on with "
                "observation= or --observation"
            )
        if (
            (marks := file.settings.get("marks"))
            and file.encoding == OWN_ENCODING
            and not _agree(marks, marks_of(own, rules))
        ):
            raise AgentFileError(
                f"it learnt on {shown(file.settings.get('observation'))}, which gave other numbers "
                f"than {own.name} does"
            )
        self.outputs(self._encoding.observe(sample_positions(rules, 3)))

    def logits(self, positions: Positions, masks: Masks) -> Floats:
        scores = self.outputs(self._encoding.observe(positions))
        if np.isnan(scores[masks != 0]).any():
            raise AgentError(f"Agent {self.name!r} scored a move as NaN. Check its network.")
        return scores

    def outputs(self, observations: NDArray[Any]) -> Floats:
        inputs, size = observations.astype(self._dtype), self._batch or 4096
        scores = np.empty((len(inputs), ACTIONS), np.float32)
        for start in range(0, len(inputs), size):
            some = inputs[start : start + size]
            filled = np.resize(some, (size, *some.shape[1:])) if self._batch else some
            try:
                results = self._session.run(None, {self._input: filled})
            except Exception as problem:  # onnxruntime's errors have no root of their own.
                raise AgentFileError(
                    f"{self.name!r} fails to run ({shown(str(problem))})"
                ) from None
            fitting = [one for one in results if np.shape(one) == (len(filled), ACTIONS)]
            if not fitting:
                raise AgentFileError(
                    f"{self.name!r} does not return four scores for each observation"
                )
            scores[start : start + size] = fitting[0][: len(some)]
        return scores

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_session": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._open()

    def _open(self) -> None:
        self._session = session_of(self.file.graph)
        if len(inputs := self._session.get_inputs()) != 1 or len(inputs[0].shape) < 1:
            raise AgentFileError("it must have one input, a batch of observations")
        self._input, kind = inputs[0].name, inputs[0].type.removeprefix("tensor(").rstrip(")")
        self._batch, *shape = (one if isinstance(one, int) else 0 for one in inputs[0].shape)
        self._shape, self._dtype = tuple(shape), _TYPES.get(kind, kind)
        if not re.fullmatch(r"(u?int|float)\d+", self._dtype) or self._batch > 2**16:
            raise AgentFileError(
                f"its input, {shown(inputs[0].type)} of shape {inputs[0].shape}, is no observation"
            )

    def _encoding_for(self, own: Encoding) -> Encoding:
        if self.file.encoding in SIZES:
            return Encoding(self.file.encoding)
        ours = [
            name
            for name, size in SIZES.items()
            if self._shape == (size,) and not self.file.encoding
        ]
        if ours and not (
            own.function and own.shape_under(self.file.rules or Rules()) == self._shape
        ):
            return Encoding(ours[0])
        if self.file.encoding and not own.function:
            raise AgentFileError(
                "it learnt on an encoding of its own, "
                f"{shown(self.file.settings.get('observation'))}; name that with observation= or "
                "--observation"
            )
        return own


def session_of(graph: bytes) -> Any:
    require_onnx("An ONNX agent")
    import onnxruntime  # type: ignore[import-untyped]

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.load_model_format", "ONNX")
    try:
        return onnxruntime.InferenceSession(
            graph, options, ["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as problem:
        raise AgentFileError(f"onnxruntime refuses it ({shown(str(problem))})") from None


def marks_of(encoding: Encoding, rules: Rules) -> list[float]:
    """A few numbers by which an encoding is known again. Stored files rely on this recipe."""
    seen = encoding.observe(sample_positions(rules, 16)).reshape(16, -1).astype(np.float64)
    marks: list[float] = (seen @ (2 + np.sin(np.arange(seen.shape[1])))).tolist()
    return marks


def _agree(stored: Any, marks: list[float]) -> bool:
    try:
        return np.allclose(np.array(stored, float), marks, rtol=1e-5, atol=1e-5)
    except (TypeError, ValueError, OverflowError):
        return False
