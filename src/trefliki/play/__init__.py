"""For people: a game in the terminal, and going through a game afterwards."""
