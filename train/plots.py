"""Learning curves with their intervals."""

import gc
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from trefliki.storage.files import replacing
from trefliki.storage.folders import unless_open
from trefliki.support.extras import require
from trefliki.support.messages import printable
from trefliki.train.across_seeds import mean_curve
from trefliki.train.curve import Point

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_curves(
    curves: Mapping[str, Sequence[Sequence[Point]]],
    fair_shares: set[float],
    axes: Any = None,
    x: str = "steps",
) -> "Figure":
    """A line for each label: one curve with its own intervals, or the mean of several."""
    require("plot", "A plot")
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, PercentFormatter

    axes = Figure(figsize=(6.4, 4), layout="constrained").subplots() if axes is None else axes
    lines = []
    for group in curves.values():
        places, rates, lows, highs = mean_curve(group, x)
        lines += axes.plot(places, rates, marker="." if len(places) < 40 else "")
        axes.fill_between(places, lows, highs, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
    labels = [_plain(label) for label in curves]
    for share in sorted(fair_shares):
        lines.append(axes.axhline(share, color="grey", linestyle=":"))
        labels.append(f"fair share of {1 / share:.0f}")
    for line, label in zip(lines, labels, strict=True):
        line.set_label(label)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel=x.capitalize(), ylabel="Win rate, with 95% interval")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    # Older Matplotlib drops an entry whose label begins with an underscore.
    legend = axes.legend(lines, ["-"] * len(lines), loc="lower right", frameon=False)
    for text, label in zip(legend.texts, labels, strict=True):
        text.set_text(label)
    return cast("Figure", axes.figure)


def save_curves(
    path: Path, curves: Mapping[str, Sequence[Sequence[Point]]], title: str, fair_shares: set[float]
) -> None:
    figure = draw_curves(curves, fair_shares)
    figure.axes[0].set_title(_plain(title))
    with unless_open(), replacing(path) as scratch:
        figure.savefig(scratch, format="png", dpi=120)
    # A figure is full of cycles, and a run that draws one at each checkpoint would pile them up.
    gc.collect()


def _plain(text: str) -> str:
    """Matplotlib would read text between dollar signs as a formula."""
    return printable(str(text), 100).replace("$", r"\$")
