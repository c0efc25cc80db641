"""Learning winning chances by self-play."""
