"""What both methods need of torch: its settings, stacks of layers, and their state as arrays."""
