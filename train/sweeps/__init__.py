"""One config over seeds and settings."""
