"""The Christmas Ludo game Trefliki as a reinforcement learning environment."""

from trefliki.agents import Agent, BatchAgent, export_agent, load_agent, text_agent
from trefliki.engine.playing import EVENTS
from trefliki.envs import advantages, env, parallel_env, raw_env, sb3_vec_env, self_play_env, shaped
from trefliki.errors import IllegalActionError, TreflikiError
from trefliki.game.batch import Batch
from trefliki.game.game import Game, Throw
from trefliki.game.options import Rules
from trefliki.game.positions import Positions
from trefliki.game.records.record import Record
from trefliki.game.state import Move, State
from trefliki.moved import keep_old_names
from trefliki.version import __version__
from trefliki.view.screen import notebook_picture

__all__ = [
    "EVENTS",
    "Agent",
    "Batch",
    "BatchAgent",
    "Game",
    "IllegalActionError",
    "Move",
    "Positions",
    "Record",
    "Rules",
    "State",
    "Throw",
    "TreflikiError",
    "__version__",
    "advantages",
    "env",
    "export_agent",
    "load_agent",
    "parallel_env",
    "raw_env",
    "sb3_vec_env",
    "self_play_env",
    "shaped",
    "text_agent",
]

keep_old_names()
Game._repr_png_ = notebook_picture  # type: ignore[attr-defined]  # The game knows no drawing.
