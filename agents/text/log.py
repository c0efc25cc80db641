"""A text agent's answers: those that wait to be taken, and the JSON Lines file that keeps them."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from trefliki.errors import ResultsError
from trefliki.storage.files import read_text, unwritable, write_whole
from trefliki.storage.versioned import check_version, header

VERSION = 1
_HEADER = header("answer", VERSION)
_OPENING = json.dumps(_HEADER).removesuffix("}")  # Of every line.
_SIZE_LIMIT = 2**31 - 2
_WRITING = Lock()  # Several agents may share a file.

Said = str | None  # None stands for a model that gave no text.


class AnswerLog:
    """The answers of one model, each of which is taken once. Without a `path`, none is stored."""

    def __init__(self, name: str, path: Path | None) -> None:
        self.path = path and path.absolute()
        self._name = name
        self._waiting: dict[str, deque[Said]] = defaultdict(deque)  # By prompt.
        self._taken: list[tuple[str, Said]] = []  # Since `settle`.
        if self.path:
            _append(self.path, "")  # So that a place which cannot be written costs no request.
            for entry in _entries(self.path):
                if entry.get("agent") == name:
                    self._waiting[entry["prompt"]].append(entry["answer"])

    def lacking(self, prompts: Sequence[str]) -> list[int]:
        """The places of the prompts for which no answer would be left."""
        wanted: Counter[str] = Counter()
        places = []
        for place, prompt in enumerate(prompts):
            wanted[prompt] += 1
            if wanted[prompt] > len(self._waiting.get(prompt, ())):
                places.append(place)
        return places

    def add(self, prompt: str, answer: Said, move: int | None) -> None:
        entry = _HEADER | {"agent": self._name, "prompt": prompt, "answer": answer, "move": move}
        with _WRITING:
            self._waiting[prompt].append(answer)
            if self.path:
                _append(self.path, json.dumps(entry) + "\n")

    def take(self, prompt: str) -> Said:
        answer = self._waiting[prompt].popleft()
        if not self._waiting[prompt]:
            del self._waiting[prompt]
        self._taken.append((prompt, answer))
        return answer

    def settle(self) -> None:
        """The answers that have been taken are gone for good."""
        self._taken.clear()

    def rewind(self) -> None:
        """Those that have been taken since `settle` wait again."""
        while self._taken:
            prompt, answer = self._taken.pop()
            self._waiting[prompt].appendleft(answer)


def _append(path: Path, text: str) -> None:
    """Whole or not at all, and on a line of its own even after a crash."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b", buffering=0) as file:
            size = file.tell()
            file.seek(max(size - 1, 0))
            if text and file.read(1) not in (b"", b"\n"):
                text = "\n" + text
            try:
                left = text.encode()
                while left:
                    left = left[file.write(left) :]
            except OSError:
                with suppress(OSError):
                    file.truncate(size)
                raise
    except OSError as problem:
        raise unwritable(path, problem) from None


def _entries(path: Path) -> list[dict[str, Any]]:
    text = read_text(path, "log", _SIZE_LIMIT, ResultsError)
    entries = list(_entries_in(text, path))
    with path.open("rb") as file:
        is_wide = b"\0" in file.read(8)
    if is_wide:  # An editor has saved it as UTF-16 or UTF-32, which our lines cannot follow.
        write_whole(path, text)
    return entries


def _entries_in(text: str, path: Path) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        place = f"{path}, line {number}:"
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            if _OPENING.startswith(line[: len(_OPENING)]):  # It is blank, or a crash cut it off.
                continue
            entry = None

        if isinstance(entry, dict) and entry.get("format") == _HEADER["format"]:
            check_version(entry.get("format_version"), VERSION, f"{place} its", ResultsError)
            match entry:
                case {"prompt": str(), "answer": str() | None}:
                    yield entry
                    continue
        raise ResultsError(
            f"{place} this is not a text agent's prompt and answer. If the file is such a log, "
            "delete that line. Otherwise give log= another path."
        )
