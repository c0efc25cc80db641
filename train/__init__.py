"""Training: PPO in a league, value learning by self-play, and sweeps over both.

To follow a run, start at `launch.train`. It reads a config (`config_file`), checks the run's
folder (`folder`, `marks`), and drives a learner (`ppo/` or `td/`) through `loop`, which
measures it (`selection`) and saves it (`checkpoint`). The run ends with its `report`, and `run`
reads the folder back. `sweeps/` does all this for many configs.
"""

from trefliki.storage.pickles import pickle_as_members_of
from trefliki.train.curve import Point
from trefliki.train.launch import train
from trefliki.train.plots import plot_curves
from trefliki.train.run import Run
from trefliki.train.sweeps.results import Setting, Sweep
from trefliki.train.sweeps.sweep import sweep

__all__ = ["Point", "Run", "Setting", "Sweep", "plot_curves", "sweep", "train"]

pickle_as_members_of(__name__, __all__)
