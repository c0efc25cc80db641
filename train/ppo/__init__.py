"""PPO in a league."""
