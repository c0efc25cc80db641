"""Reading the move in a language model's answer. Whatever is in doubt is no move.

Reasoning is dropped. A marked answer decides. Without one, the text must say plainly what it plays.
"""

import json
import re
from collections.abc import Set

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
# Special tokens, emphasis, mathematics, ticks, and characters of no width.
_DECORATION = re.compile(
    rf"{_SPECIAL_TOKEN}|</?(?:b|i|em|strong)>|[*_`$]|\\[()\[\]]|[\u2705\u2714\ufe0f\u200b\ufeff]"
)
_QUOTED_ANSWER = re.compile(r'^"(answer: \d)"\.?$', re.MULTILINE)  # As the prompt shows it.
_ANSWER_HEADING = re.compile(r"^#+ (?:final )?answer$", re.MULTILINE)
_LATEX_STYLE = re.compile(r"\\(?:text\w*|math\w+|bf|displaystyle|(?![a-z]))|[{}]")

_SO = r"(?:so|therefore|thus),?"
# Of JSON keys and of tags.
_ANSWER_NAMES = ("answer", "finalanswer", "move", "bestmove", "finalmove", "action", "choice")
_BOX_OR_TAG = re.compile(
    r"\\boxed\{((?:\\\w+\{[^{}]*\}|[^{}]){0,60})\}"
    rf"|<({'|'.join(_ANSWER_NAMES)})>([^<]*)</\2>"
)
_ANSWER_LINE = re.compile(
    rf"(?:^[#> -]*|[.!?,;:-] )(?:{_SO} )?(?:my )?(?:final )?answer ?[:=\uff1a]\s?(.*)", re.MULTILINE
)

_SPELT = {"zero": "0", "one": "1", "two": "2", "three": "3"}
_SPELT_MOVE = re.compile(
    rf"\b(move|action|option|answer:) ({'|'.join(_SPELT)})\b(?=[.,!]|$| is\b)", re.MULTILINE
)
_MOVE = r"(?:(?:move|action|option|number):? ?#?){0,2}(\d)(?![\w%]|[.,]\d)"
_OPENING_MOVE = re.compile(
    rf"[\"'(\[#]?{_MOVE}(?=$|[\"')\].,:;!\u3002]| [-\u2013\u2014(]| because)"
)
# Anything that might name a move.
_MENTION = re.compile(rf"(?<!square )\b([0-3]|(?<=move )(?:{'|'.join(_SPELT)}))(?![\w%])")

# The ways to say what one plays. Each is a line of its own, or opens a sentence or its conclusion.
_ALONE = re.compile(rf"(?:[#>]+ )?[\"'(\[]?{_MOVE}[\"')\]]?[.!]?")
_AS_LISTED = re.compile(rf"{_MOVE}[:.)] from [\w ,]+\.?")
_I_PLAY = (
    r"i(?:'ll|'d| will| would)? (?:choose|pick|select|play|go with|recommend)"
    r"|(?:my|the) (?:(?:best|final) (?:move|choice)|(?:final )?answer|choice) is:?|my move is:?"
)
_CHOICE = re.compile(
    rf"(?:^|[.!] |, but |, (?={_SO} ))"
    rf"(?:(?:{_SO} )?(?:(?:{_I_PLAY}) {_MOVE}|(?=move){_MOVE} is (?:the )?best(?: move| choice)?)"
    rf"|{_SO} (?=move \d\.?$){_MOVE})"
    r"(?=$|[.,:!]| (?:because|since|instead|here)\b| \()",
    re.MULTILINE,
)
_REFUSAL = re.compile(rf"i (?:would|will) not (?:choose|pick|play) {_MOVE}")
_SECOND_THOUGHT = re.compile(
    r"\?|n't\b|\b(?:or|but|if|unless|no|not|wait|hmm+|actually|however|though|although|instead"
    r"|rather|better|maybe|perhaps|alternatively|second|again|let me|sorry)\b"
)
# After a marked answer, milder words such as "but" only explain it.
_RETRACTION = re.compile(
    r"\b(?:(?<![a-z] )wait|but wait|actually|sorry|oops|correction|second thoughts?"
    r"|take (?:that|it) back|changed? my (?:mind|answer)|(?:that|i)(?: was| is|'s) wrong)\b"
)


def move_in(answer: str) -> int | None:
    """The number of the move that an answer settles on, or None."""
    said = _without_reasoning(answer.lower())
    if said is None:
        return None

    text = _tidied(said)
    marked = _marked_answers(text)
    if not marked:
        return _said_plainly(text)
    move = _only({_move_marked(content) for content in marked})
    return None if _is_taken_back(move, _after_the_marks(text)) else move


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


def _tidied(text: str) -> str:
    """Without decoration and blank lines, with single spaces, and with "move two" as "move 2"."""
    text = _DECORATION.sub("", text.replace("```json", "")).replace("\u2019", "'")
    lines = (" ".join(line.split()) for line in text.splitlines())
    text = "\n".join(line for line in lines if line)
    text = _QUOTED_ANSWER.sub(r"\1", _ANSWER_HEADING.sub("answer:", text))
    return _SPELT_MOVE.sub(lambda spelt: f"{spelt[1]} {_SPELT[spelt[2]]}", text)


def _marked_answers(text: str) -> list[str]:
    """What stands in each mark. The last line that the prompt asks for overrules the others."""
    from_json, text = _split_off_json(text)
    enclosed = [_enclosed(found) for found in _BOX_OR_TAG.finditer(text)]
    text = _BOX_OR_TAG.sub(_enclosed, text)

    last_lines = [_ANSWER_LINE.match(line) for line in text.split("\n")[-2:]]
    if last_lines[-1] and not (len(last_lines) == 2 and last_lines[0]):  # Not the end of a list.
        return [last_lines[-1][1]]
    return from_json + list(filter(None, enclosed)) + _ANSWER_LINE.findall(text)


def _split_off_json(text: str) -> tuple[list[str], str]:
    """The answers at the top of a JSON object, and the text around that."""
    start = text.find("{")
    stop = text.rfind("}") + 1
    try:
        pairs = json.loads(text[start:stop], object_pairs_hook=list, strict=False)
    except (ValueError, RecursionError):
        return [], text
    answers = [str(int_if_whole(value)) for key, value in pairs if key in _ANSWER_NAMES]
    return (answers, text[:start] + text[stop:]) if answers else ([], text)


def _enclosed(found: re.Match[str]) -> str:
    """What a box or a tag holds, without LaTeX's styles."""
    return _LATEX_STYLE.sub("", found[1] or found[3] or "").strip()


def _move_marked(content: str) -> int | None:
    """The move with which a marked answer opens. A remark may follow, if it names no other."""
    opening = _OPENING_MOVE.match(content)
    if opening is None:
        return _said_plainly(content)
    remark = content[opening.end() :]
    return None if "?" in remark else _only({int(opening[1])} | _mentioned(remark))


def _after_the_marks(text: str) -> str:
    marks = [*_BOX_OR_TAG.finditer(text), *_ANSWER_LINE.finditer(text)]
    end_of_json = text.rfind("}") + 1
    return text[max([end_of_json, *(mark.end() for mark in marks)]) :]


def _is_taken_back(move: int | None, afterwards: str) -> bool:
    """Whether the text after a marked answer turns to another move."""
    if _RETRACTION.search(afterwards) and _mentioned(afterwards) - {move}:
        return True
    return any(_chosen(choice) != move for choice in _CHOICE.finditer(afterwards))


def _chosen(choice: re.Match[str]) -> int:
    return int(choice[1] or choice[2] or choice[3])


def _said_plainly(text: str) -> int | None:
    if "{" in text or "<" in text:  # JSON without an answer, or tags whose meaning we do not know.
        return None
    if listed := _AS_LISTED.fullmatch(text):
        return int(listed[1])

    first_line, _, rest = text.partition("\n")
    if alone := _ALONE.fullmatch(first_line):
        return _if_upheld(int(alone[1]), rest)

    choice = _CHOICE.search(text)
    if choice is None:
        return None
    return _if_upheld(_chosen(choice), text[choice.end() :].removeprefix(" instead."))


def _if_upheld(move: int, afterwards: str) -> int | None:
    """The move, unless what follows the choice is cut off, names another or might take it back."""
    if afterwards and not afterwards.endswith((".", "!", ")")):
        return None
    afterwards = _REFUSAL.sub(lambda one: one[0] if int(one[1]) == move else "", afterwards)
    if _SECOND_THOUGHT.search(afterwards):
        return None
    return _only({move} | _mentioned(afterwards))


def _mentioned(text: str) -> set[int]:
    return {int(_SPELT.get(one, one)) for one in _MENTION.findall(text)}


def _only(moves: Set[int | None]) -> int | None:
    return next(iter(moves)) if len(moves) == 1 else None
