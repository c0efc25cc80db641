"""The game on paper: the board, the options, the dice, the moves, and what a player sees."""
