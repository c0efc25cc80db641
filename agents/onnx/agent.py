"""Any network that maps observations to four scores, played by onnxruntime."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.agents.onnx.graph import require_onnx
from trefliki.agents.policy import Policy, are_probabilities, as_logits
from trefliki.arrays import Floats, Masks
from trefliki.errors import AgentFileError
from trefliki.game.encoding import Encoding, encoding_for
from trefliki.game.positions import Positions
from trefliki.game.samples import sample_positions
from trefliki.inputs.messages import shown
from trefliki.rules.board import ACTIONS
from trefliki.rules.observation import SIZES
from trefliki.rules.options import Rules
from trefliki.system.threads import flushes_denormals

OWN_ENCODING = "own"
ANY_SIZE = 0  # Of an axis whose size the graph leaves open.

_DTYPES = {"float": "float32", "double": "float64"}
_USUAL_BATCH = 4096
_LARGEST_BATCH = 2**16
_SAMPLES = 37
_SAMPLES_ALONE = 8
_MARKS = 16


class OnnxAgent(TrainedAgent, Policy):
    """The file never names code to run. An own encoding comes from whoever loads it, as `own`."""

    takes_observation = True
    _output: int | None = None  # The place of the scores among the outputs, once that is known.
    _gives_probabilities = False

    def __init__(self, file: AgentFile, name: str, own: Encoding) -> None:
        super().__init__(file, name, ("", OWN_ENCODING, *SIZES))
        self._open()
        self._encoding = self._encoding_for(own)
        self.is_users_code = self._encoding.function is not None
        self.knows_its_seat = self.is_users_code

        rules = file.rules or Rules()
        self._refuse_other_encoding(rules)
        samples = self._encoding.observe(sample_positions(rules, _SAMPLES))
        self._refuse_rounding(samples)
        scores = self._scores(samples)
        self._refuse_unsteady(samples, scores)
        self._refuse_batch_statistics(samples, scores)
        self._gives_probabilities = are_probabilities(scores)

    def logits(self, positions: Positions, masks: Masks) -> Floats:
        scores = self.without_nan(self._scores(self._encoding.observe(positions)), positions)
        return as_logits(scores) if self._gives_probabilities else scores

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_session": None}

    def __setstate__(self, state: Any) -> None:
        super().__setstate__(state)
        self._open()

    def _open(self) -> None:
        self._session = session_of(self.file.graph)
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or not inputs[0].shape:
            raise AgentFileError(
                f"it must have one input, a batch of observations, and has "
                f"{shown([one.name for one in inputs])}. Leave out action masks, which are applied "
                "to its scores. A recurrent network's state cannot be kept for a file"
            )

        [declared] = inputs
        sizes = [size if isinstance(size, int) else ANY_SIZE for size in declared.shape]
        element = declared.type.removeprefix("tensor(").removesuffix(")")
        self._input = declared.name
        self._batch = sizes[0]
        self._shape = tuple(sizes[1:])
        self._dtype = _DTYPES.get(element, element)
        if not self._shape and self._batch in SIZES.values():
            raise AgentFileError(
                f"its input, of shape {declared.shape}, is one observation and not a batch. Export "
                f"it with an example of shape (1, {self._batch})"
            )
        if not re.fullmatch(r"(u?int|float)\d+", self._dtype) or self._batch > _LARGEST_BATCH:
            raise AgentFileError(
                f"its input, {shown(declared.type)} of shape {declared.shape}, is no observation"
            )

    def _scores(self, observations: NDArray[Any]) -> Floats:
        inputs = observations.astype(self._dtype)
        size = _USUAL_BATCH if self._batch == ANY_SIZE else self._batch
        scores = np.empty((len(inputs), ACTIONS), np.float32)
        for start in range(0, len(inputs), size):
            scores[start : start + size] = self._run(inputs[start : start + size])
        return scores

    def _run(self, inputs: NDArray[Any]) -> Any:
        """Too few observations for a graph of one batch size are repeated to fill it."""
        size = len(inputs) if self._batch == ANY_SIZE else self._batch
        batch = inputs if size == len(inputs) else np.resize(inputs, (size, *inputs.shape[1:]))
        try:
            outputs = self._session.run(None, {self._input: batch})
        except Exception as problem:  # onnxruntime's errors have no root of their own.
            raise AgentFileError(f"{self.name!r} fails to run ({shown(str(problem))})") from None

        if self._output is None:
            self._output = self._policy_among(outputs, size)
        scores = outputs[self._output]
        if np.shape(scores) != (size, ACTIONS):
            raise AgentFileError(f"{self.name!r} does not return four scores for each observation")
        return scores[: len(inputs)]

    def _policy_among(self, outputs: list[Any], size: int) -> int:
        names = [output.name for output in self._session.get_outputs()]
        shapes = [np.shape(output) for output in outputs]
        fitting = {names[at]: at for at, shape in enumerate(shapes) if shape == (size, ACTIONS)}
        if not fitting:
            raise AgentFileError(
                f"it does not return four scores for each observation: for {size} of them it gives "
                f"{shown(dict(zip(names, shapes, strict=True)))}. It must return each action's "
                "logit or value, and not the action that it picks"
            )
        if len(fitting) == 1:
            return next(iter(fitting.values()))

        if "logits" in fitting:
            return fitting["logits"]
        raise AgentFileError(
            f"its outputs {shown(list(fitting))} all have four numbers for each observation. Call "
            "the one to play by 'logits', as with output_names=['logits', 'values'] in "
            "torch.onnx.export"
        )

    def _encoding_for(self, own: Encoding) -> Encoding:
        if self.file.encoding in SIZES:
            return Encoding(self.file.encoding)

        if self.file.encoding == OWN_ENCODING:
            if own.function is None:
                raise AgentFileError(
                    f"it learnt on an encoding of its own, {self._learnt_on()}; name that with "
                    "observation= or --observation"
                )
            return own

        return encoding_for(self._shape, own)

    def _refuse_other_encoding(self, rules: Rules) -> None:
        encoding = self._encoding
        shape = encoding.shape_under(rules)
        pairs = zip(self._shape, shape, strict=False)
        sizes_fit = all(wanted in (ANY_SIZE, given) for wanted, given in pairs)
        if len(shape) != len(self._shape) or not sizes_fit:
            raise AgentFileError(
                f"it observes arrays of shape {self._shape}, and the encoding {encoding.name} "
                f"gives {shape}; name the one that it learnt on with observation= or --observation"
            )

        marks = self.file.settings.get("marks") if self.file.encoding == OWN_ENCODING else None
        if marks and not _agree(marks, marks_of(encoding, rules)):
            raise AgentFileError(
                f"it learnt on {self._learnt_on()}, which gave other numbers than "
                f"{encoding.name} does"
            )

    def _refuse_rounding(self, samples: NDArray[Any]) -> None:
        if "int" in self._dtype and not np.array_equal(samples.astype(self._dtype), samples):
            raise AgentFileError(
                f"its input is {self._dtype}, which cannot hold the numbers of the encoding "
                f"{self._encoding.name}; name the one that it learnt on with observation= or "
                "--observation"
            )

    def _refuse_unsteady(self, samples: NDArray[Any], scores: Floats) -> None:
        """Dropout shows here, and so does a recurrent layer that runs along the batch."""
        again = self._scores(samples[::-1])[::-1]
        finite = scores[np.isfinite(scores)]
        tolerance = 0.01 * np.median(abs(finite)) if finite.size else 0
        if not np.allclose(again, scores, rtol=0.01, atol=tolerance, equal_nan=True):
            raise AgentFileError(
                "it scores the same observations differently in another order. It must treat each "
                "on its own, and without chance: call eval() on a torch module before exporting it"
            )

    def _refuse_batch_statistics(self, samples: NDArray[Any], scores: Floats) -> None:
        """The margin is wide, since a quantised network rounds by the range of its batch."""
        together = scores[:_SAMPLES_ALONE]
        alone = np.concatenate([self._scores(one[None]) for one in samples[:_SAMPLES_ALONE]])
        is_finite = np.isfinite(together) & np.isfinite(alone)
        gap = abs(alone[is_finite] - together[is_finite]).sum()
        if gap > 0.25 * abs(together[is_finite]).sum():
            raise AgentFileError(
                "it scores an observation differently alone and among others. It must treat each "
                "on its own: take no softmax or mean along the batch, and call eval() on a torch "
                "module before exporting it"
            )

    def _learnt_on(self) -> str:
        return shown(self.file.settings.get("observation"))


def session_of(graph: bytes) -> Any:
    require_onnx("An ONNX agent")
    import onnxruntime  # type: ignore[import-untyped]

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # The first session sets this for the whole thread, which would undo torch.set_flush_denormal.
    options.add_session_config_entry("session.set_denormal_as_zero", str(int(flushes_denormals())))
    try:
        return onnxruntime.InferenceSession(
            graph, options, ["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as problem:
        raise AgentFileError(f"onnxruntime refuses it ({shown(str(problem))})") from None


def marks_of(encoding: Encoding, rules: Rules) -> list[float]:
    """A few numbers by which an encoding is known again. Stored files rely on this recipe."""
    observations = encoding.observe(sample_positions(rules, _MARKS))
    rows = observations.reshape(_MARKS, -1).astype(np.float64)
    weights = 2 + np.sin(np.arange(rows.shape[1]))
    marks: list[float] = (rows @ weights).tolist()
    return marks


def _agree(stored: Any, marks: list[float]) -> bool:
    try:
        return np.allclose(np.array(stored, float), marks, rtol=1e-5, atol=1e-5)
    except (TypeError, ValueError, OverflowError):
        return False
