"""From a torch module to an ONNX agent that provably plays the same."""

import copy
import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

import numpy as np
import torch

from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.onnx_agent import OWN_ENCODING, marks_of, session_of
from trefliki.agents.networks.onnx_graph import checked_metadata, require_onnx, with_metadata
from trefliki.errors import AgentError
from trefliki.game.board import ACTIONS
from trefliki.game.encoding import Encoding
from trefliki.game.options import Rules
from trefliki.game.samples import sample_positions
from trefliki.support.arrays import Floats
from trefliki.support.messages import shown
from trefliki.support.user_code import blaming, name_of

_OPSET = 18


class _Logits(torch.nn.Module):
    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, observations: torch.Tensor) -> Any:
        module: Any = self.module
        if hasattr(module, "mlp_extractor"):  # SB3's policy.
            features = module.pi_features_extractor(observations)
            return module.action_net(module.mlp_extractor.forward_actor(features))
        outputs = module(observations)
        return outputs[0] if isinstance(outputs, tuple | list) else outputs


def onnx_file(module: Any, encoding: Encoding | None, rules: Rules | None) -> AgentFile:
    """Without an `encoding`, the file leaves that to whoever loads it."""
    require_onnx("Exporting a network")
    name, network = f"The network {name_of(module)}", _Logits(_copy(module)).cpu().float().eval()
    seen = _examples(network, encoding, rules or Rules())
    with torch.no_grad(), torch.random.fork_rng(devices=[]), blaming(name, AgentError):
        expected, again = (network(seen).numpy() for _ in range(2))
    if expected.shape != (len(seen), ACTIONS) or not np.isfinite(expected).all():
        raise AgentError(
            f"{name} must return finite logits of shape (n, 4), not {shown(expected)} of shape "
            f"{expected.shape}."
        )
    if not np.array_equal(expected, again):
        raise AgentError(
            f"{name} answers differently each time, even after eval(). Use its chance only in "
            "training."
        )
    faults = []
    # The tracer is ten times faster, but gets some networks wrong.
    for exporter in (_traced, _exported):
        try:
            with _quietly():
                graph = with_metadata(exporter(network, seen[:2]), {})
            _check(graph, seen.numpy(), expected)
        except Exception as problem:
            faults.append(shown(str(problem).strip().partition("\n")[0]))
        else:
            return _described(graph, encoding, rules)
    raise AgentError(
        f"{name} cannot be written as ONNX: {' and '.join(faults)}. It must treat each observation "
        "on its own, and not branch on their values in Python."
    )


def _copy(module: Any) -> Any:
    """Tensors that a module keeps from its last call cannot be copied, and are not needed."""
    kept = (value for part in module.modules() for value in vars(part).values())
    left_out = {
        id(one): None
        for one in kept
        if hasattr(one, "proba_distribution") or getattr(one, "grad_fn", None)
    }
    with blaming(f"Copying the network {name_of(module)}", AgentError):
        return copy.deepcopy(module, left_out)


def _examples(network: torch.nn.Module, encoding: Encoding | None, rules: Rules) -> torch.Tensor:
    positions = sample_positions(rules, 37)
    if encoding is not None:
        return torch.as_tensor(encoding.observe(positions), dtype=torch.float32)
    widths = [part.in_features for part in network.modules() if isinstance(part, torch.nn.Linear)]
    guesses = [positions.observe(name) for name in ("features", "board")]
    guesses += [np.resize(guesses[0], (len(positions), width)) for width in widths[:1]]
    for guess in map(torch.as_tensor, guesses):
        with suppress(Exception), torch.no_grad():
            network(guess)
            return guess
    raise AgentError("This network takes none of our encodings. Name its own with observation=.")


def _traced(network: torch.nn.Module, examples: torch.Tensor) -> bytes:
    file, axes = io.BytesIO(), {"observations": {0: "n"}, "logits": {0: "n"}}
    names: dict[str, Any] = {
        "input_names": ["observations"],
        "output_names": ["logits"],
        "dynamic_axes": axes,
    }
    torch.onnx.export(
        network, (examples,), cast(Any, file), opset_version=_OPSET - 1, dynamo=False, **names
    )
    return file.getvalue()


def _exported(network: torch.nn.Module, examples: torch.Tensor) -> bytes:
    if not hasattr(torch.export.Dim, "DYNAMIC"):
        raise AgentError("a newer torch may export it")
    program: Any = torch.onnx.export(
        network,
        (examples,),
        opset_version=_OPSET,
        dynamo=True,
        verbose=False,
        output_names=["logits"],
        dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
    )
    return bytes(program.model_proto.SerializeToString())


def _check(graph: bytes, seen: Floats, expected: Floats) -> None:
    checked_metadata(graph)
    session = session_of(graph)
    for some in (slice(None), slice(5, 6), slice(20, 27)):
        [scores] = session.run(None, {session.get_inputs()[0].name: seen[some]})
        if scores.shape != expected[some].shape or not np.allclose(
            scores, expected[some], 1e-3, 1e-4 * (1 + np.median(abs(expected)))
        ):
            raise AgentError("the exported network gives other logits")


def _described(graph: bytes, encoding: Encoding | None, rules: Rules | None) -> AgentFile:
    if encoding is None or encoding.function is None:
        return AgentFile("onnx", encoding.label if encoding else "", rules, {}, graph=graph)
    marks, again = (marks_of(encoding, rules or Rules()) for _ in range(2))
    settings = {"observation": encoding.name, "marks": marks if marks == again else None}
    return AgentFile("onnx", OWN_ENCODING, rules, {}, settings, graph=graph)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporters warn of much that `_check` settles."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), torch.random.fork_rng(devices=[]):
            yield
    finally:
        logger.setLevel(level)
