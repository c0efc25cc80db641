"""`method = "ppo"`: a policy learns against a league of opponents. Begin at learner.py."""
