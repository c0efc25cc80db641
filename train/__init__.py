"""Training: PPO in a league, value learning by self-play, and sweeps over both."""

from trefliki.train.run import Run, train
from trefliki.train.sweeps.sweep import Sweep, sweep

__all__ = ["Run", "Sweep", "sweep", "train"]
