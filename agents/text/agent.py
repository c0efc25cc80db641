"""`text_agent`, with its prompt."""

from collections.abc import Awaitable, Callable
from functools import partial
from threading import Event

import numpy as np

from trefliki.agents.agent import Answers, BatchAgent, SeatedAgent
from trefliki.agents.asking import ask_running, made_legal
from trefliki.agents.memory import refuse_memory
from trefliki.agents.text.log import AnswerLog
from trefliki.agents.text.reading import move_named
from trefliki.agents.text.requests import request, run_concurrently
from trefliki.arrays import Ints
from trefliki.errors import AgentError, ArgumentError, PositionError
from trefliki.game.game import Game
from trefliki.game.positions import Positions
from trefliki.game.seated_batch import FORFEIT
from trefliki.game.state import State
from trefliki.inputs.checks import count_of, whole_number
from trefliki.inputs.labels import label
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import blaming
from trefliki.rules.options import Rules
from trefliki.storage.files import PathLike, user_path

Model = Callable[[str], str | Awaitable[str | None] | None]

MOST_CONCURRENCY = 4096
_REQUEST = (
    "Which move do you play? You may reason first. End with a last line of the form "
    '"Answer: N", where N is the number of the move.'
)


def text_agent(
    answer: Model,
    concurrency: int = 1,
    retries: int = 0,
    log: PathLike | None = None,
    name: str | None = None,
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
        log: A JSON Lines file that gets every prompt, answer and move. The agent takes each answer
            that the file already holds under its `name` once, in order, and otherwise asks the
            model. So a rerun pays for nothing twice.
        name: Stands for one model with its settings, in results and in the log. A log needs one.
            Give a model that has changed a new name.
    """
    if not callable(answer):
        raise AgentError(
            f"text_agent takes a function from a prompt to an answer, not {shown(answer)}."
        )
    refuse_memory(answer, "text_agent")
    concurrency = count_of("concurrency", concurrency, MOST_CONCURRENCY)
    retries = whole_number("retries", retries, 0)
    if name is None and log is not None:
        raise ArgumentError(
            'A log needs a name for the model and its settings, as in name="tuned-3, T=0.7". To go '
            "on with a log of trefliki 0.3, give the name in its lines, here "
            f"name={label(answer)!r}."
        )
    if name is not None and not (isinstance(name, str) and name.strip()):
        raise ArgumentError(f"name must be a text that is not empty, not {shown(name)}.")
    name = name or label(answer)
    return TextAgent(
        name, answer, concurrency, retries, AnswerLog(name, None if log is None else user_path(log))
    )


def prompt_for(state: State | Game) -> str:
    """The prompt that `text_agent` sends: the rules, the position, the moves, and the question.

    Args:
        state: A state that waits for a move, or a game that is not over.
    """
    return f"{_waiting_state(state, 'prompt_for').describe()}\n\n{_REQUEST}"


def read_move(answer: str | None, state: State | Game) -> int | None:
    """The legal action with which an answer ends, or None if it has none.

    Reasoning in tags such as `<think>` is dropped. What remains must end with a line `Answer: N`, a
    LaTeX box or an `<answer>` tag. Or it is nothing but `N`, `Move N`, or a JSON object with the
    move. No sentence is read.

    Args:
        answer: What the model said.
        state: The state or the game that it was asked about.
    """
    legal = _waiting_state(state, "read_move").legal_actions()
    if not isinstance(answer, str | None):
        raise ArgumentError(f"read_move takes the text of an answer, not {shown(answer)}.")
    move = move_named(answer or "")
    return move if move in legal else None


class TextAgent(SeatedAgent):
    is_users_code = True
    knows_probabilities = False
    can_be_probed = False

    def __init__(
        self, name: str, model: Model, concurrency: int, retries: int, log: AnswerLog
    ) -> None:
        self.name = name
        self.answers_at_once = concurrency
        self._model = model
        self._concurrency = concurrency
        self._retries = retries
        self._log = log

    def prepare(self, rules: Rules) -> None:
        self._log.settle()  # New work begins, so a failure will not bring earlier answers back.

    def ask(
        self, positions: Positions, on_illegal: str = "raise", games: list[Game] | None = None
    ) -> Answers:
        states = [positions.state(index) for index in range(len(positions))]
        try:
            actions = self._actions_for(states, is_strict=on_illegal == "raise")
        except BaseException:
            self._log.rewind()  # The work will be done again, and must not be paid for again.
            raise
        return made_legal(self, np.array(actions, np.int64), positions, on_illegal)

    def choose(self, positions: Positions) -> Ints:
        return ask_running(self, positions)

    def _actions_for(self, states: list[State], is_strict: bool) -> list[int]:
        choices = [state for state in states if len(state.legal_actions()) > 1]
        prompts = {state: prompt_for(state) for state in choices}
        unanswered = self._log.lacking([prompts[state] for state in choices])
        requests = [partial(self._request, choices[at], is_strict) for at in unanswered]
        run_concurrently(requests, self._concurrency)

        # Answers to one prompt are taken in the log's order, so a rerun plays the same games.
        actions = []
        for state in states:
            if state in prompts:
                actions.append(self._action_in(self._log.take(prompts[state]), state, is_strict))
            else:
                actions += state.legal_actions()
        return actions

    def _request(self, state: State, is_strict: bool, is_stopped: Event) -> None:
        prompt = prompt_for(state)

        def keep(said: object) -> None:
            if not isinstance(said, str | None):
                raise AgentError(
                    f"Agent {self.name!r} returned {shown(said)}, which is not text. Return the "
                    "answer as a str."
                )
            self._log.add(prompt, said, read_move(said, state))
            self._action_in(said, state, is_strict)  # An illegal one may end the work at once.

        blame = partial(blaming, f"Agent {self.name!r}", AgentError, self._advice_on_failure())
        request(partial(self._model, prompt), keep, blame, self._retries, is_stopped)

    def _action_in(self, said: str | None, state: State, is_strict: bool) -> int:
        move = read_move(said, state)
        if move is None and is_strict:
            raise AgentError(
                f"Agent {self.name!r} answered {shown(said)}, which does not end with a line "
                f'"Answer: N" for one of the legal moves {state.legal_actions()}. To play on, give '
                'the match, tournament or exam on_illegal="random" or "forfeit". A rerun takes '
                "this answer again, so make a mended model a new text_agent, with a new name."
            )
        return FORFEIT if move is None else move

    def _advice_on_failure(self) -> str:
        tries = f" in the last of {self._retries + 1} tries" if self._retries else ""
        if self._log.path:
            return f"{tries}. The answers so far are in its log, so run it again to go on"
        return f"{tries}. With retries=, log= and name=, text_agent outlasts a failure"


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
