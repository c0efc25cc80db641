"""How a tournament's folder knows a user's code again.

An agent may change as it plays, say by filling a cache. So the whole and each of its members get a
fingerprint, and those that are seen to change in play are no longer compared.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.arena.options import MatchOptions
from trefliki.inputs.identity import fingerprint, has_changed, member_fingerprints

# A fingerprint by each member's name, or None for one that changes in play.
Members = dict[str, str | None]
_WHOLE = ""


@dataclass(frozen=True)
class Fingerprints:
    """Those of the user's code, and None for what is ours."""

    agents: tuple[Members | None, ...]
    observation: Members | None = None
    judge: Members | None = None

    @classmethod
    def of(
        cls, specs: Sequence[AgentSpec], players: Sequence[SeatedAgent], options: MatchOptions
    ) -> "Fingerprints":
        agents = [
            # The SHA-256 of a model's weights says more than a walk through its library's workings.
            _members(player.fingerprint() or spec) if player.is_users_code else None
            for spec, player in zip(specs, players, strict=True)
        ]
        encoding = options.encoding.function
        judge = options.luck.judge if options.luck else None
        return cls(
            agents=tuple(agents),
            observation=None if encoding is None else _members(encoding),
            judge=_members(judge) if judge is not None and judge.is_users_code else None,
        )

    def without_changes_until(self, later: "Fingerprints") -> "Fingerprints":
        return self._without(later, has_changed)

    def without_changes_seen_by(self, earlier: "Fingerprints") -> "Fingerprints":
        return self._without(earlier, lambda own, other: other is None)

    def _without(
        self, others: "Fingerprints", changes: Callable[[str | None, str | None], bool | None]
    ) -> "Fingerprints":
        def lasting(own: Members | None, other: Members | None) -> Members | None:
            if own is None or other is None:
                return own
            changing = [name for name in own if changes(own[name], other.get(name))]
            return own | dict.fromkeys(changing)

        return Fingerprints(
            agents=tuple(map(lasting, self.agents, others.agents)),
            observation=lasting(self.observation, others.observation),
            judge=lasting(self.judge, others.judge),
        )


def has_any_changed(then: Members | None, now: Members) -> bool | None:
    """As `has_changed`, for a thing with its members."""
    then = then or {}
    if any(has_changed(then.get(name), own) for name, own in now.items()):
        return True
    return has_changed(then.get(_WHOLE), now[_WHOLE])


def _members(thing: Any) -> Members:
    return {_WHOLE: fingerprint(thing), **member_fingerprints(thing)}
