"""What work runs on: threads, clusters, memory, signals, extras and the progress bar."""
