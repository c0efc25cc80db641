"""From a torch module to an ONNX agent, which is checked to give the same logits."""

import copy
import inspect
import io
import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from trefliki.agents.models import action_values, q_network_of
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.onnx_agent import OWN_ENCODING, marks_of, session_of
from trefliki.agents.networks.onnx_graph import (
    checked_metadata,
    require_onnx,
    with_metadata,
    with_weights,
)
from trefliki.agents.networks.torch_turns import alone
from trefliki.arrays import Floats
from trefliki.errors import AgentError
from trefliki.game.encoding import Encoding
from trefliki.game.samples import sample_positions
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import blaming, name_of
from trefliki.rules.board import ACTIONS
from trefliki.rules.options import Rules

_SAMPLES = 37
# Batches of several sizes, since a graph may have fixed the size that it was traced with.
_CHECKED_BATCHES = (slice(None), slice(5, 6), slice(20, 27))
_EXPORTABLE = (
    "It must treat each observation on its own. Use torch.where to branch on their values, and "
    "x.shape[0] in place of len(x), which an older torch takes for a constant."
)


class _ModuleLogits(torch.nn.Module):
    """The logits among a module's outputs: those of that name, or else the first."""

    def __init__(self, module: Any) -> None:
        super().__init__()
        self.module = module

    def forward(self, observations: torch.Tensor) -> Any:
        outputs = self.module(observations)
        if isinstance(outputs, Mapping):
            return outputs.get("logits", outputs)
        if isinstance(outputs, torch.distributions.Distribution):
            return outputs
        if hasattr(outputs, "logits"):
            return outputs.logits
        return outputs[0] if isinstance(outputs, tuple | list) else outputs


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


def onnx_file(
    module: Any, encoding: Encoding | None, rules: Rules | None, earlier: bytes = b""
) -> AgentFile:
    """A module as an agent file, or an `AgentError` that says why no file can play as it does.

    Args:
        module: It returns logits of shape (n, 4), alone or first. It is left as it is.
        encoding: What it observes. Without one, the file leaves that to whoever loads it.
        rules: What it was trained for, if that is known.
        earlier: The `graph` of an earlier file of this module. Tracing takes a second, so the
            new weights are put into that graph as long as it gives the right logits.
    """
    require_onnx("Exporting a network")
    name = f"The network {name_of(module)}"
    _refuse_other_inputs(module, name)
    with _undisturbed():
        network = _ModuleLogits(_copy(module, name))
        graph = _checked_graph(network, name, _samples(network, name, encoding, rules), earlier)
    return _described(graph, encoding, rules)


def policy_onnx_file(policy: Any, encoding: Encoding, rules: Rules | None) -> AgentFile:
    """As `onnx_file`, for an actor-critic or Q-learning policy of Stable-Baselines3."""
    require_onnx("Exporting a network")
    name = f"The policy {name_of(policy)}"
    with _undisturbed():
        network = _PolicyLogits(_copy(policy, name))
        graph = _checked_graph(network, name, _samples(network, name, encoding, rules), b"")
    return _described(graph, encoding, rules)


def _refuse_other_inputs(module: Any, name: str) -> None:
    if isinstance(module, torch.jit.ScriptModule):
        raise AgentError(f"{name} is TorchScript. Export the module that it was made from.")
    if getattr(module.forward, "__func__", None) is torch.nn.Module.forward:
        raise AgentError(
            f"{name} has no forward method. Give it a forward(observations) that returns logits "
            "of shape (n, 4), or export the part of it that does, such as its actor."
        )

    signature = inspect.signature(module.forward)
    try:
        signature.bind("observations")
    except TypeError as problem:
        raise AgentError(
            f"{name} must take observations alone, but its forward is {problem}. Masks are applied "
            "to the logits outside the network: make the other arguments optional."
        ) from None

    recurrent_layers = (torch.nn.RNNBase, torch.nn.RNNCellBase)
    is_recurrent = any(isinstance(layer, recurrent_layers) for layer in module.modules())
    if is_recurrent and len(signature.parameters) > 1:
        raise AgentError(
            f"{name} is recurrent and takes more than observations, and an agent file has no "
            "memory. Seat it as an object with start_game(player) and act(game)."
        )


def _copy(module: Any, name: str) -> Any:
    """A copy to play with: on the CPU, in float32, and after `eval()`."""
    # What a module keeps from its last call holds gradients, and cannot be copied as it is.
    replaced: dict[int, Any] = {}
    for layer in module.modules():
        for value in vars(layer).values():
            if isinstance(value, torch.Tensor) and value.grad_fn is not None:
                replaced[id(value)] = value.detach().clone()
            elif isinstance(value, torch.optim.Optimizer | torch.distributions.Distribution):
                replaced[id(value)] = None
            elif hasattr(value, "proba_distribution"):  # SB3's holder of a distribution.
                replaced[id(getattr(value, "distribution", None))] = None

    with blaming(f"{name}, while it was copied,", AgentError):
        return copy.deepcopy(module, replaced).cpu().float().eval()


def _samples(network: Any, name: str, encoding: Encoding | None, rules: Rules | None) -> Floats:
    """Observations to trace and check with. Without an encoding, any that the network takes."""
    positions = sample_positions(rules or Rules(), _SAMPLES)
    if encoding is not None:
        return encoding.observe(positions).astype(np.float32)

    features = positions.observe("features")
    candidates = [features, positions.observe("board")]
    widths = [one.in_features for one in network.modules() if isinstance(one, torch.nn.Linear)]
    if widths:
        candidates.append(np.resize(features, (len(positions), widths[0])))

    faults = []
    for observations in candidates:
        try:
            _output(network, name, observations)
        except AgentError as problem:
            faults.append(problem)
        else:
            return observations
    raise AgentError(
        f"{faults[0]} That was with the encoding 'features', and 'board' fails too. If it learnt "
        "on one of your own, name that with observation=."
    ) from faults[0]


def _output(network: Any, name: str, observations: Floats) -> Any:
    with torch.no_grad(), blaming(name, AgentError):
        return network(torch.tensor(observations))


def _logits(network: Any, name: str, observations: Floats) -> Floats:
    output = _output(network, name, observations)
    if isinstance(output, Mapping):
        found = f"a dict of {shown(list(output))}"
    elif not isinstance(output, torch.Tensor):
        found = f"a {type(output).__name__}"
    elif output.shape != (len(observations), ACTIONS):
        found = f"shape {tuple(output.shape)} for {len(observations)} observations"
    elif not output.isfinite().all():
        found = "NaN or infinity"
    else:
        logits: Floats = output.detach().numpy()
        return logits
    raise AgentError(
        f"{name} must return a tensor of finite logits of shape (n, 4), alone, first, or under the "
        f"name 'logits'. It gave {found}."
    )


def _checked_graph(network: Any, name: str, samples: Floats, earlier: bytes) -> bytes:
    network.eval()
    expected = _logits(network, name, samples)
    if not np.array_equal(expected, _logits(network, name, samples)):
        raise AgentError(
            f"{name} answers differently each time, even after eval(). Use its chance only in "
            "training, and keep no memory between calls."
        )

    weights = _weights(network)
    if earlier:
        graph = with_weights(earlier, weights)
        if _agrees(graph, samples, expected):
            return graph

    graph = with_weights(_traced(network, name, samples), weights)
    if not _agrees(graph, samples, expected):
        raise AgentError(
            f"{name} cannot be written as ONNX: the exported network gives other logits. "
            f"{_EXPORTABLE}"
        )
    return graph


def _weights(network: torch.nn.Module) -> dict[str, Any]:
    tensors = [
        *network.named_parameters(remove_duplicate=False),
        *network.named_buffers(remove_duplicate=False),
    ]
    return {name: tensor.detach().numpy() for name, tensor in tensors}


def _traced(network: torch.nn.Module, name: str, samples: Floats) -> bytes:
    # Each torch's default exporter. The newer one needs 2.6, and fails there on BatchNorm.
    export = _by_dynamo if torch.__version__ >= "2.9" else _by_torchscript
    try:
        with _quietly():
            graph = export(network, torch.tensor(samples[:2]))
        graph = with_metadata(graph, {})
        checked_metadata(graph)
        session_of(graph)
    except Exception as problem:
        raise AgentError(
            f"{name} cannot be written as ONNX: {_first_cause(problem)}. {_EXPORTABLE}"
        ) from problem
    return graph


def _by_dynamo(network: torch.nn.Module, observations: torch.Tensor) -> bytes:
    program: Any = torch.onnx.export(
        network,
        (observations,),
        opset_version=18,
        dynamo=True,
        dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
        output_names=["logits"],
        optimize=False,  # The weights keep their names. onnxruntime optimises anyway.
        verbose=False,
    )
    return bytes(program.model_proto.SerializeToString())


def _by_torchscript(network: torch.nn.Module, observations: torch.Tensor) -> bytes:
    file: Any = io.BytesIO()
    torch.onnx.export(
        network,
        (observations,),
        file,
        opset_version=17,
        dynamic_axes={"observations": {0: "n"}, "logits": {0: "n"}},
        input_names=["observations"],
        output_names=["logits"],
        do_constant_folding=False,  # The weights keep their names.
    )
    return bytes(file.getvalue())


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
