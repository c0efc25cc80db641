"""The models of Stable-Baselines3 as agents. Nothing here imports torch before it must."""
