"""Games as they were played, and their file."""
