"""The policies in agent files, as pure functions of an observation."""

from collections.abc import Callable, Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from trefliki.agents.loading import load_seated
from trefliki.agents.networks.agent_file import AgentFile, Layer
from trefliki.agents.networks.scorer import SQUARES_SIZE, sees_squares
from trefliki.agents.sampling import Sampled
from trefliki.errors import AgentError, ArgumentError
from trefliki.inputs.messages import shown
from trefliki.jax.env import Env
from trefliki.jax.steps import action_mask
from trefliki.rules import observation as layout
from trefliki.rules.board import ACTIONS, PATH_SQUARES, SIX
from trefliki.rules.options import Rules, packed
from trefliki.storage.files import PathLike

# It is finite, so that a masked action adds 0 to an entropy, and not NaN.
_MASKED = np.finfo(np.float32).min
_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {"relu": jax.nn.relu, "tanh": jnp.tanh}


def policy(agent: PathLike, env: Env) -> Callable[[ArrayLike], Array]:
    """A trained policy as a pure function from an observation to the logits of the four actions.

    Masked actions get the lowest float32, so the `argmax` of the logits is the agent's move, and
    their softmax is its `probabilities`. The function also takes a batch of observations. It
    multiplies in full float32 on any device.

    Args:
        agent: `"ppo"`, or the path of an agent file or run folder that holds a scorer or an MLP.
        env: The environment whose observations it is to be given.

    Raises:
        AgentError: It cannot be read, is of another kind, or learnt on another encoding.
    """
    if not isinstance(env, Env):
        raise ArgumentError(f"env must be a trefliki.jax.Env, not {shown(env)}.")
    file = _policy_file(agent, env)
    network = partial(_NETWORKS[file.kind], file)

    def logits_of_one(observation: Array) -> Array:
        return jnp.where(_mask_in(observation, env.rules), network(observation), _MASKED)

    @jax.jit
    def logits(observation: Array) -> Array:
        if observation.shape[-1:] != env.observation_shape:
            raise ArgumentError(
                f"The policy takes observations of {env.observation_shape[0]} values, such as "
                f"state.observation, not an array of shape {observation.shape}."
            )
        rows = observation.reshape(-1, *env.observation_shape).astype(jnp.float32)
        return jax.vmap(logits_of_one)(rows).reshape(*observation.shape[:-1], ACTIONS)

    return logits


def _policy_file(spec: PathLike, env: Env) -> AgentFile:
    agent = load_seated(spec).for_rules(env.rules)
    if isinstance(agent, Sampled):
        raise AgentError(
            f"Agent {agent.name!r} draws its moves, and a pure function cannot. Give a policy "
            "without a temperature or an epsilon, and draw with jax.random.categorical."
        )
    file: AgentFile | None = getattr(agent, "file", None)
    if file is None or file.kind not in _NETWORKS:
        raise AgentError(
            f"Agent {agent.name!r} is no scorer or MLP, and only those can be traced. Give 'ppo', "
            "a PPO run, or the file that trefliki.export_agent makes of an SB3 MlpPolicy. Any "
            "other agent plays outside jit, with agent.act_batch(env.to_positions(states))."
        )
    if file.encoding != env.observation:
        raise AgentError(
            f"Agent {agent.name!r} learnt on the encoding {file.encoding!r}, and the environment "
            f"gives {env.observation!r}. Make it with Env(observation={file.encoding!r})."
        )
    agent.prepare(env.rules)  # Which warns if it was trained for other rules.
    return file


def _mask_in(observation: Array, rules: Rules) -> Array:
    """The mask follows from the observer's own pawns and the die, which both encodings show."""
    steps = jnp.arange(1, layout.SIDE_SIZE, dtype=jnp.float32)
    falling_steps, _ = jax.lax.top_k(steps * observation[1 : layout.SIDE_SIZE], rules.pawns)
    own = tuple(falling_steps.astype(jnp.int32) - 1)
    faces = jnp.arange(1, SIX + 1, dtype=jnp.float32)
    die = (faces * observation[layout.DIE_AT : layout.BOARD_SIZE]).sum().astype(jnp.int32)
    return action_mask(own, die, packed(rules))


def _mlp(file: AgentFile, observation: Array) -> Array:
    first, *later = file.layers("policy", len(observation), ACTIONS)
    return _through(later, _dense(first, observation), _ACTIVATIONS[file.settings["activation"]])


def _scorer(file: AgentFile, observation: Array) -> Array:
    """One network scores each move from its block. It may see its squares and the board too."""
    moves = observation[layout.BOARD_SIZE :].reshape(ACTIONS, layout.BLOCK_SIZE)
    if sees_squares(file):
        steps = jnp.round(moves[:, [layout.SOURCE, layout.TARGET]] * PATH_SQUARES)
        squares = jax.nn.one_hot(steps.astype(jnp.int32), layout.SIDE_SIZE, dtype=jnp.float32)
        moves = jnp.hstack([moves, squares.reshape(ACTIONS, SQUARES_SIZE)])

    first, *later = file.layers("scorer", moves.shape[1], 1)
    sums = _dense(first, moves)
    if "board.0.weight" in file.weights:
        board, *_ = file.layers("board", layout.BOARD_SIZE, len(first.bias))
        sums += _dense(board, observation[None, : layout.BOARD_SIZE])
    return _through(later, sums, jax.nn.relu)[:, 0]


_NETWORKS = {"mlp": _mlp, "scorer": _scorer}


def _through(layers: Sequence[Layer], sums: Array, activation: Callable[[Array], Array]) -> Array:
    for layer in layers:
        sums = _dense(layer, activation(sums))
    return sums


def _dense(layer: Layer, inputs: Array) -> Array:
    # By default an accelerator rounds the factors, which changes moves that are close.
    products = jnp.matmul(inputs, layer.weight, precision=jax.lax.Precision.HIGHEST)
    return products + jnp.broadcast_to(layer.bias, products.shape)
