"""Taking the dice's share out of a result."""
