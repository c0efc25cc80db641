"""The Christmas Ludo game Trefliki as a reinforcement learning environment."""

from trefliki.agents import (
    Agent,
    BatchAgent,
    export_agent,
    load_agent,
    mixture,
    policy_agent,
    prompt_for,
    read_move,
    text_agent,
    value_agent,
)
from trefliki.envs import advantages, env, parallel_env, raw_env, sb3_vec_env, self_play_env, shaped
from trefliki.errors import IllegalActionError, TreflikiError
from trefliki.game.batch import Batch
from trefliki.game.game import Game
from trefliki.game.history import Throw
from trefliki.game.positions import Positions
from trefliki.game.record import Record
from trefliki.game.state import Move, State
from trefliki.rules.actions import EVENTS
from trefliki.rules.options import Rules
from trefliki.storage.pickles import pickle_as_members_of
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
    "mixture",
    "parallel_env",
    "policy_agent",
    "prompt_for",
    "raw_env",
    "read_move",
    "sb3_vec_env",
    "self_play_env",
    "shaped",
    "text_agent",
    "value_agent",
]

pickle_as_members_of(__name__, ["Game", "Move", "Positions", "Record", "Rules", "State", "Throw"])
Game._repr_png_ = notebook_picture  # type: ignore[attr-defined]  # The game knows no drawing.
