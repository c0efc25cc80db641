"""`python -m trefliki.arena.exams` writes the exam's file again, from the four-pawn table."""

import sys

from trefliki.arena.exams.paper import PATH, set_paper
from trefliki.errors import TreflikiError

if __name__ == "__main__":
    try:
        set_paper(PATH)
    except TreflikiError as error:
        sys.exit(f"Error: {error}")
