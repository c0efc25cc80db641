"""Round robins and their ratings."""
