"""Knowing our own files as ours, for the message when one is given in the place of another."""

import re

_LOOKED_AT = 4096  # Bytes. Each kind shows itself at the start of its file.
_FORMAT = re.compile(rb'"format": ?"trefliki ([a-z ]+)"')
# The files without such a key, by something that only they hold.
_SIGNS = {b"about.npy": "decisions", b'"trefliki":"{': "agent", b'"state":"{': "checkpoint"}
_READERS = {
    "agent": "trefliki.load_agent(path)",
    "answer": "trefliki.text_agent(model, log=path, name=...)",
    "checkpoint": "trefliki.train.Run.load(folder), given its folder",
    "comparison": "trefliki.arena.Comparison.load(path)",
    "decisions": "trefliki.arena.Decisions.load(path)",
    "evaluation": "trefliki.arena.Evaluation.load(path)",
    "exam": "trefliki.arena.Exam.load(path)",
    "record": "trefliki.Record.load(path), or `trefliki replay`",
    "report": "trefliki.train.Run.load(folder), given its folder",
    "sweep": "trefliki.train.Sweep.load(path)",
    "tournament": "trefliki.arena.Standings.load(path)",
}


def kind_of(content: bytes) -> str | None:
    """Which of our files this is, if it is one."""
    start = content[:_LOOKED_AT]
    if found := _FORMAT.search(start):
        return found[1].decode()
    return next((kind for sign, kind in _SIGNS.items() if sign in start), None)


def not_a(wanted: str, source: object, content: bytes) -> str:
    """The message for a file that is of another kind than the one that was asked for."""
    refusal = f"Cannot read {source} as a trefliki {wanted} file"
    found = kind_of(content)
    if found in (None, wanted):
        return f"{refusal}: it holds something else. Check the path."
    reader = _READERS.get(str(found), "any JSON reader")
    return f"{refusal}: it is a trefliki {found} file. Open it with {reader}."
