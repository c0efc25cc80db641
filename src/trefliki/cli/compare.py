"""`trefliki compare`"""

from functools import partial

from trefliki.cli.options import (
    Adjusted,
    Against,
    AnyAgent,
    EncodingName,
    Games,
    Json,
    LuckJudge,
    OnIllegal,
    Precision,
    Seed,
    StartsName,
    one_or_each,
    show,
    with_rules,
)
from trefliki.game.options import Rules


@with_rules()
def command(
    a: AnyAgent,
    b: AnyAgent,
    rules: Rules,
    against: Against = None,
    games: Games = None,
    precision: Precision = None,
    seed: Seed = 0,
    luck_adjusted: Adjusted = False,
    judge: LuckJudge = None,
    observation: EncodingName = "features",
    starts: StartsName = None,
    on_illegal: OnIllegal = "raise",
    json: Json = False,
) -> None:
    """Measure how much more often A wins than B, on the same deals against the same opponents."""
    from trefliki.arena import compare

    work = partial(
        compare,
        a,
        b,
        one_or_each(against, "heuristic"),
        rules=rules,
        games=games,
        precision=precision,
        seed=seed,
        luck_adjusted=judge or luck_adjusted,
        observation=observation,
        starts=starts,
        on_illegal=on_illegal,
        progress=True,
    )
    show(work, json)
