"""The game itself: rules, one game, many games, and what an agent sees of them."""
