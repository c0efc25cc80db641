"""A user's own encoding, rewards and starts, in every form."""

import dataclasses

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box
from pettingzoo.test import api_test

import trefliki
from trefliki import EVENTS, Batch, Game, Positions, Record, Rules, State
from trefliki.errors import ArgumentError

TWO = Rules(2)
LATE = [
    State(TWO, [[43, 42, 41, at], [43, 42, 30, 9]], player, 1)
    for at in range(20, 28)
    for player in (0, 1)
]


def counted_in(game):
    found = np.zeros((game.rules.players, len(EVENTS)), int)
    for player, die, action, source, target, captured in game.history:
        if action is not None:
            found[player] += (
                captured is not None,
                0,
                source < 0,
                source < 40 <= target,
                die * (source >= 0),
            )
            found[captured or 0, 1] += captured is not None
    return found


def run_through(game):
    while legal := game.legal_actions():
        game.play(legal[0])
    return game


def test_events_add_up_to_the_history_and_are_paid(form, every_rules):
    weights = dict(zip(EVENTS, (0.5, -0.25, 2, 3, 0.125), strict=True))
    for seed, rules in enumerate(every_rules[:: 1 if form.name == "vector" else 29]):
        env = form.make(**dataclasses.asdict(rules), rewards=weights | {"win": 7, "loss": -4})
        game, steps = run_through(Game(rules, seed)), form.episode(env, seed)
        for player in {step[0] for step in steps}:
            own = [step for step in steps if step[0] == player]
            events = np.array([[counts[name] for name in EVENTS] for *_, counts in own])
            assert events.sum(axis=0).tolist() == counted_in(game)[player].tolist()
            paid = events @ list(weights.values())
            paid[-1] += 7 if player == game.winner else -4
            assert [step[2] for step in own] == pytest.approx(paid)


def test_events_of_a_game_that_is_dealt_in_a_step_come_with_its_first_one():
    envs = gymnasium.make_vec("Trefliki-v0", 64, players=2, pawns=1, events=True)
    envs.reset(seed=0)
    homes = [envs.step(np.zeros(64, int)) for _ in range(3)]
    for _, rewards, _, _, infos in homes:
        assert np.array_equal(infos["events"]["home"], rewards > 0)
    assert homes[2][4]["events"]["enter"].sum() > 32


def test_counting_events_changes_nothing_else(form):
    plain, counting = (form.episode(form.make(events=events), 1) for events in (False, True))
    np.testing.assert_equal([step[:3] for step in plain], [step[:3] for step in counting])


def test_forfeit_never_pays_better_than_a_loss():
    env = gymnasium.make("Trefliki-v0", rewards={"loss": -5}, skip_forced=False)
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="forfeits"):
        assert env.step(3)[1] == -5


def test_own_encoding_sees_what_ours_does(form):
    def encode(positions):
        board = positions.observe("board")
        for sides, seen in zip(positions.sides, board, strict=True):
            assert seen[1:45].nonzero()[0].tolist() == sorted(sides[0][sides[0] >= 0])
        assert np.array_equal(
            positions.sides[:, 0], positions.pawns[range(len(board)), positions.observers]
        )
        return board.astype(np.float64).reshape(-1, 10, 19)

    own, ours = (form.make(players=3, observation=one) for one in (encode, "board"))
    assert form.observations(own, 2) == form.observations(ours, 2)


@pytest.mark.filterwarnings("ignore")
def test_space_comes_from_the_shape_or_from_the_function():
    def encode(positions):
        return positions.sides

    assert gymnasium.make("Trefliki-v0", observation=encode).observation_space == Box(
        -np.inf, np.inf, (4, 4)
    )
    encode.space = Box(-1, 43, (4, 4), np.int8)
    env = trefliki.env(observation=encode, rewards={"capture": 1})
    assert env.observation_space("player_2")["observation"] == encode.space
    api_test(env, num_cycles=400)


def late_game(count, generator):
    return Positions.of(LATE)[generator.integers(len(LATE), size=count)]


def first_pawns(positions):
    return positions.pawns.reshape(len(positions), -1)


@pytest.mark.parametrize(
    "starts",
    [Positions.of(LATE), late_game, f"{__name__}:late_game"],
    ids=["positions", "function", "name"],
)
def test_each_game_draws_a_start_by_its_seed(form, starts):
    options = {"skip_forced": False} if form.name not in ("aec", "parallel") else {}
    env = form.make(players=2, starts=starts, observation=first_pawns, **options)
    firsts = [form.episode(env, seed)[0][1].tolist() for seed in range(24)]
    assert all(pawns[:3] == [43, 42, 41] for pawns in firsts)
    assert len({pawns[3] for pawns in firsts}) > 4
    assert form.episode(env, 5)[0][1].tolist() == firsts[5]


def test_game_from_a_start_has_its_die_and_can_be_recorded(tmp_path):
    env = trefliki.env(players=2, starts=Positions.of(LATE[1:2]))
    env.reset(seed=0)
    assert env.game.state == LATE[1]
    Record.of(run_through(env.game)).save(tmp_path / "game.json")
    assert next(Record.load(tmp_path / "game.json").replay()).state == LATE[1]


def broken(positions):
    raise SystemExit


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rewards": {"captures": 1}}, "Did you mean 'capture'"),
        ({"rewards": {"home": np.nan}}, "'home' must be a finite number"),
        ({"observation": broken}, "encoding .*broken raised SystemExit"),
        ({"observation": lambda positions: np.zeros(7)}, "<lambda> must return .* a row for each"),
        ({"observation": lambda positions: positions.dice * np.nan}, "<lambda> returned NaN"),
        ({"observation": "nowhere:encode"}, "Cannot load the encoding nowhere:encode"),
        ({"starts": Positions.of(LATE)}, "under the same rules"),
        ({"starts": [State(Rules())]}, "index 0, .* does not wait for a move"),
        ({"starts": late_game}, "late_game: games with 4 players"),
        ({"starts": lambda count, _: Positions.of([Game(seed=0)])}, "asked for 2 positions"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistake_is_refused_at_once_by_name(form, options, message):
    with pytest.raises(ArgumentError, match=message):
        form.make(**options)


def test_encoding_that_goes_wrong_later_is_named_too(form):
    def fading(positions):
        return np.where(positions.dice, 1.0, np.inf)[:, None]

    with pytest.raises(ArgumentError, match="fading returned NaN or infinity"):
        form.episode(form.make(players=2, observation=fading), 0)


def test_positions_are_picked_and_played_on():
    positions = Positions.of([*LATE, game := Game(TWO, seed=0)])
    assert positions[-1].game(0).state == game.state
    assert len(positions[2:5]) == 3
    assert positions[positions.players == 1].observers.tolist() == [1] * (8 + game.player)
    batch = Batch.of(positions[[0] * 300], seed=0)
    assert type(batch.positions) is type(batch[:9]) is Positions
    assert (set(batch.dice), set(batch.copy().play_out("runner"))) == ({1}, {0, 1})
    games = [run_through(batch.game(slot)) for slot in range(300)]
    assert batch.play_out("runner").tolist() == [game.winner for game in games]
