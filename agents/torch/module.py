"""A torch module from observations to logits: in a seat, and as the exporter takes it."""

import copy
import hashlib
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from numpy.typing import NDArray

from trefliki.agents.policy import Policy, are_probabilities, as_logits
from trefliki.arrays import Floats, Masks
from trefliki.errors import AgentError
from trefliki.game.encoding import Encoding
from trefliki.game.positions import Positions
from trefliki.game.samples import sample_positions
from trefliki.inputs.labels import label
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import blaming
from trefliki.rules.board import ACTIONS
from trefliki.rules.options import Rules

_SAMPLES = 37


class ModuleAgent(Policy):
    """It plays after `eval()`, follows the live weights, and leaves the module in its mode."""

    is_users_code = True
    takes_observation = True
    _gives_probabilities: bool | None = None

    def __init__(self, module: torch.nn.Module, given: Encoding) -> None:
        self.name = label(module)
        self.module = module
        self._culprit = f"Agent {self.name!r}"
        refuse_other_inputs(module, self._culprit)
        self._encoding = (
            our_encoding_for(module, self._culprit) if given.name == "features" else given
        )
        self.knows_its_seat = given.function is not None

    def prepare(self, rules: Rules) -> None:
        """A module that ends in a softmax plays as its exported file would."""
        if self._gives_probabilities is None:
            samples = self._encoding.observe(sample_positions(rules, _SAMPLES))
            scores = logits_of(self.module, samples, self._culprit)
            self._gives_probabilities = are_probabilities(scores)

    def logits(self, positions: Positions, masks: Masks) -> Floats:
        observations = self._encoding.observe(positions)
        scores = self.without_nan(logits_of(self.module, observations, self._culprit), positions)
        return as_logits(scores) if self._gives_probabilities else scores

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for tensor in (*self.module.parameters(), *self.module.buffers()):
            digest.update(tensor.detach().to_dense().cpu().double().numpy().tobytes())
        return digest.hexdigest()

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"module": frozen(self.module, self._culprit)}


@contextmanager
def playing(module: torch.nn.Module) -> Iterator[None]:
    """After `eval()`, without gradients and in full precision. Each layer gets its mode back."""
    training = [layer for layer in module.modules() if layer.training]
    if training:
        module.eval()
    try:
        with (
            torch.no_grad(),
            torch.autocast("cpu", enabled=False),
            torch.autocast("cuda", enabled=False),
        ):
            yield
    finally:
        for layer in training:
            layer.training = True


def logits_among(outputs: Any) -> Any:
    """Those of that name among a module's outputs, or else the first."""
    if isinstance(outputs, Mapping):
        return outputs.get("logits", outputs)
    if isinstance(outputs, torch.distributions.Distribution):
        return outputs
    if hasattr(outputs, "logits"):
        return outputs.logits
    return outputs[0] if isinstance(outputs, tuple | list) else outputs


def logits_of(module: torch.nn.Module, observations: NDArray[Any], culprit: str) -> Floats:
    """(n, 4). The observations go to the device, and take the type, of the module's weights."""
    weights = (one for one in module.parameters() if one.is_floating_point())
    like = next(weights, torch.empty(0, dtype=torch.float32, device="cpu"))
    with playing(module), blaming(culprit, AgentError):
        inputs = torch.as_tensor(observations, dtype=like.dtype, device=like.device)
        output = logits_among(module(inputs))

    if isinstance(output, Mapping):
        found = f"a dict of {shown(list(output))}"
    elif not isinstance(output, torch.Tensor):
        found = f"a {type(output).__name__}"
    elif output.shape != (len(observations), ACTIONS):
        found = f"shape {tuple(output.shape)} for {len(observations)} observations"
    else:
        logits: Floats = output.detach().float().cpu().numpy()
        return logits
    raise AgentError(
        f"{culprit} must return a tensor of logits of shape (n, 4), alone, first, or under the "
        f"name 'logits'. It gave {found}."
    )


def our_encoding_for(module: torch.nn.Module, culprit: str, rules: Rules | None = None) -> Encoding:
    """The one that a module takes. A module tells the size of its input only by running."""
    positions = sample_positions(rules or Rules(), 3)
    faults = []
    for name in ("features", "board"):
        try:
            logits_of(module, positions.observe(name), culprit)
        except AgentError as problem:
            faults.append(problem)
        else:
            return Encoding(name)
    raise AgentError(
        f"{faults[0]} That was with the encoding 'features', and 'board' fails too. If it learnt "
        "on one of your own, name that with observation=. If it takes the observation dict and "
        "returns an action, seat its forward method."
    ) from faults[0]


def refuse_other_inputs(module: Any, name: str) -> None:
    if isinstance(module, torch.jit.ScriptModule):  # It has no signature to read.
        return
    if getattr(module.forward, "__func__", None) is torch.nn.Module.forward:
        raise AgentError(
            f"{name} has no forward method. Give it a forward(observations) that returns logits "
            "of shape (n, 4), or give the part of it that does, such as its actor."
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
            f"{name} is recurrent and takes more than observations, and nobody keeps its "
            "state. Seat it as an object with start_game(player) and act(game)."
        )


def frozen(module: Any, name: str) -> Any:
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
