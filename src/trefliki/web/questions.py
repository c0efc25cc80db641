"""What the page may ask the server: the bodies of its requests."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from trefliki.errors import PositionError
from trefliki.game.state import State
from trefliki.inputs.messages import with_reason
from trefliki.rules.board import CORNERS
from trefliki.rules.options import rules_from
from trefliki.rules.placement import sides_of


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Player(_Strict):
    agent: str | None = None  # None seats a person.
    name: Annotated[str, Field(max_length=40)] = ""


class Table(_Strict):
    rules: dict[str, Any]


class NewGame(Table):
    seats: Annotated[list[Player], Field(max_length=CORNERS)]


class OldGame(_Strict):
    record: str
    seats: Annotated[list[Player], Field(max_length=CORNERS)]
    id: Annotated[str, Field(pattern="^[0-9a-f]{24}$")] | None = None


class Step(_Strict):
    after: int
    action: int | None = None
    checksum: int | None = None


class Study(Table):
    pawns: list[list[int]]
    player: int
    die: int | None = None
    misses: int = 0

    def before_throw(self) -> State:
        rules = rules_from(self.rules)
        sides_of(self.pawns, rules)  # Nobody may have won.
        first_try = State(rules, self.pawns, self.player)
        try:
            return State(rules, first_try.pawns, first_try.player, misses=self.misses)
        except PositionError as problem:
            raise with_reason(problem, "oneTry", player=self.player) from None

    def state(self) -> State:
        """After the throw, if there is one."""
        state = self.before_throw()
        return state if self.die is None else state.throw(self.die)


class Pick(Study):
    agent: str
