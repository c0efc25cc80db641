"""A tree search with chance nodes, on `mctx`, and its grade for each budget. It needs mctx.

    python examples/jax_search.py [--budgets N ...] [--games N]

`env.play` leads from a decision node to a chance node, and `env.throw` from there to the next
decision. mctx has one value for each node, which is that of the player who moves there. So the
discount is -1 where the die changes hands, and 1 where a six has earned another throw.

No network is trained. A leaf is valued by the race alone, so all that the agent knows of danger
and of chances to capture, it finds by searching.
"""

import argparse
from functools import partial

import jax
import jax.numpy as jnp
import mctx
import numpy as np

import trefliki
import trefliki.jax
from trefliki.arena import exam

FACES = 6
TREES = 64  # Searched side by side. The number is fixed, so each budget compiles once.
SIDE = 45  # The board has so many values for each corner: its yard, and then its squares.
PROGRESS = np.arange(44)
WORTH = PROGRESS + 12 + 12 * (PROGRESS >= 40)  # Of a pawn: entering and getting home earn extra.
CLEAR_LEAD = 100
PRIOR_TEMPERATURE = 0.1
# mctx stretches the values of a node's moves to fill 0 to 1. While only some faces have been tried,
# a small difference is luck, so one that is less than this is not stretched so far.
LEAST_SPREAD = 0.3

env = trefliki.jax.Env(players=2, observation="board")


def value_of(states):
    """From -1 to 1, for the current player, who at the end is the winner."""
    own = states.observation[:, 1:SIDE]
    opposing = states.observation[:, 2 * SIDE + 1 : 3 * SIDE]
    lead = (own - opposing) @ WORTH
    return jnp.where(states.terminated, 1.0, jnp.tanh(lead / CLEAR_LEAD))


def expand_move(params, key, actions, states):
    afterstates = jax.vmap(env.play)(states, actions)
    signs = jnp.where(afterstates.current_player == states.current_player, 1.0, -1.0)
    output = mctx.DecisionRecurrentFnOutput(
        chance_logits=jnp.zeros((len(actions), FACES)),
        afterstate_value=signs * value_of(afterstates),  # It is for the player who has moved.
    )
    return output, (afterstates, signs)


def prior_logits(states):
    """The moves that gain most in the race are tried first."""

    def value_after(action):
        output, _ = expand_move(None, None, jnp.full_like(states.current_player, action), states)
        return output.afterstate_value

    values = jax.vmap(value_after, out_axes=1)(jnp.arange(env.num_actions))
    return jnp.where(states.legal_action_mask, values / PRIOR_TEMPERATURE, -1e9)


def expand_throw(params, key, outcomes, chance_nodes):
    afterstates, signs = chance_nodes
    states = jax.vmap(env.throw)(afterstates, outcomes + 1)
    output = mctx.ChanceRecurrentFnOutput(
        action_logits=prior_logits(states),
        value=value_of(states),
        reward=jnp.zeros(len(outcomes)),  # A finished game stays as it is, and keeps its value.
        discount=signs,
    )
    return output, states


@partial(jax.jit, static_argnames="simulations")
def search(states, simulations):
    """(trees, 4): 1 for the move that the search has visited most."""
    root = mctx.RootFnOutput(
        prior_logits=prior_logits(states), value=value_of(states), embedding=states
    )
    found = mctx.stochastic_muzero_policy(
        params=None,
        rng_key=jax.random.key(0),
        root=root,
        decision_recurrent_fn=expand_move,
        chance_recurrent_fn=expand_throw,
        num_simulations=simulations,
        invalid_actions=~states.legal_action_mask,
        qtransform=partial(mctx.qtransform_by_parent_and_siblings, epsilon=LEAST_SPREAD),
        dirichlet_fraction=0.0,
    )
    return jax.nn.one_hot(found.action_weights.argmax(axis=1), env.num_actions)


def searching(positions, simulations):
    choices = []
    for start in range(0, len(positions), TREES):
        # The last trees are filled up with positions from the beginning.
        roots = positions[np.arange(start, start + TREES) % len(positions)]
        choices.append(search(env.from_positions(roots), simulations))
    return np.concatenate(choices)[: len(positions)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--budgets", type=int, nargs="+", default=[1, 16, 64, 256])
    parser.add_argument("--games", type=int, default=1200, help="For each grade.")
    arguments = parser.parse_args()

    for budget in arguments.budgets:
        agent = trefliki.policy_agent(partial(searching, simulations=budget))
        grade = exam(agent, positions=500, games=arguments.games)
        low, high = grade.interval
        print(f"{budget:3} simulations: {grade.win_rate:.1%} ({low:.1%} to {high:.1%})", flush=True)


if __name__ == "__main__":
    main()
