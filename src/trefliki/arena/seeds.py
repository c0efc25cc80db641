"""From a match's seed to the key of its dice, and back.

Each match of a tournament has a key that no ordinary seed leads to. Stored results promise a seed
with which `evaluate` plays the match again, so a range of seeds beyond 64 bits stands for the keys.
"""

from trefliki.rules.dice import seed_key

_SEEDS_OF_KEYS = range(10**20, 10**20 + 2**63)


def match_key(seed: int) -> int:
    return seed - _SEEDS_OF_KEYS.start if seed in _SEEDS_OF_KEYS else seed_key(seed, "match")


def tournament_match_seed(seed: int, match: str) -> int:
    return _SEEDS_OF_KEYS.start + seed_key(seed, f"match {match}")
