"""A text agent's log: JSON Lines with every prompt, answer and move, from which a rerun answers."""

import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

from trefliki.agents.adapters import function_name
from trefliki.errors import ResultsError
from trefliki.inputs.identity import fingerprint, has_changed, label, member_fingerprints
from trefliki.storage.files import read_text, unwritable, write_whole
from trefliki.storage.versioned import check_version, header

VERSION = 1
_HEADER = header("answer", VERSION)
_SIZE_LIMIT = 2**31 - 2
_WHOLE = ""


@dataclass(frozen=True)
class Author:
    """A model, as a log knows it again.

    Attributes:
        name: What results call it.
        label: What messages call it, with its settings. It is never stored.
        fingerprints: Of the whole, and of each member by its name. They are digests, so an API key
            among the members cannot be read from them.
    """

    name: str
    label: str
    fingerprints: Mapping[str, str]

    @classmethod
    def of(cls, model: Any) -> "Author":
        fingerprints = {_WHOLE: fingerprint(model), **member_fingerprints(model)}
        return cls(function_name(model), label(model, short=True), fingerprints)

    def difference_from(self, entry: Mapping[str, Any]) -> str | None:
        """What may set the author of a logged answer apart from this one, if anything does."""
        if entry.get("agent") != self.name:
            return "has another name"

        then = entry.get("fingerprints", {})
        changes = {
            name: has_changed(then.get(name), now) for name, now in self.fingerprints.items()
        }
        if members := [name for name in changes if changes[name] and name != _WHOLE]:
            return f"differs in {', '.join(members)}"
        if changes[_WHOLE]:
            return "has other code or values"
        return "may have changed in ways that cannot be seen" if changes[_WHOLE] is None else None


class AnswerLog:
    """The file is read once, and each new answer is added to it as it arrives.

    Attributes:
        path: The file.
        answers: By their prompts. None stands for a model that gave no text.
    """

    def __init__(self, path: Path, author: Author) -> None:
        self.answers: dict[str, str | None] = {}
        self.path = path.absolute()
        self._author = author
        self._writing = Lock()

        self._append("")  # So that a place which cannot be written costs no request.
        entries = self._read()
        for entry in entries:
            self.answers.setdefault(entry["prompt"], entry["answer"])
        self._notice_other_authors(entries)

    def add(self, prompt: str, answer: str | None, move: int | None) -> None:
        entry = _HEADER | {
            "agent": self._author.name,
            "prompt": prompt,
            "answer": answer,
            "move": move,
            "fingerprints": self._author.fingerprints,
        }
        with self._writing:
            self._append(json.dumps(entry) + "\n")
            self.answers[prompt] = answer

    def __reduce__(self) -> tuple[Any, ...]:
        return AnswerLog, (self.path, self._author)  # Another process reads the file for itself.

    def _notice_other_authors(self, entries: list[dict[str, Any]]) -> None:
        """Nothing is refused: a client that was mended after a failure differs too, and goes on."""
        authors = {(str(one.get("agent")), self._author.difference_from(one)) for one in entries}
        for name, difference in sorted(author for author in authors if author[1]):
            warnings.warn(
                f"{self.path} holds answers of {name!r}, which now count as those of "
                f"{self._author.label!r}, though it {difference}. If that is another model, its "
                "results will be wrong: give it a log of its own.",
                stacklevel=5,
            )

    def _append(self, text: str) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.write(text.encode())
        except OSError as problem:
            raise unwritable(self.path, problem) from None

    def _read(self) -> list[dict[str, Any]]:
        size = self.path.stat().st_size
        text = read_text(self.path, "log", _SIZE_LIMIT, ResultsError)
        lines = text.split("\n")
        if _is_cut_off(lines[-1], follows_others=any(map(str.strip, lines[:-1]))):
            lines.pop()
        entries = [
            self._entry(line, number) for number, line in enumerate(lines, 1) if line.strip()
        ]

        # New lines can follow only whole ones in UTF-8. A crash or an editor may have left others.
        # A file that has grown meanwhile is being written by another process, and is left alone.
        whole = "".join(f"{line}\n" for line in lines if line.strip()).encode()
        if self.path.stat().st_size == size and self.path.read_bytes() != whole:
            write_whole(self.path, whole)
        return entries

    def _entry(self, line: str, number: int) -> dict[str, Any]:
        place = f"{self.path}, line {number}:"
        entry = _parsed(line)
        if isinstance(entry, dict) and entry.get("format") == _HEADER["format"]:
            check_version(entry.get("format_version"), VERSION, f"{place} its", ResultsError)
            match entry:
                case {"prompt": str(), "answer": str() | None} if _has_sound_fingerprints(entry):
                    return entry
        raise ResultsError(
            f"{place} this is not a text agent's prompt and answer. If the file is such a log, "
            "delete that line. Otherwise give log= another path."
        )


def _has_sound_fingerprints(entry: Mapping[str, Any]) -> bool:
    """A line may also have none."""
    found = entry.get("fingerprints", {})
    return isinstance(found, dict) and all(isinstance(one, str) for one in found.values())


def _is_cut_off(last_line: str, follows_others: bool) -> bool:
    """A file's only line must begin as ours do, or it is somebody else's file."""
    opening = json.dumps(_HEADER).removesuffix("}")
    is_ours = follows_others or opening.startswith(last_line[: len(opening)])
    return is_ours and _parsed(last_line) is None


def _parsed(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
