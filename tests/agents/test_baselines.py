from collections import Counter
from fractions import Fraction

import pytest

from trefliki import Game, Rules, load_agent
from trefliki.arena import evaluate


def threat(game, progress):
    if not 0 <= progress < 40:
        return 0
    corners, faces = game.rules.corners, 0
    for other, pawns in enumerate(game.pawns):
        if other != game.player:
            theirs = (progress + 10 * (corners[game.player] - corners[other])) % 40
            hitting = {theirs - at for at in pawns if at >= 0 and 1 <= theirs - at <= 6}
            faces += len(hitting | {6} if theirs == 0 and -1 in pawns else hitting)
    return Fraction(faces, 6)


def score(name, game, action):
    """The definitions of docs/agents.md, in exact arithmetic."""
    after = game.copy()
    after.play(action)
    _, _, _, x, y, victim = after.history[len(game.history)]
    enters, reaches_home, captures = x == -1, x < 40 <= y, victim is not None
    if name != "heuristic":
        return (name == "greedy") * (1000 * captures + 500 * reaches_home + 250 * enters + x)
    prize = max(set(game.pawns[victim]) - set(after.pawns[victim])) + 12 if captures else 0
    return (
        Fraction(prize, 1 if game.rules.players == 2 else 2)
        + 12 * (enters + reaches_home)
        + threat(game, x) * (x + 12)
        - threat(game, y) * (y + 12)
        + Fraction(x, 10)
    )


@pytest.mark.parametrize("name", ["runner", "greedy", "heuristic"])
def test_baseline_plays_by_its_definition(name, every_rules, positions):
    agent = load_agent(name)
    for rules in every_rules[::7]:
        for game in positions(rules):
            if len(legal := game.legal_actions()) > 1:
                assert agent.act(game) == max(legal, key=lambda action: score(name, game, action))


def test_random_is_uniform_and_seeded():
    game = Game(Rules(2), pawns=[[9, 8, 7, -1], [-1] * 4], first=0, dice=[6])
    one, two = load_agent("random", seed=1), load_agent("random", seed=1)
    picks = [one.act(game) for _ in range(4000)]
    assert picks == [two.act(game) for _ in range(4000)]
    assert list(Counter(picks).values()) == pytest.approx([1000] * 4, abs=90)


@pytest.mark.parametrize(
    ("agent", "against", "rates"),
    [
        ("runner", "random", (0.460, 0.304)),
        ("greedy", "random", (0.682, 0.421)),
        ("heuristic", "random", (0.731, 0.452)),
        ("heuristic", "greedy", (0.563, 0.266)),
    ],
)
def test_win_rates_match_the_reference(agent, against, rates):
    measured = [evaluate(agent, against, rules=Rules(n), games=100_000).win_rate for n in (2, 4)]
    assert measured == pytest.approx(rates, abs=0.006)
