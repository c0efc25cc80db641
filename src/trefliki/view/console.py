"""Writing to a console that lacks some letters."""

import codecs
import io
from typing import TextIO

_PLAIN_LETTERS = {"ł": "l", "Ł": "L"}
_HANDLER = "trefliki-plain-letters"


def spell_plainly(stream: TextIO) -> None:
    """Let a stream write Mikolaj if it cannot write Mikołaj, and ? for whatever else it lacks."""
    codecs.register_error(_HANDLER, _plain_letters)
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors=_HANDLER)


def _plain_letters(problem: UnicodeError) -> tuple[str, int]:
    if not isinstance(problem, UnicodeEncodeError):
        raise problem
    lacking = problem.object[problem.start : problem.end]
    return "".join(_PLAIN_LETTERS.get(letter, "?") for letter in lacking), problem.end
