"""`Positions`: the game tree for many games at once, held to `State`."""

import copy
import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trefliki import Batch, Game, IllegalActionError, Positions, Rules, State, load_agent
from trefliki.errors import ArgumentError, PositionError
from trefliki.game.tree import afterstates, outcomes

TWO = Rules(2)
Y = -1


def moments(rules, seed):
    """Every state of a random game: before each throw, before each move, and the end."""
    rng = random.Random(seed)
    states = [State(rules)]
    while states[-1].winner is None:
        last = states[-1]
        states.append(
            last.play(rng.choice(last.legal_actions()))
            if last.die
            else last.throw(rng.randint(1, 6))
        )
    return states


def states_in(positions):
    return [positions.state(at) for at in range(len(positions))]


def test_positions_show_and_do_what_their_states_do(every_rules):
    rng = np.random.default_rng(0)
    for seed, rules in enumerate(every_rules[::5]):
        states = moments(rules, seed)
        positions = Positions.of(states)
        assert positions.pawns.tolist() == [list(map(list, one.pawns)) for one in states]
        assert positions.players.tolist() == [one.player for one in states]
        assert positions.dice.tolist() == [one.die or 0 for one in states]
        assert positions.misses.tolist() == [one.misses for one in states]
        assert positions.winners.tolist() == [-1] * (len(states) - 1) + [states[-1].winner]
        np.testing.assert_allclose(positions.returns, [one.returns for one in states])

        turns = positions[positions.dice == 0][:-1]
        faces = rng.integers(1, 7, len(turns))
        assert states_in(turns.throw(faces)) == list(map(State.throw, states_in(turns), faces))

        waiting = positions[positions.dice > 0]
        actions = (waiting.action_masks() * rng.uniform(1, 2, (len(waiting), 4))).argmax(axis=1)
        assert states_in(waiting.play(actions)) == list(
            map(State.play, states_in(waiting), actions)
        )


def test_arrays_lead_back_to_the_same_positions(every_rules):
    for seed, rules in enumerate(every_rules[::7]):
        shown = Positions.of(moments(rules, seed))
        pawns = shown.pawns[:, :, ::-1].astype(np.int8)
        again = Positions.from_arrays(rules, pawns, shown.players, shown.dice, shown.misses)
        assert again == shown
        assert np.array_equal(again.observe(), shown.observe())


@given(data=st.data())
def test_arrays_are_refused_exactly_where_state_refuses_them(data):
    rules = data.draw(
        st.sampled_from([Rules(2, 2, tries=3), Rules.preset("maedn", players=3, pawns=1)])
    )
    progress = st.sampled_from([-2, Y, Y, Y, 0, 10, 20, 30, 39, 40, 41, 43, 44, 64])
    side = st.lists(progress, min_size=rules.pawns, max_size=rules.pawns)
    pawns = data.draw(st.lists(side, min_size=rules.players, max_size=rules.players))
    player = data.draw(st.sampled_from([0, 0, 1, 1, 2, -1]))
    die = data.draw(st.sampled_from([0, 0, 0, 1, 6, 6, 7, -1]))
    misses = data.draw(st.sampled_from([0, 0, 0, 1, 2, 3, -1]))
    try:
        state = State(rules, pawns, player, die or None, misses)
    except PositionError:
        with pytest.raises(PositionError, match="At index 0: "):
            Positions.from_arrays(rules, [pawns], player, die, misses)
    else:
        assert Positions.from_arrays(rules, [pawns], player, die, misses).state(0) == state


def test_single_values_stand_for_all():
    openings = Positions.from_arrays(TWO, Y, players=[0, 1, 0])
    assert openings.throw(6).play(0).pawns[:, :, 0].tolist() == [[0, Y], [Y, 0], [0, Y]]
    assert len(Positions.from_arrays(TWO, [[3, Y, Y, Y], [Y] * 4], dice=[1, 2, 3])) == 3
    assert len(openings[:0].throw([]).play([])) == 0


def test_whole_levels_of_the_tree_are_what_throw_and_play_give(every_rules):
    for seed, rules in enumerate(every_rules[::13]):
        positions = Positions.of(moments(rules, seed))
        after = afterstates(positions)
        assert after.positions == positions[after.parents].play(after.actions)
        assert len(after.positions) == positions.action_masks().sum()

        turns = positions[positions.dice == 0]
        expected = []
        for state in states_in(turns):
            for face in range(1, 7):
                thrown = state if state.winner is not None else state.throw(face)
                expected += [thrown.play(one) for one in thrown.legal_actions()[::-1]] or [thrown]
        assert states_in(outcomes(turns).positions) == expected


def test_finished_positions_ignore_their_face_and_action():
    won = Positions.from_arrays(Rules(2, 1), [[Y], [42]], players=1)
    assert won.throw(99) == won.play(-7) == won
    assert (won.over.tolist(), won.returns.tolist()) == ([True], [[-1, 1]])


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda p: p.throw([1, 7, 0]), PositionError, "index 1: A die .* from 1 to 6, not 7"),
        (lambda p: p.throw([1, 1, 6]).throw(1), IllegalActionError, "index 2: Another throw"),
        (lambda p: p.throw([6, 1, 1]).play(0), IllegalActionError, "index 1: .* has not thrown"),
        (lambda p: p.throw(6).play([0, 0, 1]), IllegalActionError, r"index 2: .* are \[0\]"),
        (lambda p: p.throw(6).play([0, 4, 0]), IllegalActionError, "index 1: An action must"),
        (lambda p: p.throw([1, 2]), ArgumentError, r"shape \(3,\)"),
        (lambda p: p.throw([1.0, 2.0, 3.0]), ArgumentError, "integers"),
        (lambda p: p.throw([True] * 3), ArgumentError, "integers"),
        (lambda p: p.throw(np.uint64([2**64 - 1] * 3)), PositionError, "index 0"),
        (lambda p: p.state(3), ArgumentError, "index must be"),
        (lambda p: p[[0, 3]], IndexError, "no index 3"),
        (lambda p: p[[True, False]], ArgumentError, "boolean mask of that length"),
        (lambda p: p[np.int8([1, 0, 1])], ArgumentError, "could be a mask"),
        (lambda p: Positions.from_arrays(TWO, p.pawns[:, :1]), ArgumentError, r"\(3, 2, 4\)"),
        (lambda p: Positions.from_arrays(TWO, p.pawns, [0, 1]), ArgumentError, "players must"),
        (lambda p: Positions.from_arrays(TWO, Y, dice=[6, 5]), PositionError, "index 1: .* a 5"),
        (lambda p: load_agent("ppo").act_batch(p), PositionError, "index 0 is before its throw"),
        (lambda p: load_agent("random").act_batch(p), PositionError, "wait for a move"),
        (lambda p: Positions.of([Game(TWO), Game()]), PositionError, "the same rules"),
        (lambda p: Positions.of([]), PositionError, "one or more"),
        (lambda p: Positions.of([3]), PositionError, "takes games and states"),
        (lambda p: Positions(TWO), ArgumentError, "Positions.of"),
    ],
)
def test_misuse_names_its_cause_and_the_first_wrong_index(misuse, error, message):
    with pytest.raises(error, match=message):
        misuse(Positions.from_arrays(TWO, Y, players=[0, 1, 0]))


def test_positions_are_an_immutable_value():
    batch = Batch(TWO, 5, seed=0)
    positions = batch.positions
    before = copy.deepcopy(positions)
    batch.step(batch.action_masks().argmax(axis=1))
    for name in ("pawns", "players", "dice", "misses", "winners", "returns", "hashes", "game_ids"):
        getattr(positions, name)[...] = 1
    assert positions == before == pickle.loads(pickle.dumps(positions)) != batch.positions
    assert len({positions, before}) == 1
    for thing in (positions, batch):
        with pytest.raises(AttributeError):
            thing.rules = Rules(2, pawns=1)


def test_hashes_are_equal_just_for_equal_states_in_any_process(python):
    states = [state for seed in range(20) for state in moments(Rules(2, 2, tries=3), seed)]
    hashes = Positions.of(states).hashes
    assert hashes.dtype == np.uint64
    assert len(set(zip(states, hashes, strict=True))) == len(set(states)) == len(set(hashes))
    code = "import trefliki; print(trefliki.Batch(trefliki.Rules(), 3, seed=0).hashes)"
    assert python(code, PYTHONHASHSEED="5") == f"{Batch(Rules(), 3, seed=0).hashes}\n"


def test_games_go_on_from_any_moment():
    states = moments(Rules(2, 2, tries=3), 0)
    positions = Positions.of(states)
    for at, state in enumerate(states):
        game = positions.game(at)
        assert game.history == ()
        assert game.state == state if state.die else bool(game.die) == (state.winner is None)
    assert Batch.of(positions, seed=0).play_out()[-1] == states[-1].winner


def end_of(game):
    while legal := game.legal_actions():
        game.play(legal[0])
    return game.history


@pytest.mark.parametrize(
    "copies",
    [
        lambda game: Positions.of([game] * 30),
        lambda game: Positions.of([game.state] * 30),
        lambda game: Positions.of([Positions.of([game])] * 30),
        lambda game: Positions.of([game])[[0] * 30],
        lambda game: Positions.from_arrays(TWO, game.pawns, dice=[3] * 30),
    ],
    ids=["games", "states", "positions", "indices", "arrays"],
)
def test_copies_of_a_position_get_chance_of_their_own(copies):
    positions = copies(Game(TWO, 0, pawns=[[20, 9, 3, Y], [30, 2, Y, Y]], first=0, dice=[3]))
    assert len({end_of(positions.game(at)) for at in range(30)}) == 30
    assert set(load_agent("random").act_batch(positions)) == {0, 1, 2}


def test_random_agent_plays_the_tree_as_it_plays_games():
    rng = np.random.default_rng(0)
    agent = load_agent("random")
    running = Positions.from_arrays(TWO, Y, players=np.zeros(3000, int))
    throws = 0
    while len(running):
        throws += len(running)
        thrown = running.throw(rng.integers(1, 7, len(running)))
        waiting = thrown[thrown.dice > 0]
        running = Positions.of([thrown[thrown.dice == 0], waiting.play(agent.act_batch(waiting))])
        running = running[~running.over]
    assert throws / 3000 == pytest.approx(142.7, rel=0.02)
