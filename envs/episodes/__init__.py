"""The games behind every form of the environment: rewards, endings, and who plays by themselves."""

from trefliki.envs.episodes.every_seat import NO_GAMES, Episodes, Outcome
from trefliki.envs.episodes.opponents import FixedSeatEpisodes, LearnerEpisodes, player_name

__all__ = ["NO_GAMES", "Episodes", "FixedSeatEpisodes", "LearnerEpisodes", "Outcome", "player_name"]
