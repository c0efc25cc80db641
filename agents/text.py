"""Any function from text to text as an agent, such as a language model."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from trefliki.agents.adapters import OneByOne
from trefliki.agents.agent import Agent
from trefliki.errors import AgentError
from trefliki.game.positions import Positions
from trefliki.support.messages import shown

_REQUEST = "Which move do you play? Answer with its number."
_WORDS = {"zero": "0", "one": "1", "two": "2", "three": "3"}
_LABEL = r"(?:move|action|option|number|no\.|pawn)"
_NUMBER = r"(?<![\w.-])(\d{1,9})(?![\w%]|[.,]\d)"
_MOVE = rf"(?:{_LABEL}\W{{0,3}}){{0,2}}{_NUMBER}"
_DECIDING = r"answer|choice|decision|final|choose|chose|pick|select|play|take|go with|go for"
_DECIDING += r"|boxed|(?:my|best) move"
_FILLER = r"(?:[^\w.]{1,4}(?:is|be|will|would|to|the)\b){0,3}\W{0,6}"
# From the surest way of naming a move to the least sure.
_PRAISED = rf"{_LABEL} {_NUMBER} (?:is|seems|looks) (?:the )?(?:best|better|my)"
_DECIDED = re.compile(rf"\b(?:{_DECIDING}){_FILLER}{_MOVE}|{_PRAISED}")
_ALONE = re.compile(rf"\W*(?:(?:so|therefore|thus)\W+)?{_MOVE}\W*")
_MENTIONS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (rf"^\W*{_MOVE}[:.)]", rf"{_LABEL}\W{{0,3}}{_NUMBER}", _NUMBER)
]
_EITHER = re.compile(rf"\W{{0,3}}(?:or|and|/|,)\W{{0,3}}(?:maybe |perhaps )?{_MOVE}")
_DOUBTED = re.compile(
    r"(?:\bnot|n't|\bnever|\bavoid|\bif i|\bcould|\bcan|\bthan|instead of)\W+(?:\w+\W+)?$"
)


def text_agent(answer: Callable[[str], str]) -> Agent:
    """An agent that puts `state.describe()` to a function, and reads a move from its answer.

    An answer that names no move, or more than one, is illegal. See `on_illegal` of `evaluate`.
    """
    if not callable(answer):
        raise AgentError(
            f"text_agent takes a function from a prompt to an answer, not {shown(answer)}."
        )
    return TextAgent(answer)


class TextAgent(OneByOne):
    def __init__(self, answer: Callable[[str], str]) -> None:
        self.name, self._answer = getattr(answer, "__name__", type(answer).__name__), answer

    @property
    def own(self) -> Any:
        return self._answer

    def answers(self, positions: Positions) -> Iterator[Any]:
        for state in (positions.game(at).state for at in range(len(positions))):
            legal = state.legal_actions()
            said = (
                str(legal[0])
                if len(legal) == 1
                else self._answer(f"{state.describe()}\n\n{_REQUEST}")
            )
            move = move_in(said) if isinstance(said, str) else None
            if move not in legal and not self._is_tolerant:
                raise AgentError(
                    f"Agent {self.name!r} answered {shown(said)}, which does not name exactly one "
                    f"of the legal moves {legal}. To play on, give evaluate on_illegal."
                )
            yield move


def move_in(answer: str) -> int | None:
    """The number of the move that an answer settles on, if it settles on one."""
    text = re.sub(r"[*_`]", "", answer.rpartition("</think>")[2][-20_000:].lower()).replace(
        "\u2019", "'"
    )
    text = re.sub(
        rf"\b({_LABEL} )({'|'.join(_WORDS)})\b", lambda word: word[1] + _WORDS[word[2]], text
    ).strip()
    *earlier, last = re.split(r"(?<=[.!?])\s+|\n+", text)
    # A last line that holds only a move is the choice, unless it merely ends a list of them.
    if (
        (alone := _ALONE.fullmatch(last))
        and "?" not in last
        and not (earlier and _ALONE.fullmatch(earlier[-1]))
    ):
        return int(alone[1])
    if decided := _meant(_DECIDED, text):
        return (
            None
            if _EITHER.match(text, decided[-1].end())
            else int(decided[-1][1] or decided[-1][2])
        )
    for pattern in _MENTIONS:
        if pattern.search(text):
            found = _meant(pattern, text)
            named = {int(one[1]) for one in found}
            return (
                named.pop()
                if len(named) == 1 and not _EITHER.match(text, found[-1].end())
                else None
            )
    return None


def _meant(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    return [
        one
        for one in pattern.finditer(text)
        if not _DOUBTED.search(text[max(one.start() - 30, 0) : one.start()])
    ]
