"""Learning curves with their intervals."""

import gc
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from trefliki.storage.files import replacing

# The points of one line, each with its steps, win_rate, low and high.
Curve = Sequence[Mapping[str, float]]


def plot_curves(
    path: Path, curves: Mapping[str, Curve], title: str, fair_shares: set[float]
) -> None:
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for label, curve in curves.items():
        steps, rates, lows, highs = (
            [point[name] for point in curve] for name in ("steps", "win_rate", "low", "high")
        )
        (line,) = axes.plot(steps, rates, marker=".", label=_plain(label))
        axes.fill_between(steps, lows, highs, color=line.get_color(), alpha=0.2, linewidth=0)
    for share in fair_shares:
        axes.axhline(share, color="grey", linestyle=":", label=f"fair share of {1 / share:.0f}")
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="steps", ylabel="win rate", title=_plain(title))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    with replacing(path) as scratch:
        figure.savefig(scratch, format="png", dpi=120)
    # A figure is full of cycles, and a run that draws one at each checkpoint would pile them up.
    gc.collect()


def _plain(text: str) -> str:
    """Matplotlib would read text between dollar signs as a formula."""
    return text.replace("$", r"\$")
