"""`method = "td"`: a value network learns winning chances by self-play. Begin at learner.py."""
