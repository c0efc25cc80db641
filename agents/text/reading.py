"""Reading the move with which a language model's answer ends. No sentence is read."""

import json
import re

from trefliki.inputs.checks import int_if_whole

_REASONING = (
    r"(?:\w+:)?(?:think|thinking|thoughts?|reason|reasoning|reflection|analysis|scratchpad"
    r"|inner_monologue)"
)
_OPENINGS = (
    rf"[<\[◁]{_REASONING}[>\]▷]",
    rf"<{_REASONING} [^<>]{{0,80}}>",
    rf"<\|(?:begin_of_|start_)?{_REASONING}\|>",
    r"<\|channel\|?>(?:analysis|commentary|thought)",
)
_CLOSINGS = (
    rf"[<\[◁]/{_REASONING} ?[>\]▷]",
    rf"<\|(?:end_of_|end_|/){_REASONING}\|>",
    r"<\|channel\|>final|assistantfinal|<channel\|>",
    r"\.\.\.done thinking\.",
)
_REASONING_MARK = re.compile(f"(?P<opens>{'|'.join(_OPENINGS)})|{'|'.join(_CLOSINGS)}")
_SPECIAL_TOKEN = (
    r"<[|\uff5c][\w\u2581]{1,30}[|\uff5c]>|</s>|<(?:eos|pad|end_of_turn|end_of_utterance|turn\|)>"
)
# Special tokens, emphasis, mathematics, code fences, and characters of no width.
_DECORATION = re.compile(
    rf"{_SPECIAL_TOKEN}|</?(?:b|i|em|strong)>|```json|[*_`$]|\\[()\[\]]|[\u200b\ufeff]"
)
_LATEX_EMPHASIS = re.compile(r"\\(?:text|math)\w*\{([^{}]*)\}")

_ENDINGS = (
    re.compile(r"(?:\A|\n)[#> \t]*answer[ \t]*:[ \t]*([0-9])\.?\Z"),
    re.compile(r"\\boxed\{\s*([0-9])\s*\}\s*\.?\Z"),
    re.compile(r"<answer>\s*([0-9])\s*</answer>\.?\Z"),
    re.compile(r"\A(?:move\s+)?([0-9])\.?\Z"),
)
_JSON_KEYS = ("move", "answer", "action", "choice")


def move_named(answer: str) -> int | None:
    """The number of the move, or None."""
    said = _without_reasoning(answer.lower())
    if said is None:
        return None

    lines = _DECORATION.sub("", _LATEX_EMPHASIS.sub(r"\1", said)).splitlines()
    text = "\n".join(" ".join(line.split()) for line in lines).strip()
    for ending in _ENDINGS:
        if found := ending.search(text):
            return int(found[1])
    return _move_in_json(text)


def _without_reasoning(text: str) -> str | None:
    """None if the reasoning was cut off."""
    kept = []
    start = 0
    depth = 0
    for mark in _REASONING_MARK.finditer(text):
        if mark["opens"] and not depth:
            kept.append(text[start : mark.start()])
        elif not depth:  # Some chat templates open the reasoning in the prompt.
            kept.clear()

        if "channel" in mark[0]:  # Channels follow one another, where tags nest.
            depth = 1 if mark["opens"] else 0
        else:
            depth = depth + 1 if mark["opens"] else max(depth - 1, 0)
        start = mark.end()
    return None if depth else "\n".join([*kept, text[start:]])


def _move_in_json(text: str) -> int | None:
    """Of a text that is one JSON object. Keys that name different moves name none."""
    if not text.startswith("{"):
        return None
    try:
        pairs = json.loads(text, object_pairs_hook=list, strict=False)
    except (ValueError, RecursionError):
        return None
    moves = {str(int_if_whole(value)).strip() for key, value in pairs if key in _JSON_KEYS}
    move = moves.pop() if len(moves) == 1 else ""
    return int(move) if re.fullmatch("[0-9]", move) else None
