"""From one state to the next: the rules, with Pgx's conventions for masks, forfeits and the end.

Nothing here can raise, so every action and face has a meaning at every moment. What `Env` calls is
jitted, so that it is also quick outside the user's own `jit`.
"""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from trefliki.game.rewards import Rewards
from trefliki.jax.encoding import observed
from trefliki.jax.rules import (
    Position,
    Side,
    any_of,
    either,
    has_won,
    legal_moves,
    played,
    player_at,
)
from trefliki.jax.state import State
from trefliki.jax.storing import stored
from trefliki.rules.board import ACTIONS, SIX, YARD
from trefliki.rules.options import PackedRules, Rules

PASS = 0  # The action that is legal where no pawn can move.


@partial(jax.jit, static_argnames=("rules", "encoding"))
def init(key: Array, rules: Rules, packed: PackedRules, encoding: str) -> State:
    # One draw is both the lot for who starts and the first throw.
    starter, face = jnp.divmod(_one_of(rules.players * SIX, key), SIX)
    in_yard = (jnp.int32(YARD),) * rules.pawns
    position = Position(
        sides=(in_yard,) * rules.players,
        corner=jnp.array(rules.corners, jnp.int32)[starter],
        misses=jnp.int32(0),
        die=face + 1,
    )
    return _state_at(position, rules, packed, encoding)


@partial(jax.jit, static_argnames=("rules", "encoding"))
def states_at(positions: Position, rules: Rules, packed: PackedRules, encoding: str) -> State:
    return jax.vmap(lambda position: _state_at(position, rules, packed, encoding))(positions)


@partial(jax.jit, static_argnames="encoding")
def step(state: State, action: Array, key: Array, packed: PackedRules, encoding: str) -> State:
    afterstate = _played(state, action, packed)
    return _shown(_thrown(afterstate, _one_of(SIX, key) + 1), packed, encoding)


@partial(jax.jit, static_argnames="encoding")
def play(state: State, action: Array, packed: PackedRules, encoding: str) -> State:
    return _shown(_played(state, action, packed), packed, encoding)


@partial(jax.jit, static_argnames="encoding")
def throw(state: State, face: Array, packed: PackedRules, encoding: str) -> State:
    return _shown(_thrown(state, face), packed, encoding)


@partial(jax.jit, static_argnames="encoding")
def observe(state: State, player: Array, packed: PackedRules, encoding: str) -> Array:
    corners = jnp.array(state._rules.corners, jnp.int32)
    return observed(state._position, corners[player % len(corners)], packed, encoding)


def _state_at(position: Position, rules: Rules, packed: PackedRules, encoding: str) -> State:
    """As a move to that position would have left it."""
    is_won = has_won(position.sides[0])
    player = player_at(position.corner, packed)
    return State(
        current_player=player,
        observation=observed(position, position.corner, packed, encoding),
        legal_action_mask=action_mask(position.sides[0], position.die, packed) | is_won,
        rewards=_rewards(player, rules, wins=is_won, forfeits=jnp.bool_(False)),
        terminated=is_won,
        truncated=jnp.bool_(False),
        _step_count=jnp.int32(0),
        _stored=stored(position),
        _rules=rules,
    )


def _played(state: State, action: Array, packed: PackedRules) -> State:
    before = state._position
    is_running = _is_running(state)
    # Legality is read off the position, so a mask that a wrapper has changed can do no harm.
    legal = legal_moves(before.sides[0], before.die, packed)
    moving = tuple(is_legal & (action == pawn) for pawn, is_legal in enumerate(legal))
    passes = (action == PASS) & ~any_of(legal)
    # Any other action forfeits, whether it is masked or out of range, and nothing moves.
    forfeits = is_running & ~any_of(moving) & ~passes
    # Before the throw there is nothing to give up, so a pass leaves the turn as it is.
    uses_throw = is_running & ~forfeits & (before.die > 0)
    after = either(uses_throw, played(before, moving, packed), before)
    state = state.replace(_stored=stored(after), _step_count=state._step_count + is_running)

    is_won = has_won(state._position.sides[0])
    mover = player_at(before.corner, packed)
    return state.replace(
        rewards=_rewards(mover, state._rules, wins=is_running & is_won, forfeits=forfeits),
        terminated=state.terminated | is_won | forfeits,
    )


def _thrown(state: State, face: Array) -> State:
    die = state._stored.die
    counts = _is_running(state) & (die == 0) & (face >= 1) & (face <= SIX)
    die = jnp.where(counts, face.astype(jnp.int32), die)
    return state.replace(_stored=state._stored._replace(die=die))


def _shown(state: State, packed: PackedRules, encoding: str) -> State:
    """The state with the fields that follow from its position."""
    position = state._position
    return state.replace(
        current_player=player_at(position.corner, packed),
        observation=observed(position, position.corner, packed, encoding),
        legal_action_mask=action_mask(position.sides[0], position.die, packed) | state.terminated,
    )


def _is_running(state: State) -> Array:
    """A wrapper may have cleared the flags of a game that is won."""
    return ~(state.terminated | state.truncated | has_won(state._position.sides[0]))


def action_mask(own: Side, die: Array, packed: PackedRules) -> Array:
    """(4,): the legal moves, or else the pass."""
    legal = list(legal_moves(own, die, packed))
    legal[PASS] |= ~any_of(legal)
    return jnp.pad(jnp.stack(legal), (0, ACTIONS - len(legal)))


def _rewards(mover: Array, rules: Rules, wins: Array, forfeits: Array) -> Array:
    amounts = Rewards(rules, None)
    is_mover = jnp.arange(rules.players, dtype=jnp.int32) == mover
    result = jnp.where(is_mover, jnp.float32(amounts.win), jnp.float32(amounts.loss))
    penalty = jnp.where(is_mover & forfeits, jnp.float32(amounts.forfeit), 0)
    return jnp.where(wins, result, penalty)


def _one_of(choices: int, key: Array) -> Array:
    """Uniform to within 2**-32, in a third of the work of `randint`, and the same with x64."""
    return (jax.random.bits(key, dtype=jnp.uint32) % choices).astype(jnp.int32)
