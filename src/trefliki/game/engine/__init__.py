"""Compiled play: states as rows of an array, many games at once, and the tree for search."""
