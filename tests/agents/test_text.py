import re

import pytest

from trefliki import Rules, State, text_agent
from trefliki.arena import evaluate
from trefliki.errors import AgentError

STATE = State(Rules(2, forced_clearing=True), [[41, 17, 5, -1], [3, -1, -1, -1]], die=6)


def test_description_has_the_rules_the_position_and_the_moves():
    text = STATE.describe()
    assert "House rule: The start square must be cleared first." in text
    assert "must enter" not in text
    assert "square 3 (your square 23)" in text
    assert text.endswith(
        "You have thrown a 6. Your moves:\n"
        "Move 1: from square 17 to square 23, capturing a pawn of Mikołaj.\n"
        "Move 2: from square 5 to square 11.\n"
        "Move 3: from the yard to square 0."
    )


@pytest.mark.parametrize(
    "answer",
    [
        "2",
        " Move 2.",
        "**2**",
        "**Move 2**",
        "Action: `2`",
        "I choose move two",
        '{"move": 2}',
        "$\\boxed{2}$",
        "Move 2: from square 5 to square 11.",
        "2. From square 5 to square 11",
        "I threw a 6. Move 1 captures, but move 3 enters.\n\nFinal answer: 2",
        "Move 1 captures on 23. Move 3 enters. Therefore, move 2.",
        "Move 1 is risky, so move 2 is best.",
        "I could play 1, but I will play move 2 instead.",
        "I'd pick 2. I would not play 3.",
        "The best move is 2, with 55% to win.",
        "<think>I play 1, or 3?</think>\n2",
    ],
)
def test_answer_is_read_as_models_write_it(answer):
    assert text_agent(lambda prompt: answer).act(STATE) == 2


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "No idea",
        "1 or 2",
        "Move 1 or move 2",
        "I choose 2 or 3.",
        "Move 1 and move 2 are fine.",
        "1\n2\n3",
        "Not move 2.",
        "Move 0",
        "-2",
        "2.5",
        "12",
        None,
        STATE.describe(),
    ],
    ids=lambda answer: repr(answer)[:30],
)
def test_ambiguous_or_impossible_answer_is_illegal(answer):
    with pytest.raises(
        AgentError, match=r"does not name exactly one of the legal moves \[1, 2, 3\]"
    ):
        text_agent(lambda prompt: answer).act(STATE)


def test_text_agent_plays_a_match_from_its_prompts():
    def first_listed(prompt):
        return "I play " + re.search(r"Move \d", prompt)[0]

    ours, runner = (evaluate(one, games=8) for one in (text_agent(first_listed), "runner"))
    assert (ours.wins, ours.throws_per_game) == (runner.wins, runner.throws_per_game)
