"""One error for each kind of mistake. The command line reports all of them without a traceback."""

__all__ = [
    "AgentError",
    "AgentFileError",
    "ArgumentError",
    "ClusterError",
    "ConfigError",
    "FolderError",
    "IllegalActionError",
    "MaskedActionWarning",
    "MissingExtraError",
    "OtherRulesWarning",
    "PositionError",
    "RecordError",
    "ResetNeededError",
    "ResultsError",
    "RulesError",
    "TreflikiError",
]


class TreflikiError(Exception):
    """The root of every error that trefliki raises on purpose."""


class ArgumentError(TreflikiError, ValueError):
    """An argument is of the wrong kind or out of range."""


class RulesError(ArgumentError):
    """A rule option is unknown or has an impossible value."""


class PositionError(ArgumentError):
    """A position cannot arise under the rules."""


class IllegalActionError(ArgumentError):
    """An action is not legal in the position. The game is unchanged."""


class AgentError(TreflikiError, ValueError):
    """An agent cannot be loaded or seated, or failed while it played."""


class AgentFileError(AgentError):
    """An agent file is missing, damaged, foreign or of an unknown version."""


class ConfigError(TreflikiError, ValueError):
    """A training config cannot be read or holds a wrong key or value."""


class RecordError(TreflikiError, ValueError):
    """A game record cannot be read or does not describe a legal game."""


class FolderError(TreflikiError):
    """An output folder is in use, holds other work, or cannot be written."""


class ResetNeededError(TreflikiError, RuntimeError):
    """An environment was used before `reset`, or after its episode ended."""


class MissingExtraError(TreflikiError, ImportError):
    """An optional dependency is not installed."""


class ClusterError(TreflikiError):
    """A Dask cluster cannot be reached, or cannot do the work."""


class ResultsError(TreflikiError, ValueError):
    """A file of results is missing, damaged, foreign or of an unknown version."""


class MaskedActionWarning(UserWarning):
    """A player chose a masked action, and forfeited."""


class OtherRulesWarning(UserWarning):
    """An agent plays under rules that it was not trained for."""
