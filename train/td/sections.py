"""The config keys of `method = "td"`."""

from trefliki.train.keys import AgentOrNone, Count, Section, Share, Whole, Widths, key

TD_KEYS = ("td",)


class Td(Section):
    hidden: Widths = key([128, 32], "Hidden layers of the value network")
    widen: Count = key(1, "Make the layers of `start_from` so many times as wide", le=16)
    teacher: AgentOrNone = key(None, 'Learn the chances of this agent, such as `"perfect"`')
    exploration: Share = key(0.05, "The share of moves that are random")
    other_rules: float = key(0.0, "The share of games under other rule options", ge=0, le=0.9)
    lookahead: Whole = key(1, "Throws that the finished agent searches, 0 to 3", le=3)
