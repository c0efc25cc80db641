"""The Christmas Ludo game Trefliki as a reinforcement learning environment."""

from trefliki.agents import Agent, BatchAgent, export_agent, load_agent
from trefliki.envs import env, parallel_env, raw_env, sb3_vec_env, shaped
from trefliki.errors import IllegalActionError, TreflikiError
from trefliki.game.batch import Batch
from trefliki.game.game import Game, Throw
from trefliki.game.positions import Positions
from trefliki.game.record import Record
from trefliki.game.rules import Rules
from trefliki.version import __version__

__all__ = [
    "Agent",
    "Batch",
    "BatchAgent",
    "Game",
    "IllegalActionError",
    "Positions",
    "Record",
    "Rules",
    "Throw",
    "TreflikiError",
    "__version__",
    "env",
    "export_agent",
    "load_agent",
    "parallel_env",
    "raw_env",
    "sb3_vec_env",
    "shaped",
]
