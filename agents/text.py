"""Any function from text to text as an agent, such as a language model."""

from collections.abc import Awaitable, Callable
from typing import Any

from trefliki.agents.adapters import OneByOne, function_name
from trefliki.agents.agent import BatchAgent
from trefliki.agents.text_log import AnswerLog, Author
from trefliki.agents.text_reading import move_in
from trefliki.agents.text_requests import map_concurrently, request
from trefliki.errors import AgentError, ArgumentError, PositionError
from trefliki.game.game import Game
from trefliki.game.positions import Positions
from trefliki.game.state import State
from trefliki.inputs.checks import count_of, whole_number
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import blaming
from trefliki.storage.files import PathLike, user_path

Model = Callable[[str], str | Awaitable[str | None] | None]

MOST_CONCURRENCY = 4096
_REQUEST = (
    "Which move do you play? You may reason first. End with a last line of the form "
    '"Answer: N", where N is the number of the move.'
)


def text_agent(
    answer: Model, concurrency: int = 1, retries: int = 0, log: PathLike | None = None
) -> BatchAgent:
    """An agent that sends `prompt_for(state)` to a function, and plays what `read_move` finds.

    An answer without a legal move is illegal: see `on_illegal` of `evaluate`, `tournament` and
    `exam`.

    Args:
        answer: From a prompt to the text of the answer, or to None if the model gave none. It may
            be async. Each prompt stands alone.
        concurrency: The most requests in flight at once. Above 1, a plain function is called from
            that many threads.
        retries: How often a request that raises is tried again. The pauses double from 0.1 seconds
            up to 30. An illegal answer is never asked for again.
        log: A JSON Lines file that gets every prompt, answer and move. A prompt that it already
            holds is answered from there, even if that answer was illegal. So give each model a file
            of its own. A warning says if other code or values wrote it.
    """
    if not callable(answer):
        raise AgentError(
            f"text_agent takes a function from a prompt to an answer, not {shown(answer)}."
        )
    if hasattr(answer, "start_game"):
        raise AgentError(
            "text_agent sends each prompt alone, and would never call start_game. For a model with "
            "memory, give the class an act(game) that uses prompt_for and read_move, and seat that."
        )
    concurrency = count_of("concurrency", concurrency, MOST_CONCURRENCY)
    retries = whole_number("retries", retries, 0)
    return TextAgent(answer, concurrency, retries, log)


def prompt_for(state: State | Game) -> str:
    """The prompt that `text_agent` sends: the rules, the position, the moves, and the question.

    Args:
        state: A state that waits for a move, or a game that is not over.
    """
    return f"{_waiting_state(state, 'prompt_for').describe()}\n\n{_REQUEST}"


def read_move(answer: str | None, state: State | Game) -> int | None:
    """The legal action that an answer chooses, or None if there is none, or any doubt.

    Reasoning in tags such as `<think>` is never read. A marked answer decides: a line `Answer: N`,
    a JSON object, a LaTeX box or an `<answer>` tag. Without one, the answer must plainly choose one
    move, as "2" and "I play move 2." do.

    Args:
        answer: What the model said.
        state: The state or the game that it was asked about.
    """
    legal = _waiting_state(state, "read_move").legal_actions()
    if not isinstance(answer, str | None):
        raise ArgumentError(f"read_move takes the text of an answer, not {shown(answer)}.")
    move = move_in(answer or "")
    return move if move in legal else None


class TextAgent(OneByOne):
    # As in the agents that were pickled before there were such options.
    _retries = 0
    _log: AnswerLog | None = None

    def __init__(self, answer: Model, concurrency: int, retries: int, log: PathLike | None) -> None:
        self.name = function_name(answer)
        self.answers_at_once = concurrency
        self._answer = answer
        self._retries = retries
        if log is not None:
            self._log = AnswerLog(user_path(log), Author.of(answer))

    @property
    def own(self) -> Any:
        return self._answer

    def answers(self, positions: Positions) -> list[int | None]:
        states = [positions.state(index) for index in range(len(positions))]
        if self._log is None:
            return self._moves_in(states)

        # A log holds one answer to a prompt, so that a rerun plays the very same games.
        prompts = [prompt_for(state) for state in states]
        distinct = dict(zip(prompts, states, strict=True))
        moves = dict(zip(distinct, self._moves_in(list(distinct.values())), strict=True))
        return [moves[prompt] for prompt in prompts]

    def _moves_in(self, states: list[State]) -> list[int | None]:
        return map_concurrently(self._move_in, states, self.answers_at_once or 1)

    def _move_in(self, state: State) -> int | None:
        legal = state.legal_actions()
        if len(legal) == 1:
            return legal[0]

        prompt = prompt_for(state)
        if self._log and prompt in self._log.answers:
            said = self._log.answers[prompt]
            move = read_move(said, state)
        else:
            said = self._ask(prompt)
            move = read_move(said, state)
            if self._log:
                self._log.add(prompt, said, move)

        if move is None and not self._is_tolerant:
            raise AgentError(
                f"Agent {self.name!r} answered {shown(said)}, which does not name exactly one of "
                f"the legal moves {legal}. {self._advice_on_illegal()}"
            )
        return move

    def _ask(self, prompt: str) -> str | None:
        with blaming(f"Agent {self.name!r}", AgentError, self._advice_on_failure()):
            said = request(self._answer, prompt, self._retries)
        if not isinstance(said, str | None):
            raise AgentError(
                f"Agent {self.name!r} returned {shown(said)}, which is not text. Return the "
                "answer as a str."
            )
        return said

    def _advice_on_illegal(self) -> str:
        advice = 'To play on, give the match, tournament or exam on_illegal="random" or "forfeit".'
        if self._log is None:
            return advice
        return (
            f"{advice} A rerun takes this answer from the log {self._log.path}. To ask a mended "
            'model again, give it a new log, or delete the lines with "move": null.'
        )

    def _advice_on_failure(self) -> str:
        tries = f" in the last of {self._retries + 1} tries" if self._retries else ""
        if self._log:
            return f"{tries}. The answers so far are in its log, so run it again to go on"
        return f"{tries}. With retries= and log=, text_agent outlasts a failure"


def _waiting_state(given: State | Game, asker: str) -> State:
    state = given.state if isinstance(given, Game) else given
    if not isinstance(state, State):
        raise ArgumentError(
            f"{asker} takes a State or a Game, such as positions.state(index), not {shown(given)}."
        )
    if not state.die:
        cause = "is before its throw" if state.winner is None else "is over"
        raise PositionError(f"{asker} needs a state that waits for a move, and this one {cause}.")
    return state
