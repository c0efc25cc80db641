"""A text agent's log: JSON Lines with every prompt, answer and move, from which a rerun answers."""

import json
import warnings
from pathlib import Path
from threading import Lock
from typing import Any

from trefliki.errors import ResultsError
from trefliki.storage.files import read_text, unwritable, write_whole
from trefliki.storage.versioned import check_version, header

VERSION = 1
_HEADER = header("answer", VERSION)
_SIZE_LIMIT = 2**31 - 2


class AnswerLog:
    """The file is read once, and each new answer is added to it as it arrives.

    Attributes:
        answers: By their prompts. None stands for a model that gave no text.
    """

    def __init__(self, path: Path, agent: str) -> None:
        self.answers: dict[str, str | None] = {}
        self._path = path.absolute()
        self._agent = agent
        self._writing = Lock()

        self._append("")  # So that a place which cannot be written costs no request.
        entries = self._read()
        for entry in entries:
            self.answers.setdefault(entry["prompt"], entry["answer"])
        if others := {str(entry.get("agent")) for entry in entries} - {agent}:
            warnings.warn(
                f"{path} holds answers of {min(others)!r}, which now count as those of {agent!r}. "
                "If that is another model, give it a log of its own.",
                stacklevel=4,
            )

    def add(self, prompt: str, answer: str | None, move: int | None) -> None:
        entry = _HEADER | {"agent": self._agent, "prompt": prompt, "answer": answer, "move": move}
        with self._writing:
            self._append(json.dumps(entry) + "\n")
            self.answers[prompt] = answer

    def __reduce__(self) -> tuple[Any, ...]:
        return AnswerLog, (self._path, self._agent)  # Another process reads the file for itself.

    def _append(self, text: str) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(text.encode())
        except OSError as problem:
            raise unwritable(self._path, problem) from None

    def _read(self) -> list[dict[str, Any]]:
        size = self._path.stat().st_size
        text = read_text(self._path, "log", _SIZE_LIMIT, ResultsError)
        lines = text.split("\n")
        if _is_cut_off(lines[-1], follows_others=any(map(str.strip, lines[:-1]))):
            lines.pop()
        entries = [
            self._entry(line, number) for number, line in enumerate(lines, 1) if line.strip()
        ]

        # New lines can follow only whole ones in UTF-8. A crash or an editor may have left others.
        # A file that has grown meanwhile is being written by another process, and is left alone.
        whole = "".join(f"{line}\n" for line in lines if line.strip()).encode()
        if self._path.stat().st_size == size and self._path.read_bytes() != whole:
            write_whole(self._path, whole)
        return entries

    def _entry(self, line: str, number: int) -> dict[str, Any]:
        place = f"{self._path}, line {number}:"
        entry = _parsed(line)
        if isinstance(entry, dict) and entry.get("format") == _HEADER["format"]:
            check_version(entry.get("format_version"), VERSION, f"{place} its", ResultsError)
            match entry:
                case {"prompt": str(), "answer": str() | None}:
                    return entry
        raise ResultsError(
            f"{place} this is not a text agent's prompt and answer. If the file is such a log, "
            "delete that line. Otherwise give log= another path."
        )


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
