"""Where each value lies in the two encodings. docs/environments.md says what they all mean.

This is their version v0. Changing a value makes it v1.
"""

from trefliki.rules.board import ACTIONS, CORNERS, PATH_SQUARES, SIX

VERSION = "v0"

# `board`: each side's yard and squares, then who must move, and the die.
SIDE_SIZE = 1 + PATH_SQUARES
MOVER_AT = CORNERS * SIDE_SIZE
DIE_AT = MOVER_AT + CORNERS
BOARD_SIZE = DIE_AT + SIX

# `features`: the board, then a block for each action.
BLOCK_SIZE = 32
FEATURES_SIZE = BOARD_SIZE + ACTIONS * BLOCK_SIZE

# Inside a block.
IS_LEGAL = 0
ENTERS = 1
REACHES_HOME = 2
HOME_SQUARE = 3
SOURCE = 4
TARGET = 5
CAPTURES = 6
VICTIM_PROGRESS = 7
VICTIM_RUN = 8
SQUARE_LEFT = 9  # Nine values.
SQUARE_REACHED = 18  # Nine values.
IS_SIX = 27
OWN_YARD = 28
OPPOSING_YARDS = 29
OWN_RUN = 30
BEST_OPPOSING_RUN = 31

# Inside a square's nine values, after those that `engine/feature_tables.py` gives.
HOME_IN_REACH = 7
OWN_IN_REACH = 8

SIZES = {"board": BOARD_SIZE, "features": FEATURES_SIZE}
