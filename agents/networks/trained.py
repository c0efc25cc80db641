"""What all agents from a file have in common."""

import warnings

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.errors import AgentFileError, OtherRulesWarning
from trefliki.inputs.messages import shown
from trefliki.rules.options import Rules, changed_options, describe


class TrainedAgent(SeatedAgent):
    knows_its_seat = False

    def __init__(self, file: AgentFile, name: str, encodings: tuple[str, ...]) -> None:
        if file.encoding not in encodings:
            raise AgentFileError(
                f"it was trained for the encoding {shown(file.encoding)}, and this release plays "
                f"a {file.kind!r} network on {' or '.join(map(repr, encodings))}"
            )
        self.file = file
        self.name = name
        self._known_rules = {file.rules}

    def sha256(self) -> str | None:
        return self.file.sha256

    def was_trained_for(self, rules: Rules) -> bool:
        return self.file.rules in (None, rules)

    def prepare(self, rules: Rules) -> None:
        if self.file.rules and rules not in self._known_rules:
            self._known_rules.add(rules)
            warnings.warn(
                f"Agent {self.name!r} was trained for {describe(self.file.rules)}, and now plays "
                f"with {_in_contrast(rules, self.file.rules)}. It may be weaker there. To play the "
                "game that it learnt, give the same rule options as in its training.",
                OtherRulesWarning,
                stacklevel=2,
            )


def _in_contrast(rules: Rules, trained: Rules) -> str:
    """As `describe`, with those defaults too that differ from the training's options."""
    defaults = [name for name in changed_options(trained) if name not in changed_options(rules)]
    return ", ".join([describe(rules), *(f"{name}={getattr(rules, name)}" for name in defaults)])
