"""`trefliki compare`"""

from functools import partial

from trefliki.cli.options import (
    Against,
    AnyAgent,
    Json,
    Keywords,
    one_or_each,
    show,
    with_match_options,
    with_rules,
)
from trefliki.rules.options import Rules


@with_rules()
@with_match_options()
def command(
    a: AnyAgent,
    b: AnyAgent,
    rules: Rules,
    match: Keywords,
    against: Against = None,
    json: Json = False,
) -> None:
    """Measure how much more often A wins than B, on the same deals against the same opponents."""
    from trefliki.arena import compare

    opponents = one_or_each(against, "heuristic")
    show(partial(compare, a, b, opponents, rules=rules, progress=True, **match), json)
