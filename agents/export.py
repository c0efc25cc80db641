"""From a trained model to an agent file. Nothing here imports torch before a model is at hand."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, cast

import numpy as np

from trefliki.agents.agent import LOWEST_SCORE
from trefliki.agents.networks.agent_file import AgentFile, write_agent_file
from trefliki.agents.networks.kinds import agent_from
from trefliki.agents.policy import Policy
from trefliki.agents.sb3.agent import ModelAgent, are_best, is_model, model_agent, q_network_of
from trefliki.agents.sb3.inputs import setting_of
from trefliki.arrays import Floats
from trefliki.errors import AgentError
from trefliki.game.encoding import Encoding
from trefliki.game.samples import sample_positions
from trefliki.rules.options import Rules, checked_rules
from trefliki.storage.files import PathLike, user_path
from trefliki.version import __version__

_SAMPLES = 256
_PLAIN_PARTS = {"FlattenExtractor", "MlpExtractor", "Linear"}


def export_agent(
    model: Any, path: PathLike, rules: Rules | None = None, *, observation: Any = None
) -> None:
    """Write a model as one file that plays the same moves without torch, or refuse it.

    The file is checked against the model on sample positions before it is written.

    Args:
        model: A model or a policy of Stable-Baselines3, such as `MaskablePPO`, `PPO`, `A2C` or
            `DQN`. Or a torch module that maps observations to logits of shape (n, 4), which it
            returns alone, first, or under the name `logits`.
        path: `"mine.onnx"`, or for a stock `MlpPolicy` with Tanh or ReLU, `"mine.safetensors"`.
        rules: What it was trained for. By default those of the model's environment, if it has one.
        observation: The encoding that it learnt on, if that is your own.

    Raises:
        AgentError: No file can play as the model does, as when it is recurrent.
    """
    path = user_path(path)
    is_onnx = path.suffix.lower() == ".onnx"
    encoding = None if observation is None else Encoding.of(observation)
    if rules is not None:
        rules = checked_rules(rules)

    if isinstance(model, type):
        raise AgentError(f"{model.__name__} is a class. Export the trained instance of it.")
    if is_model(model) and hasattr(getattr(model, "policy", model), "obs_to_tensor"):
        file = _model_file(model, encoding, rules, is_onnx)
    elif hasattr(model, "state_dict") and is_onnx:
        from trefliki.agents.onnx.export import onnx_file

        file = onnx_file(model, encoding, rules)
    else:
        raise AgentError(
            "Expected a Stable-Baselines3 model, or a torch module and a path that ends in .onnx, "
            f"not a {type(model).__name__} and {path}."
        )

    training: dict[str, Any] = {"method": type(model).__name__, "version": __version__}
    if hasattr(model, "num_timesteps"):
        training["steps"] = model.num_timesteps
    write_agent_file(path, replace(file, training=training))


def stacked(stack: str, modules: Iterable[Any]) -> dict[str, Floats]:
    """Copies of the linear layers among some torch modules, under the names of an agent file."""
    layers = [module for module in modules if hasattr(module, "weight")]
    weights = {}
    for depth, layer in enumerate(layers):
        weights[f"{stack}.{depth}.weight"] = layer.weight.detach().cpu().numpy().T.copy()
        weights[f"{stack}.{depth}.bias"] = layer.bias.detach().cpu().numpy().copy()
    return weights


def _model_file(model: Any, own: Encoding | None, rules: Rules | None, is_onnx: bool) -> AgentFile:
    seated = model_agent(model, own or Encoding("features"))
    _refuse_what_no_file_holds(seated)
    rules = rules or setting_of(model, "rules")
    if own is not None and own.name != seated.encoding.name:
        warnings.warn(
            f"The observation {own.name} is ignored: this model learnt on {seated.encoding.name}.",
            stacklevel=3,
        )
    if is_onnx:
        from trefliki.agents.onnx.export import policy_onnx_file

        file = policy_onnx_file(seated.policy, seated.encoding, rules)
    else:
        file = _mlp_file(seated.policy, seated.encoding, rules)
    _refuse_other_moves(seated, file)
    return file


def _refuse_what_no_file_holds(seated: ModelAgent) -> None:
    if seated.has_memory:
        raise AgentError(
            "A recurrent model needs its memory, and an agent file sees only the position. Seat "
            "the model itself: load_agent(model)."
        )
    if seated.normaliser:
        raise AgentError(
            "This model learnt from observations that VecNormalize had rescaled, which an agent "
            "file does not hold. They already lie between 0 and 1: train with norm_obs=False."
        )
    if not hasattr(seated.policy, "mlp_extractor") and q_network_of(seated.policy) is None:
        raise AgentError(
            f"A {type(seated.policy).__name__} has neither SB3's actor nor a Q-network. Export a "
            "torch module that returns its logits, or seat the model itself: load_agent(model)."
        )


def _mlp_file(policy: Any, encoding: Encoding, rules: Rules | None) -> AgentFile:
    parts = _parts_in_order(policy)
    others = {type(part).__name__ for part in parts} - _PLAIN_PARTS
    if encoding.function or others not in (set(), {"ReLU"}, {"Tanh"}):
        found = "an own encoding" if encoding.function else " and ".join(sorted(others))
        raise AgentError(
            f"A .safetensors agent holds a stock MlpPolicy with Tanh or ReLU, not {found}. "
            "Let the path end in .onnx."
        )
    settings = {"activation": "relu" if "ReLU" in others else "tanh"}
    return AgentFile("mlp", encoding.label, rules, stacked("policy", parts), settings)


def _parts_in_order(policy: Any) -> list[Any]:
    """The modules that lead from an observation to the scores."""
    q_network = q_network_of(policy)
    if hasattr(q_network, "q_net"):
        return [q_network.features_extractor, *q_network.q_net]
    if q_network is not None:
        return [q_network]

    hidden_layers = getattr(policy.mlp_extractor, "policy_net", ())
    return [policy.pi_features_extractor, policy.mlp_extractor, *hidden_layers, policy.action_net]


def _refuse_other_moves(seated: ModelAgent, file: AgentFile) -> None:
    """A subclass may do anything, so its scores and its moves are compared with the file's."""
    positions = sample_positions(file.rules or Rules(), _SAMPLES)
    positions = positions[positions.dice > 0]
    masks = positions.action_masks()
    exported = cast(Policy, agent_from(file, "exported", seated.encoding))
    logits = exported.logits(positions, masks)

    gaps = logits - seated.scores(positions)  # Logits that differ by a constant are the same.
    has_same_scores = np.ptp(gaps, axis=1).max() <= 1e-3 * (0.01 + abs(logits).max())
    has_same_moves = are_best(seated.choose(positions), np.where(masks, logits, LOWEST_SCORE))
    if not (has_same_scores and has_same_moves):
        raise AgentError(
            f"This {seated.name} does more than its layers show, so a file would play other "
            "moves. Seat the model itself: load_agent(model)."
        )
