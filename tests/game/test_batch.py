import numpy as np
import pytest

from trefliki import Batch, Game, IllegalActionError, Positions, Record, Rules, load_agent
from trefliki.engine.rows import RANDOM_BITS
from trefliki.errors import ArgumentError
from trefliki.game.record import states_of
from trefliki.game.seated_batch import SeatedBatch
from trefliki.rules.deciders import NO_ACTION, RANDOM


def test_batch_agrees_with_game_throw_by_throw(every_rules):
    chance = np.random.default_rng(0)
    for seed, rules in enumerate(every_rules):
        batch = Batch(rules, 1, seed)
        game = Game(rules, seed)
        while True:
            assert batch.pawns[0].tolist() == list(map(list, game.pawns))
            assert (batch.players[0], batch.dice[0]) == (game.player, game.die)
            assert batch.action_masks()[0].nonzero()[0].tolist() == game.legal_actions()
            if game.winner is not None:
                break
            action = game.legal_actions()[chance.integers(12) % len(game.legal_actions())]
            game.play(action)
            batch.step([action])
        assert (batch.winners[0], batch.throws[0]) == (game.winner, len(game.history))


@pytest.mark.parametrize("baseline", ["random", "runner", "greedy", "heuristic"])
def test_play_out_agrees_with_stepping(every_rules, baseline):
    agent = load_agent(baseline)
    for seed, rules in enumerate(every_rules):
        stepped, fast = Batch(rules, 2, seed), Batch(rules, 37, seed)
        while not stepped.over.all():
            stepped.step(agent.act_batch(stepped))
        fast.play_out(baseline)
        assert np.array_equal(fast.pawns[:2], stepped.pawns)
        assert np.array_equal(fast.throws[:2], stepped.throws)


def test_every_slot_continues_as_its_game_does():
    batch = Batch(Rules(3, tries=3), 70, seed=1)
    games = [batch.game(slot) for slot in range(70)]
    batch.play_out("runner")
    for game in games:
        while legal := game.legal_actions():
            game.play(legal[0])
    assert batch.pawns.tolist() == [list(map(list, game.pawns)) for game in games]


def test_seed_gives_the_same_games_for_any_size_and_thread_count():
    def two_rounds(size, threads):
        batch = Batch(Rules(), size, seed=5, threads=threads)
        batch.play_out()
        first = batch.pawns[:600]
        batch.reset()
        batch.play_out()
        return np.stack([first, batch.pawns[:600]])

    expected = two_rounds(600, 1)
    assert not np.array_equal(*expected)
    for size, threads in [(601, 1), (600, 2), (5000, 3)]:
        assert np.array_equal(two_rounds(size, threads), expected)


def test_same_games_in_another_process_without_wide_vectors(python, tmp_path):
    code = """
        import trefliki
        batch = trefliki.Batch(trefliki.Rules(), 100, seed=9)
        batch.play_out(["random", "greedy", "heuristic", "runner"])
        print(batch.pawns.tolist())
    """
    narrow = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path), "PYTHONHASHSEED": "7"}
    batch = Batch(Rules(), 100, seed=9)
    batch.play_out(["random", "greedy", "heuristic", "runner"])
    assert python(code, **narrow).strip() == str(batch.pawns.tolist())


@pytest.mark.parametrize(("players", "throws"), [(2, 142.7), (3, 230.8), (4, 335.0)])
def test_game_length_matches_the_reference(players, throws):
    batch = Batch(Rules(players), 100_000, seed=0)
    batch.play_out()
    assert batch.throws.mean() == pytest.approx(throws, rel=0.005)


def test_three_corners_are_unequal():
    winners = Batch(Rules(3), 400_000, seed=0).play_out()
    assert np.bincount(winners) / 400_000 == pytest.approx([0.336, 0.336, 0.327], abs=0.003)


def test_reset_deals_only_where_asked():
    batch = Batch(Rules(2), 4, seed=0)
    batch.play_out()
    batch.reset(np.array([True, False, True, False]))
    assert batch.over.tolist() == [False, True, False, True]


def test_copy_is_independent():
    batch = Batch(Rules(2), 50, seed=0)
    twin = batch.copy()
    winners = batch.play_out()
    assert not twin.over.any()
    assert np.array_equal(twin.play_out(), winners)


def test_futures_of_a_move_have_dice_of_their_own():
    game = Game(Rules(2, 1), pawns=[[3], [5]], first=0, dice=[2])
    futures = Batch.after(game, 0, 200, seed=0)
    assert (futures.pawns == [[5], [5]]).all()
    assert (set(futures.players), set(futures.dice)) == ({1}, {1, 2, 3, 4, 5, 6})


@pytest.mark.parametrize(
    "actions",
    [[0, 0], [[0, 0, 0]], [0.0, 0.0, 0.0], [0, 0, 4], [0, -1, 0], [0, 0, 3], None, [0, [0], 0]],
)
def test_wrong_actions_change_no_game(actions):
    batch = Batch(Rules(), 3, seed=0)
    untouched = batch.copy()
    with pytest.raises((ArgumentError, IllegalActionError), match="No game has changed"):
        batch.step(actions)
    assert np.array_equal(batch.play_out(), untouched.play_out())
    assert np.array_equal(batch.throws, untouched.throws)


def test_batch_beyond_memory_is_refused():
    with pytest.raises(ArgumentError, match="Use fewer"):
        Batch(Rules(), 10**13)


def test_lanes_leave_every_game_and_event_as_the_taped_loop_does(every_rules):
    rng = np.random.default_rng(0)
    for rules in every_rules:
        batches = [
            SeatedBatch(rules, 70, 1, keeps_history, True) for keeps_history in (False, True)
        ]
        games = batches[0].slots
        deciders = rng.integers(6, size=(70, rules.players))
        for batch in batches:
            batch.deal_numbered(games, 5, games)
            batch.seat(games, batch.decider_words(deciders))
        actions = None
        for _ in range(40):
            for batch in batches:
                assert batch.advance(games, actions)
            lanes, taped = (
                np.column_stack([one.saved()["rows"], one.saved()["events"]]) for one in batches
            )
            lanes[batches[0].over, RANDOM_BITS] = taped[batches[0].over, RANDOM_BITS]
            assert np.array_equal(lanes, taped)
            actions = (batches[0].action_masks() * rng.random((70, 4))).argmax(axis=1)
            actions[rng.random(70) < 0.2] = NO_ACTION


def test_transcript_holds_the_throws_of_each_games_history(every_rules):
    for seed, rules in enumerate(every_rules[::7]):
        batch = SeatedBatch(rules, 3, keeps_history=True)
        batch.deal_numbered(batch.slots, seed, batch.slots)
        batch.seat(batch.slots, batch.decider_words(np.full(rules.players, RANDOM)))
        batch.advance(batch.slots)
        transcript = batch.transcript()
        for slot in range(3):
            record = Record.of(batch.game_with_history(slot))
            own = transcript.part(transcript.games == slot)
            assert own.turns == Positions.of(states_of(record)[:-1])
            assert own.faces.tolist() == [throw.die for throw in record.throws]
            has_choice = own.thrown().action_masks().sum(axis=1) > 1
            played = np.array([throw.action for throw in record.throws])
            assert own.actions.tolist() == np.where(has_choice, played, NO_ACTION).tolist()
