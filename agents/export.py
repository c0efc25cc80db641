"""From a trained model to an agent file. Nothing here imports torch before a model is at hand."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, cast

import numpy as np

from trefliki.agents.models import encoding_of
from trefliki.agents.networks.agent_file import AgentFile, write_agent_file
from trefliki.agents.networks.kinds import agent_from
from trefliki.agents.policy import Policy
from trefliki.errors import AgentError
from trefliki.game.encoding import Encoding
from trefliki.game.options import Rules, checked_rules
from trefliki.game.samples import sample_positions
from trefliki.storage.files import PathLike, user_path
from trefliki.support.arrays import Floats
from trefliki.version import __version__


def export_agent(
    model: Any, path: PathLike, rules: Rules | None = None, *, observation: Any = None
) -> None:
    """Write a model as one file that plays the same moves without torch, or refuse it.

    Args:
        model: A `MaskablePPO` model, or a torch module that returns logits of shape (n, 4) first.
        path: `"mine.onnx"`, or for a stock `MlpPolicy` with Tanh or ReLU, `"mine.safetensors"`.
        rules: What it was trained for. By default those of the model's environment, if it has one.
        observation: The encoding that it learnt on, if that is your own.
    """
    path, own = user_path(path), None if observation is None else Encoding.of(observation)
    rules, is_onnx = rules and checked_rules(rules), path.suffix.lower() == ".onnx"
    training: dict[str, Any] = {"method": type(model).__name__, "version": __version__}
    if hasattr(getattr(model, "policy", None), "mlp_extractor") and hasattr(model, "get_env"):
        own, env = encoding_of(model, own or Encoding("features")), model.get_env()
        _refuse_what_no_file_holds(model)
        if rules is None and env is not None and env.has_attr("rules"):
            rules = env.get_attr("rules", 0)[0]
        training["steps"], network = model.num_timesteps, model.policy
    elif hasattr(model, "state_dict") and is_onnx:
        network = model
    else:
        raise AgentError(
            f"Expected a MaskablePPO model, or a torch module and a path that ends in .onnx, not a "
            f"{type(model).__name__} and {path}."
        )
    if is_onnx:
        from trefliki.agents.networks.onnx_export import onnx_file

        file = onnx_file(network, own, rules)
    else:
        file = _stock_file(network, cast(Encoding, own), rules)
    if network is not model:
        _refuse_other_moves(model, file, cast(Encoding, own))
    write_agent_file(path, replace(file, training=training))


def _refuse_what_no_file_holds(model: Any) -> None:
    if hasattr(model.policy, "lstm_actor"):
        raise AgentError("A recurrent model needs its memory, and an agent sees only the position.")
    if getattr(model.get_vec_normalize_env(), "norm_obs", False):
        raise AgentError(
            "This model learnt from observations that VecNormalize had rescaled, which an agent "
            "file does not hold. They already lie between 0 and 1: train with norm_obs=False."
        )


def _stock_file(policy: Any, encoding: Encoding, rules: Rules | None) -> AgentFile:
    layers = [*getattr(policy.mlp_extractor, "policy_net", ()), policy.action_net]
    parts = {
        type(one).__name__ for one in (policy.pi_features_extractor, policy.mlp_extractor, *layers)
    }
    others = parts - {"FlattenExtractor", "MlpExtractor", "Linear"}
    if others not in (set(), {"ReLU"}, {"Tanh"}) or encoding.function:
        found = "an own encoding" if encoding.function else " and ".join(sorted(others))
        raise AgentError(
            f"A .safetensors agent holds a stock MlpPolicy with Tanh or ReLU, not {found}. "
            "Let the path end in .onnx."
        )
    settings = {"activation": "relu" if "ReLU" in others else "tanh"}
    return AgentFile("mlp", encoding.label, rules, stacked("policy", layers), settings)


def _refuse_other_moves(model: Any, file: AgentFile, encoding: Encoding) -> None:
    """A subclass may do anything, so the two are compared."""
    positions, policy = sample_positions(file.rules or Rules(), 64), model.policy
    policy.set_training_mode(False)
    odds = policy.get_distribution(
        policy.obs_to_tensor(encoding.observe(positions))[0]
    ).distribution
    scores = cast(Policy, agent_from(file, "exported", encoding)).logits(
        positions, positions.action_masks()
    )
    gaps = scores - odds.logits.detach().cpu().numpy()
    if not np.ptp(gaps, axis=1).max() <= 1e-3 * (0.01 + abs(scores).max()):
        raise AgentError(
            f"This {type(policy).__name__} does more than its layers show, so a file would play "
            "other moves. Seat the model itself: load_agent(model)."
        )


def stacked(stack: str, modules: Iterable[Any]) -> dict[str, Floats]:
    """Copies of the linear layers among some torch modules, under the names of an agent file."""
    weights = {}
    for depth, layer in enumerate(module for module in modules if hasattr(module, "weight")):
        weights[f"{stack}.{depth}.weight"] = layer.weight.detach().cpu().numpy().T.copy()
        weights[f"{stack}.{depth}.bias"] = layer.bias.detach().cpu().numpy().copy()
    return weights
