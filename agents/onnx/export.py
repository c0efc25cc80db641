"""From a torch module to an ONNX agent, which is checked to give the same logits."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.onnx.agent import OWN_ENCODING, marks_of, session_of
from trefliki.agents.onnx.graph import checked_metadata, require_onnx, with_metadata
from trefliki.agents.sb3.agent import action_values, q_network_of
from trefliki.agents.torch.module import (
    frozen,
    logits_among,
    logits_of,
    our_encoding_for,
    refuse_other_inputs,
)
from trefliki.agents.torch.turns import alone
from trefliki.arrays import Floats
from trefliki.errors import AgentError
from trefliki.game.encoding import Encoding
from trefliki.game.samples import sample_positions
from trefliki.inputs.user_code import name_of
from trefliki.rules.options import Rules

_SAMPLES = 37
# Batches of several sizes, since a graph may have fixed the size that it was traced with.
_CHECKED_BATCHES = (slice(None), slice(5, 6), slice(20, 27))
_EXPORTABLE = (
    "It must treat each observation on its own. Use torch.where to branch on their values, and "
    "x.shape[0] in place of len(x), which an older torch takes for a constant."
)


class _ModuleLogits(torch.nn.Module):
    """A module with its logits as its only output."""

    def __init__(self, module: Any) -> None:
        super().__init__()
        self.module = module

    def forward(self, observations: torch.Tensor) -> Any:
        return logits_among(self.module(observations))


class _PolicyLogits(_ModuleLogits):
    """The way from observations to scores through a policy of Stable-Baselines3."""

    def forward(self, observations: torch.Tensor) -> Any:
        policy = self.module
        if observations.shape[1:] != policy.observation_space.shape:
            observations = observations.permute(0, 3, 1, 2)  # SB3 puts an image's channels first.
        if q_network_of(policy) is not None:
            return action_values(policy, observations)

        features = policy.extract_features(observations)
        if not policy.share_features_extractor:
            features, _ = features
        return policy.action_net(policy.mlp_extractor.forward_actor(features))


def onnx_file(module: Any, encoding: Encoding | None, rules: Rules | None) -> AgentFile:
    """A module as an agent file, or an `AgentError` that says why no file can play as it does.

    Args:
        module: It returns logits of shape (n, 4), alone or first. It is left as it is.
        encoding: What it observes. Without one, the file leaves that to whoever loads it.
        rules: What it was trained for, if that is known.
    """
    require_onnx("Exporting a network")
    name = f"The network {name_of(module)}"
    if isinstance(module, torch.jit.ScriptModule):
        raise AgentError(f"{name} is TorchScript. Export the module that it was made from.")
    refuse_other_inputs(module, name)
    with _undisturbed():
        network = _ModuleLogits(frozen(module, name))
        graph = _checked_graph(network, name, encoding or our_encoding_for(network, name), rules)
    return _described(graph, encoding, rules)


def policy_onnx_file(policy: Any, encoding: Encoding, rules: Rules | None) -> AgentFile:
    """As `onnx_file`, for an actor-critic or Q-learning policy of Stable-Baselines3."""
    require_onnx("Exporting a network")
    name = f"The policy {name_of(policy)}"
    with _undisturbed():
        graph = _checked_graph(_PolicyLogits(frozen(policy, name)), name, encoding, rules)
    return _described(graph, encoding, rules)


def _checked_graph(network: Any, name: str, encoding: Encoding, rules: Rules | None) -> bytes:
    samples = encoding.observe(sample_positions(rules or Rules(), _SAMPLES)).astype(np.float32)
    expected = logits_of(network.eval(), samples, name)
    if not np.isfinite(expected).all():
        raise AgentError(f"{name} must return finite logits. It gave NaN or infinity.")
    if not np.array_equal(expected, logits_of(network, samples, name)):
        raise AgentError(
            f"{name} answers differently each time, even after eval(). Use its chance only in "
            "training, and keep no memory between calls."
        )

    graph = _traced(network, name, samples)
    if not _agrees(graph, samples, expected):
        raise AgentError(
            f"{name} cannot be written as ONNX: the exported network gives other logits. "
            f"{_EXPORTABLE}"
        )
    return graph


def _traced(network: torch.nn.Module, name: str, samples: Floats) -> bytes:
    try:
        with _quietly():
            program: Any = torch.onnx.export(
                network,
                (torch.tensor(samples[:2]),),
                opset_version=18,
                dynamo=True,
                dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
                output_names=["logits"],
                optimize=False,  # onnxruntime optimises anyway.
                verbose=False,
            )
        graph = with_metadata(program.model_proto.SerializeToString(), {})
        checked_metadata(graph)
        session_of(graph)
    except Exception as problem:
        raise AgentError(
            f"{name} cannot be written as ONNX: {_first_cause(problem)}. {_EXPORTABLE}"
        ) from problem
    return graph


def _first_cause(problem: BaseException) -> str:
    """The exporter wraps each error in advice for reporting it."""
    while problem.__cause__ is not None:
        problem = problem.__cause__
    first_line, _, _ = str(problem).strip().partition("\n")
    return first_line[:300].rstrip(".")


def _agrees(graph: bytes, samples: Floats, expected: Floats) -> bool:
    session = session_of(graph)
    [observations] = session.get_inputs()
    tolerance = 1e-4 * (1 + np.median(abs(expected)))
    for batch in _CHECKED_BATCHES:
        try:
            [logits] = session.run(None, {observations.name: samples[batch]})
        except Exception:  # onnxruntime's errors have no root of their own.
            return False
        if logits.shape != expected[batch].shape:
            return False
        if not np.allclose(logits, expected[batch], rtol=1e-3, atol=tolerance):
            return False
    return True


def _described(graph: bytes, encoding: Encoding | None, rules: Rules | None) -> AgentFile:
    if encoding is None:
        return AgentFile("onnx", "", rules, {}, graph=graph)
    if encoding.function is None:
        return AgentFile("onnx", encoding.label, rules, {}, graph=graph)

    marks = marks_of(encoding, rules or Rules())
    is_repeatable = marks == marks_of(encoding, rules or Rules())  # It may add noise.
    settings = {"observation": encoding.name, "marks": marks if is_repeatable else None}
    return AgentFile("onnx", OWN_ENCODING, rules, {}, settings, graph=graph)


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Torch as it is by default, for this thread alone. The caller's generator is left as it is."""
    with (
        alone(),
        torch.random.fork_rng(devices=[]),
        torch.device("cpu"),
        torch.autocast("cpu", enabled=False),
        torch.inference_mode(False),
        torch.enable_grad(),
    ):
        yield


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of much that the check of the logits settles."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
