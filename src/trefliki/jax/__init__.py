"""The game in JAX, with the interface of Pgx. It needs the `jax` extra."""

from trefliki.system.extras import require

require("jax", "trefliki.jax")

from trefliki.jax.env import Env  # noqa: E402
from trefliki.jax.networks import policy  # noqa: E402
from trefliki.jax.state import State  # noqa: E402

__all__ = ["Env", "State", "policy"]
