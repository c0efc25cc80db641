"""The plot of a game's winning chances."""

from collections.abc import Sequence

from trefliki.errors import ArgumentError
from trefliki.game.record import Record
from trefliki.storage.files import PathLike, replacing, user_path
from trefliki.system.extras import require
from trefliki.view.pieces import COLOURS
from trefliki.view.words import titles

_KINDS = ("png", "svg", "pdf")
_DASHES = ("-", "--", "-.", ":")
_MISTAKES_MARKED = 10


def save_chances_plot(
    path: PathLike,
    record: Record,
    chances: Sequence[Sequence[float]],
    mistakes: Sequence[tuple[int, int]],
    judge: str,
) -> None:
    """A line for each player. `mistakes` are a throw's number and a player each, worst first."""
    path = user_path(path)
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _KINDS:
        raise ArgumentError(f"Cannot write a plot as {path}. End its name in .png, .svg or .pdf.")
    require("plot", "A plot")
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    figure = Figure(figsize=(9, 4.5), dpi=120, layout="constrained")
    axes = figure.subplots()
    for player, title in enumerate(titles(record.rules, record.names)):
        corner = record.rules.corners[player]
        line = [moment[player] for moment in chances]
        axes.plot(line, color=COLOURS[corner], linestyle=_DASHES[corner], label=title)
    marked = mistakes[:_MISTAKES_MARKED]
    if marked:
        throws = [throw for throw, _ in marked]
        heights = [chances[throw][player] for throw, player in marked]
        axes.plot(throws, heights, "kx", label="Worst mistakes")

    axes.set(xlabel="Throw", ylim=(-0.02, 1.02), xmargin=0.01)
    axes.set_ylabel(f"Winning chances, by {judge}", parse_math=False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    legend = figure.legend(loc="outside upper center", ncols=3, frameon=False)
    for name in legend.get_texts():
        name.set_parse_math(False)  # A $ in a name is no formula.
    with replacing(path) as scratch:
        figure.savefig(scratch, format=kind)
