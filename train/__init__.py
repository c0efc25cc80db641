"""Training: PPO in a league, value learning by self-play, and sweeps over both."""

from trefliki.train.curve import Point
from trefliki.train.run import Run, plot_curves, train
from trefliki.train.sweeps.sweep import Sweep, sweep

__all__ = ["Point", "Run", "Sweep", "plot_curves", "sweep", "train"]
