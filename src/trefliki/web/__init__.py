"""The page on which people play, watch and analyse games, and its server."""
