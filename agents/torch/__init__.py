"""Torch modules as agents. Importing `module` imports torch."""
