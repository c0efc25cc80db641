"""What any program needs: checks, messages, progress, signals, threads and users' code."""
