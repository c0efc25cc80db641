"""`python -m trefliki.arena.exams` writes the file of exam 1 again, from the four-pawn table."""

import sys
from pathlib import Path

from trefliki.arena.exams.exam_file import FILE_NAME, write_shipped
from trefliki.errors import TreflikiError

if __name__ == "__main__":
    try:
        write_shipped(Path(__file__).with_name(FILE_NAME))
    except TreflikiError as error:
        sys.exit(f"Error: {error}")
