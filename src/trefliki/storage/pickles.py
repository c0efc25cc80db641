"""What a pickle promises. That of a value is for good, and any other is for this release alone."""

import sys
from collections.abc import Iterable
from typing import Any

from trefliki.errors import TreflikiError
from trefliki.version import __version__


def pickle_as_members_of(package: str, names: Iterable[str]) -> None:
    """Let pickles name some of a package's members by that address, which no release moves."""
    for name in names:
        getattr(sys.modules[package], name).__module__ = package


class OfThisRelease:
    """For environments, batches and agents, whose pickles are copies for another process."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_release": __version__}

    def __setstate__(self, state: Any) -> None:
        if not isinstance(state, dict) or state.get("_release") != __version__:
            raise other_release()
        vars(self).update(state)


def other_release() -> TreflikiError:
    return TreflikiError(
        "This pickle holds an environment, a batch or an agent of another release than trefliki "
        f"{__version__}. Make it anew from its arguments or its agent file. To keep the games in "
        "it, open it with its own release, and pickle env.unwrapped.game or batch.positions."
    )
