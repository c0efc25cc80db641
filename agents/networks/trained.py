"""What all agents from a file have in common."""

import warnings

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.errors import AgentFileError, OtherRulesWarning
from trefliki.game.options import Rules, describe
from trefliki.support.messages import shown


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

    def fingerprint(self) -> str | None:
        return self.file.sha256

    def was_trained_for(self, rules: Rules) -> bool:
        return self.file.rules in (None, rules)

    def prepare(self, rules: Rules) -> None:
        if self.file.rules and rules not in self._known_rules:
            self._known_rules.add(rules)
            warnings.warn(
                f"Agent {self.name!r} was trained for {describe(self.file.rules)}, and now plays "
                f"with {describe(rules)}. It may be weaker there.",
                OtherRulesWarning,
                stacklevel=2,
            )
