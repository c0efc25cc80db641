"""The config keys of `method = "td"`."""

from typing import TYPE_CHECKING

from trefliki.train.keys import AgentOrNone, Count, Section, Share, Whole, Widths, key

if TYPE_CHECKING:
    from trefliki.train.config import Config

TD_KEYS = ("td",)


class Td(Section):
    """The table `[td]`: a value network that learns every player's winning chances by self-play."""

    hidden: Widths = key([128, 32], "The widths of the value network's hidden layers")
    widen: Count = key(1, "Makes the layers of `start_from` so many times as wide", le=16)
    teacher: AgentOrNone = key(None, 'An agent such as `"perfect"`, whose chances are learnt')
    exploration: Share = key(0.05, "The share of moves that are random (ε)")
    other_rules: float = key(0.0, "The share of games under other rule options", ge=0, le=0.9)
    lookahead: Whole = key(1, "How many throws the finished agent searches, from 0 to 3", le=3)


def ignored_keys(config: "Config") -> dict[str, str]:
    """The keys that have no effect beside the config's other values, each with the reason."""
    ignored = {}
    if config.start_from is None:
        ignored["td.widen"] = "there is no start_from to widen"
    else:
        ignored["td.hidden"] = "start_from sets the network's shape"
    if config.td.teacher is not None:
        ignored["trace_decay"] = "the targets are the teacher's"
    if 0 < config.games * config.td.other_rules < 1:
        ignored["td.other_rules"] = "that share of the games is less than one game"
    return ignored
