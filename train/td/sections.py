"""The config keys of `method = "td"`."""

from typing import Literal

from trefliki.train.keys import AgentOrNone, Section, Share, Whole, Widths, key

TD_KEYS = ("td",)


class Td(Section):
    inputs: Literal["pairs", "duel", "squares"] = key(
        "pairs", 'Or the larger `"squares"`, and for two players `"duel"`'
    )
    hidden: Widths = key([128, 32], "Hidden layers of the value network")
    teacher: AgentOrNone = key(None, 'Learn the chances of this agent, such as `"perfect"`')
    exploration: Share = key(0.05, "The share of moves that are random")
    other_rules: float = key(0.0, "The share of games under other rule options", ge=0, le=0.9)
    lookahead: Whole = key(1, "Throws that the finished agent searches, 0 to 3", le=3)
