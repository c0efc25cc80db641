"""Keeping work safe on disk: whole files, locked folders, and versioned JSON."""
