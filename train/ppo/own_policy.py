"""A user's own network as a policy."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from stable_baselines3.common.type_aliases import Schedule

from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.onnx_export import onnx_file
from trefliki.errors import ConfigError
from trefliki.game.board import ACTIONS
from trefliki.support.messages import shown
from trefliki.support.user_code import blaming, name_of, resolved
from trefliki.train.config import Config
from trefliki.train.learner import arrays_of, load_arrays, relu_stack, tensors_of
from trefliki.train.ppo.policies import MASKED, SamplingPolicy


class PlainNetwork(torch.nn.Module):
    """For an encoding that comes without a network: the scorer reads only `features`."""

    def __init__(self, observation_size: int, policy: list[int], critic: list[int]) -> None:
        super().__init__()
        self.policy, self.critic = (
            relu_stack(observation_size, policy, ACTIONS),
            relu_stack(observation_size, critic, 1),
        )

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        flat = observations.reshape(observations.shape[0], -1)
        return self.policy(flat), self.critic(flat)[:, 0]


class OwnPolicy(SamplingPolicy):
    """It plays after `eval()` and learns after `train()`, as SB3's own policies do."""

    needs_masks = True

    def __init__(self, *spaces: Any, config: Config, **options: Any) -> None:
        self._ppo, self._name = (
            config.ppo,
            f"The network {name_of(config.ppo.network or PlainNetwork)}",
        )
        super().__init__(*spaces, **options)

    def _build(self, lr_schedule: Schedule) -> None:
        shape = self.observation_space.shape or ()
        plain = partial(PlainNetwork, policy=self._ppo.scorer, critic=self._ppo.critic)
        maker = resolved(self._ppo.network, "network", ConfigError) or plain
        if isinstance(maker, torch.nn.Module) or not callable(maker):
            raise ConfigError(
                f"ppo.network must be a class that takes the observation's size, or its "
                f'"module:name", not {shown(maker)}.'
            )
        with blaming(self._name, ConfigError, " when it was made"):
            network = maker(math.prod(shape))
        if not isinstance(network, torch.nn.Module):
            raise ConfigError(f"{self._name} must be a torch.nn.Module, not {shown(network)}.")
        self.network = network.eval()
        with torch.no_grad():  # Lazy layers get their weights from a first call.
            self.judged(torch.rand((3, *shape)).round(), None)
        tensors = tensors_of(network)
        if not any(one.requires_grad for one in tensors.values()):
            raise ConfigError(f"{self._name} has no weights to learn.")
        odd = [
            name
            for name, one in tensors.items()
            if one.is_sparse or one.dtype in (torch.float16, torch.bfloat16)
        ]
        if odd := odd + [name for name in network.state_dict() if name.endswith("_extra_state")]:
            raise ConfigError(
                f"{self._name} has {odd[0]}, which a checkpoint cannot hold. Make it a float32 "
                "buffer."
            )
        self.add_optimiser(lr_schedule)

    def judged(self, obs: torch.Tensor, masks: Any) -> tuple[torch.Tensor, torch.Tensor]:
        with blaming(self._name, ConfigError):
            outputs = self.network(obs.float())
        shapes = (
            [getattr(one, "shape", None) for one in outputs]
            if isinstance(outputs, tuple | list)
            else []
        )
        if shapes not in [[(len(obs), ACTIONS), (len(obs), *rest)] for rest in ((), (1,))]:
            found = (
                " and ".join(str(one and tuple(one)) for one in shapes) or type(outputs).__name__
            )
            raise ConfigError(
                f"{self._name} must return logits of shape ({len(obs)}, 4) and values of shape "
                f"({len(obs)},), not {found}."
            )
        logits, values = outputs
        # On a CPU, log_softmax is many times faster across rows than along such short ones.
        logits = (
            logits.T
            if masks is None
            else torch.where(torch.as_tensor(masks, device=obs.device).T != 0, logits.T, MASKED)
        )
        logs = logits.contiguous().log_softmax(dim=0).T
        if masks is not None and not math.isfinite(logs.detach().amax() + values.detach().sum()):
            raise ConfigError(
                f"{self._name} returned NaN or infinity. If it has diverged, start a new run with "
                "a lower learning_rate."
            )
        return logs, values.reshape(-1, 1)

    def agent_file(self, config: Config) -> AgentFile:
        """With the weights beside the graph, which only a checkpoint keeps."""
        file = onnx_file(self.network, config.encoding(), config.rules)
        return replace(file, weights=arrays_of(self.network))

    def start_from(self, file: AgentFile) -> None:
        load_arrays(self.network, file.weights)
