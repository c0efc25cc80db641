"""How a text names an agent: a built-in name, a path or an import, with options after an `@`."""

import os
import re
from typing import Any, NamedTuple

from trefliki.errors import AgentError
from trefliki.inputs.messages import shown, unknown
from trefliki.inputs.user_code import is_import
from trefliki.rules.deciders import BASELINES

AGENT_NAMES = (*BASELINES, "ppo", "expert", "master", "perfect")

_OPTIONS = {"temperature": float, "epsilon": float, "lookahead": int}
_WITH_OPTIONS = re.compile(r"(.+?)(@ *\w+ *=[^/\\]*)")


class Named(NamedTuple):
    """`runs/quick-1@epsilon=0.1` has the agent `runs/quick-1` and the suffix `@epsilon=0.1`."""

    agent: str
    suffix: str

    @classmethod
    def of(cls, text: str) -> "Named":
        """A file of that very name comes first."""
        found = None if os.path.exists(text) else _WITH_OPTIONS.fullmatch(text)
        return cls(text, "") if found is None else cls(found[1], found[2])

    def options(self) -> dict[str, Any]:
        """As the keywords of `load_agent`."""
        options: dict[str, Any] = {}
        for setting in re.split("[@,]", self.suffix)[1:]:
            name, _, value = (part.strip() for part in setting.partition("="))
            if name not in _OPTIONS:
                raise self._refusal(unknown("option", name, _OPTIONS))
            if name in options:
                raise self._refusal(f"It gives {name} twice.")
            try:
                options[name] = _OPTIONS[name](value)
            except ValueError:
                raise self._refusal(f"Give {name} a number, as in @{name}=1.") from None
        return options

    def _refusal(self, cause: str) -> AgentError:
        return AgentError(f"Cannot read the agent {shown(self.agent + self.suffix)}. {cause}")


def is_built_in(text: str) -> bool:
    return text.strip().lower() in AGENT_NAMES


def file_named(spec: object) -> str | None:
    """The agent file or the run folder that a text names, if it names one."""
    if not isinstance(spec, str):
        return None
    agent = Named.of(spec).agent
    return None if is_built_in(agent) or is_import(agent) else agent


def import_named(spec: object) -> str | None:
    """The `module:name` that a text names, if it names one."""
    agent = Named.of(spec).agent if isinstance(spec, str) else spec
    return str(agent) if is_import(agent) else None
