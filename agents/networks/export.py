"""From a Stable-Baselines3 model to an agent file. Nothing here imports torch."""

from collections.abc import Iterable
from typing import Any

from trefliki.agents.adapters import encoding_of
from trefliki.agents.networks.agent_file import AgentFile, write_agent_file
from trefliki.errors import AgentError
from trefliki.game.engine.rows import Floats
from trefliki.game.options import Rules
from trefliki.storage.files import PathLike
from trefliki.version import __version__


def export_agent(model: Any, path: PathLike, rules: Rules | None = None) -> None:
    """Write a `MaskablePPO` model with a stock `MlpPolicy` as an agent file.

    Args:
        model: The trained model, with Tanh or ReLU layers.
        path: The file to write, such as `"mine.safetensors"`.
        rules: What it was trained for. By default those of the model's environment, if it has one.
    """
    if not hasattr(getattr(model, "policy", None), "mlp_extractor"):
        raise AgentError(f"Expected a MaskablePPO model, not a {type(model).__name__}.")
    encoding, policy, env = encoding_of(model), model.policy, model.get_env()
    activation = policy.activation_fn.__name__.lower()
    parts = type(policy.pi_features_extractor).__name__, type(policy.mlp_extractor).__name__
    if parts != ("FlattenExtractor", "MlpExtractor") or activation not in ("relu", "tanh"):
        raise AgentError(
            f"An agent file holds a stock MlpPolicy with Tanh or ReLU, not {' and '.join(parts)} "
            f"with {policy.activation_fn.__name__}. Seat the model itself: load_agent(model)."
        )
    if getattr(model.get_vec_normalize_env(), "norm_obs", False):
        raise AgentError(
            "This model learnt from observations that VecNormalize had rescaled, which an agent "
            "file does not hold. They already lie between 0 and 1: train with norm_obs=False."
        )
    if rules is None and env is not None and env.has_attr("rules"):
        rules = env.get_attr("rules", 0)[0]
    weights = stacked("policy", [*policy.mlp_extractor.policy_net, policy.action_net])
    training = {
        "method": type(model).__name__,
        "steps": model.num_timesteps,
        "version": __version__,
    }
    file = AgentFile("mlp", encoding, rules, weights, {"activation": activation}, training)
    write_agent_file(path, file)


def stacked(stack: str, modules: Iterable[Any]) -> dict[str, Floats]:
    """Copies of the linear layers among some torch modules, under the names of an agent file."""
    weights = {}
    for depth, layer in enumerate(module for module in modules if hasattr(module, "weight")):
        weights[f"{stack}.{depth}.weight"] = layer.weight.detach().cpu().numpy().T.copy()
        weights[f"{stack}.{depth}.bias"] = layer.bias.detach().cpu().numpy().copy()
    return weights
