"""Training: PPO in a league, value learning by self-play, and sweeps over both."""

from trefliki.train.run import Run, train

__all__ = ["Run", "train"]
