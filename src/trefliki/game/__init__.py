"""The classes that users see: one game or many, their states, and their records."""
