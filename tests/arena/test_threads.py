"""Our own agents play on every core, with the same results. A user's code stays on one thread."""

import os
import threading
from functools import partial

import numba
import numpy as np
import pytest

from trefliki import Positions, Rules, State, TreflikiError, value_agent
from trefliki.arena import compare, evaluate, tournament
from trefliki.arena.match import Deals
from trefliki.system.threads import in_order, limited_threads, thread_count

SMALL = Rules(2, pawns=2)


@pytest.fixture
def playing_threads(monkeypatch):
    """The threads on which deals are played."""
    seen = set()
    play = Deals.__init__

    def noted(*arguments):
        seen.add(threading.current_thread())
        play(*arguments)

    monkeypatch.setattr(Deals, "__init__", noted)
    return seen


@pytest.mark.parametrize(
    "work",
    [
        partial(evaluate, "ppo", ["greedy", "ppo", "random"], games=2400),
        partial(evaluate, "greedy", "perfect", rules=SMALL, games=600, luck_adjusted="perfect"),
        partial(compare, "greedy", "random", rules=SMALL, precision=1),
        partial(tournament, ["random", "greedy", "heuristic"], rules=Rules(3, 2), games=90),
        partial(tournament, ["random", "greedy", "runner"], rules=Rules(3), games=90, mixed=True),
    ],
)
def test_result_is_the_same_on_any_number_of_threads(work, playing_threads):
    alone = work(threads=1)
    assert playing_threads == {threading.current_thread()}
    playing_threads.clear()
    assert work(threads=3).to_json() == alone.to_json()
    assert threading.current_thread() not in playing_threads


def test_users_code_is_called_from_the_callers_thread_alone():
    callers = []

    def noted(answer):
        callers.append(threading.current_thread())
        return answer

    def policy(observation):
        return noted(observation["action_mask"].argmax())

    def chances(positions):
        return noted(np.full((len(positions), 2), 0.5))

    def starts(count, rng):
        return noted(Positions.of([State(SMALL, [[41, 24], [8, 2]], 0, 4)] * count))

    options = {"rules": SMALL, "games": 40, "threads": 4}
    for work in [
        partial(evaluate, "greedy", policy),
        partial(evaluate, value_agent(chances)),
        partial(evaluate, "greedy", luck_adjusted=value_agent(chances)),
        partial(compare, "greedy", "random", starts=starts),
        partial(tournament, ["greedy", policy, "random"]),
    ]:
        callers.clear()
        work(**options)
        assert set(callers) == {threading.current_thread()}


def test_default_follows_the_affinity_numba_and_a_limit(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: {0, 2, 5}, raising=False)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 8)
    assert thread_count(None) == 3
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    assert thread_count(None) == 2
    with limited_threads(5):
        assert (thread_count(None), thread_count(7)) == (5, 7)
    assert set(in_order(thread_count, [None] * 3, threads=2)) == {1}


@pytest.mark.parametrize("threads", [0, -1, 1.5, "2", True])
def test_impossible_number_is_refused(threads):
    with pytest.raises(TreflikiError, match="threads must be a whole number from 1"):
        evaluate("greedy", threads=threads)
