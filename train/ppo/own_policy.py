"""A user's own network as a policy."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from gymnasium import Space
from gymnasium.spaces import Box, Discrete
from numpy.typing import ArrayLike
from stable_baselines3.common.type_aliases import Schedule

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.marks import Marks, steady_marks
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.kinds import agent_from
from trefliki.agents.onnx.export import onnx_file
from trefliki.agents.onnx.graph import require_onnx
from trefliki.agents.torch.module import ModuleAgent, frozen
from trefliki.errors import ConfigError
from trefliki.game.samples import sample_positions
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import blaming, name_of, resolved
from trefliki.rules.board import ACTIONS
from trefliki.train.config import Config
from trefliki.train.networks.layers import log_softmax, relu_stack
from trefliki.train.networks.seeding import seeded_torch
from trefliki.train.networks.settings import torch_settings
from trefliki.train.networks.state import arrays_of, load_arrays, tensors_of
from trefliki.train.ppo.policy import MASKED_LOGIT, ActorCritic

_SAMPLES = 32


class PlainNetwork(torch.nn.Module):
    """For an encoding that comes without a network: the scorer reads only `features`."""

    def __init__(self, observation_size: int, policy: list[int], critic: list[int]) -> None:
        super().__init__()
        self.policy = relu_stack(observation_size, policy, ACTIONS)
        self.critic = relu_stack(observation_size, critic, 1)

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        flat = observations.reshape(observations.shape[0], -1)
        return self.policy(flat), self.critic(flat)[:, 0]


class OwnPolicy(ActorCritic):
    """It plays after `eval()` and learns after `train()`, as SB3's own policies do."""

    needs_masks = True

    def __init__(
        self,
        observation_space: Space[Any],
        action_space: Space[Any],
        lr_schedule: Schedule,
        config: Config,
    ) -> None:
        super().__init__(observation_space, action_space)
        require_onnx("A network or an encoding of your own")
        self._config = config
        self._name = f"The network {name_of(config.ppo.network or PlainNetwork)}"

        shape = observation_space.shape or ()
        self.network = self._new_network(math.prod(shape)).eval()
        with torch.no_grad():  # Lazy layers get their weights from a first call.
            self._logits_and_values(torch.rand((3, *shape)).round())
        self._check_tensors()
        self.add_optimiser(lr_schedule)

    def log_probs_and_values(
        self, observations: torch.Tensor, masks: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        logits, values = self._logits_and_values(observations)
        if masks is not None:
            is_legal = torch.as_tensor(masks, device=logits.device) != 0
            logits = torch.where(is_legal, logits, MASKED_LOGIT)
        log_probs = log_softmax(logits)

        # One NaN spreads to the largest value and to the sum. A log-probability may be -inf.
        probs_are_finite = math.isfinite(log_probs.detach().amax())
        values_are_finite = math.isfinite(values.detach().sum())
        if not (probs_are_finite and values_are_finite):
            raise ConfigError(
                f"{self._name} returned NaN or infinity. If it has diverged, start a new run with "
                "a lower learning_rate."
            )
        return log_probs, values.reshape(-1, 1)

    def predict_values(self, obs: Any) -> torch.Tensor:
        _, values = self._logits_and_values(obs)
        return values.reshape(-1, 1)

    def agent_file(self) -> AgentFile:
        """With the weights beside the graph, which only a checkpoint keeps."""
        file = onnx_file(self.network, self._config.encoding(), self._config.rules)
        return replace(file, weights=arrays_of(self.network))

    def snapshot(self) -> AgentFile:
        return AgentFile("module", "", self._config.rules, arrays_of(self.network))

    def frozen_agent(self, snapshot: AgentFile) -> SeatedAgent:
        encoding = self._config.encoding()
        if snapshot.graph:  # As a checkpoint of version 2 holds it.
            return agent_from(snapshot, "snapshot", encoding)
        network = frozen(self.network, self._name)
        load_arrays(network, snapshot.weights)
        return ModuleAgent(network, encoding).named("snapshot")

    def load_weights(self, file: AgentFile) -> None:
        load_arrays(self.network, file.weights)

    def _new_network(self, observation_size: int) -> torch.nn.Module:
        ppo = self._config.ppo
        if ppo.network is None:
            return PlainNetwork(observation_size, ppo.scorer, ppo.critic)

        make = resolved(ppo.network, "network", ConfigError)
        if isinstance(make, torch.nn.Module) or not callable(make):
            raise ConfigError(
                f"ppo.network must be a class that takes the observation's size, or its "
                f'"module:name", not {shown(make)}.'
            )
        with blaming(self._name, ConfigError, " when it was made"):
            network = make(observation_size)
        if not isinstance(network, torch.nn.Module):
            raise ConfigError(f"{self._name} must be a torch.nn.Module, not {shown(network)}.")
        return network

    def _logits_and_values(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        with blaming(self._name, ConfigError):
            outputs = self.network(observations.float())

        n = len(observations)
        parts = outputs if isinstance(outputs, tuple | list) else [outputs]
        shapes = [tuple(part.shape) if torch.is_tensor(part) else shown(part) for part in parts]
        if shapes not in ([(n, ACTIONS), (n,)], [(n, ACTIONS), (n, 1)]):
            raise ConfigError(
                f"{self._name} must return logits of shape ({n}, 4) and values of shape ({n},), "
                f"not {' and '.join(map(str, shapes))}."
            )
        logits, values = outputs
        return logits, values

    def _check_tensors(self) -> None:
        tensors = tensors_of(self.network)
        if not any(tensor.requires_grad for tensor in tensors.values()):
            raise ConfigError(f"{self._name} has no weights to learn.")

        unstorable = [
            name
            for name, tensor in tensors.items()
            if tensor.is_sparse or tensor.dtype in (torch.float16, torch.bfloat16)
        ]
        unstorable += [name for name in self.network.state_dict() if name.endswith("_extra_state")]
        if unstorable:
            raise ConfigError(
                f"{self._name} has {unstorable[0]}, which a checkpoint cannot hold. Make it a "
                "float32 buffer."
            )


def network_marks(config: Config) -> Marks:
    """Of the user's network as it is made: its shapes, and its outputs from a fixed seed."""
    fixed = config.changed({"seed": 0, "device": "cpu"})
    encoded = config.encoding().observe(sample_positions(config.rules, _SAMPLES))
    observations = torch.as_tensor(encoded, dtype=torch.float32, device="cpu")
    space = Box(-np.inf, np.inf, encoded.shape[1:])

    def answer() -> ArrayLike:
        with torch_settings(threads=1), seeded_torch(fixed, "marks"), torch.no_grad():
            policy = OwnPolicy(space, Discrete(ACTIONS), lambda _: config.learning_rate, fixed)
            numbers = [list(tensor.shape) for tensor in tensors_of(policy.network).values()]
            for is_training in (False, True):  # Dropout shows only in training.
                policy.network.train(is_training)
                outputs = policy.log_probs_and_values(observations, None)
                numbers += [output.flatten().tolist() for output in outputs]
        return np.concatenate(numbers)

    return steady_marks(answer)
