"""Self-play PPO in one file, wholly under `jit`, and mapped over three seeds. It needs optax.

    python examples/jax_ppo.py [--steps N] [--games N]

One network plays both seats, and values a position for whoever is to move. The players do not
simply alternate, since a six earns another throw. So a value changes its sign only where the
player changes.
"""

import argparse
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

import trefliki
import trefliki.jax
from trefliki.arena import evaluate, exam

SEEDS = 3
GAMES = 512  # Played side by side, for each seed.
ROLLOUT = 64
MINIBATCHES = 16
LEARNING_RATE = 1e-2
GAE_LAMBDA = 0.9
CLIP = 0.2
ENTROPY_WEIGHT = 0.01
BOARD = 190  # An observation has so many values for the board, and then a block for each move.
BLOCK = 32

env = trefliki.jax.Env(players=2)


class Step(NamedTuple):
    observation: jax.Array
    mask: jax.Array
    action: jax.Array
    log_prob: jax.Array
    value: jax.Array
    reward: jax.Array  # The mover's.
    discount: jax.Array  # 1 if the same player moves next, -1 if the other does, and 0 at the end.


def new_layers(key, sizes):
    keys = jax.random.split(key, len(sizes) - 1)
    return [
        (jax.random.normal(key, (inputs, outputs)) / np.sqrt(inputs), jnp.zeros(outputs))
        for key, (inputs, outputs) in zip(keys, pairwise(sizes), strict=True)
    ]


def forward(layers, inputs):
    *hidden, (last_weight, last_bias) = layers
    for weight, bias in hidden:
        inputs = jax.nn.relu(inputs @ weight + bias)
    return (inputs @ last_weight + last_bias)[..., 0]


def log_policy(params, observations, masks):
    """One small network scores each move from its block."""
    blocks = observations[..., BOARD:].reshape(*masks.shape, BLOCK)
    return jax.nn.log_softmax(jnp.where(masks, forward(params["actor"], blocks), -1e9))


def value_of(params, observations):
    return forward(params["critic"], observations[..., :BOARD])


def play_step(params, state, key):
    """A step of one game. If that ends it, a new game takes its place."""
    action_key, dice_key, deal_key = jax.random.split(key, 3)
    log_probs = log_policy(params, state.observation, state.legal_action_mask)
    action = jax.random.categorical(action_key, log_probs)
    after = env.step(state, action, dice_key)
    sign = jnp.where(after.current_player == state.current_player, 1.0, -1.0)
    step = Step(
        observation=state.observation,
        mask=state.legal_action_mask,
        action=action,
        log_prob=log_probs[action],
        value=value_of(params, state.observation),
        reward=after.rewards[state.current_player],
        discount=jnp.where(after.terminated, 0.0, sign),
    )
    return jax.lax.cond(after.terminated, lambda: env.init(deal_key), lambda: after), step


def advantages_of(steps, last_values):
    """Generalised advantage estimation, backwards through a rollout."""

    def look_back(later, step):
        next_value, next_advantage = later
        error = step.reward + step.discount * next_value - step.value
        advantage = error + step.discount * GAE_LAMBDA * next_advantage
        return (step.value, advantage), advantage

    at_the_end = (last_values, jnp.zeros_like(last_values))
    return jax.lax.scan(look_back, at_the_end, steps, reverse=True)[1]


def loss(params, steps, advantages):
    log_probs = log_policy(params, steps.observation, steps.mask)
    chosen = jnp.take_along_axis(log_probs, steps.action[:, None], axis=1)[:, 0]
    ratios = jnp.exp(chosen - steps.log_prob)
    gains = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    policy_loss = -jnp.minimum(ratios * gains, ratios.clip(1 - CLIP, 1 + CLIP) * gains).mean()
    returns = steps.value + advantages
    value_loss = jnp.square(value_of(params, steps.observation) - returns).mean()
    entropy = -(jnp.exp(log_probs) * log_probs).sum(axis=1).mean()
    return policy_loss + 0.5 * value_loss - ENTROPY_WEIGHT * entropy


def train(key, updates):
    """The whole run of one seed, as a pure function. It returns the parameters."""
    schedule = optax.linear_schedule(LEARNING_RATE, 0.0, updates * MINIBATCHES)
    optimiser = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(schedule, eps=1e-5))

    def learn(learner, minibatch):
        params, optimiser_state = learner
        gradients = jax.grad(loss)(params, *minibatch)
        changes, optimiser_state = optimiser.update(gradients, optimiser_state)
        return (optax.apply_updates(params, changes), optimiser_state), None

    def update(run, key):
        learner, states = run
        params, _ = learner
        play_key, shuffle_key = jax.random.split(key)
        keys = jax.random.split(play_key, (ROLLOUT, GAMES))
        states, steps = jax.lax.scan(jax.vmap(partial(play_step, params)), states, keys)
        advantages = advantages_of(steps, value_of(params, states.observation))

        # Games are cheaper than gradients, so each step is learnt from once.
        order = jax.random.permutation(shuffle_key, ROLLOUT * GAMES).reshape(MINIBATCHES, -1)
        times, games = jnp.divmod(order, GAMES)
        minibatches = jax.tree.map(lambda array: array[times, games], (steps, advantages))
        learner, _ = jax.lax.scan(learn, learner, minibatches)
        return (learner, states), None

    actor_key, critic_key, deal_key, run_key = jax.random.split(key, 4)
    params = {
        "actor": new_layers(actor_key, (BLOCK, 32, 1)),
        "critic": new_layers(critic_key, (BOARD, 64, 1)),
    }
    states = jax.vmap(env.init)(jax.random.split(deal_key, GAMES))
    run = ((params, optimiser.init(params)), states)
    ((params, _), _), _ = jax.lax.scan(update, run, jax.random.split(run_key, updates))
    return params


def agent_of(params):
    """The policy as an agent, for the rest of the package."""

    def probabilities(positions):
        # Each new shape is compiled anew, so the batch is padded to a multiple of 1,024.
        padding = ((0, -len(positions) % 1024), (0, 0))
        observations = np.pad(positions.observe(), padding)
        masks = np.pad(positions.action_masks() == 1, padding)
        return np.exp(jax.jit(log_policy)(params, observations, masks))[: len(positions)]

    return trefliki.policy_agent(probabilities)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=12_000_000, help="For each seed.")
    parser.add_argument("--games", type=int, default=2400, help="For each grade.")
    arguments = parser.parse_args()

    updates = max(arguments.steps // (ROLLOUT * GAMES), 1)
    keys = jax.random.split(jax.random.key(0), SEEDS)
    all_params = jax.jit(jax.vmap(partial(train, updates=updates)))(keys)

    for seed in range(SEEDS):
        agent = agent_of(jax.tree.map(lambda array, seed=seed: array[seed], all_params))
        match = evaluate(agent, "heuristic", rules=env.rules, games=10 * arguments.games, seed=1)
        grade = exam(agent, positions=500, games=arguments.games)
        print(f"Seed {seed}: against heuristic {shown(match)}, in the exam {shown(grade)}")


def shown(result):
    low, high = result.interval
    return f"{result.win_rate:.1%} ({low:.1%} to {high:.1%})"


if __name__ == "__main__":
    main()
