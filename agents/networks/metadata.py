"""What an agent file says about itself. Loading this imports pydantic."""

import json
from typing import Any

from pydantic import BaseModel, ValidationError

from trefliki.errors import AgentFileError
from trefliki.inputs.messages import shown
from trefliki.rules.observation import VERSION
from trefliki.rules.options import Rules
from trefliki.storage.versioned import check_version

FORMAT_VERSION = 1


class Metadata(BaseModel):
    format_version: int = FORMAT_VERSION
    kind: str
    encoding: str
    encoding_version: str = VERSION
    rules: Rules | None
    settings: dict[str, Any]
    training: dict[str, Any]

    @classmethod
    def parsed(cls, text: str) -> "Metadata":
        try:
            document = dict(json.loads(text))
        except (ValueError, TypeError, RecursionError):
            raise AgentFileError("its metadata is damaged") from None
        check_version(document.get("format_version"), FORMAT_VERSION, "its", AgentFileError)
        if document.get("encoding_version") != VERSION:
            found = shown(document.get("encoding_version"))
            raise AgentFileError(
                f"its encoding_version is {found}, and this release has {VERSION!r}"
            )
        try:
            return cls.model_validate(document)
        except ValidationError as problem:
            first = problem.errors()[0]
            raise AgentFileError(f"its {first['loc'][0]!r} is wrong ({first['msg']})") from None
