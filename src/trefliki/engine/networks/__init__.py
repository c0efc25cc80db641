"""The forward passes of our own networks, and their play inside the engine."""
