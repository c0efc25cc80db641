"""Behaviour cloning: a small network learns to copy the moves that `collect` saw `expert` make."""

import numpy as np
import torch
from torch import nn

import trefliki
from trefliki.arena import collect, evaluate

RULES = trefliki.Rules(players=2)
collect("expert", rules=RULES, games=2000, seed=0).save("games.npz")
with np.load("games.npz") as file:
    observations, masks, actions = (
        torch.as_tensor(file[name]) for name in ("observation", "mask", "action")
    )


class Clone(nn.Module):
    def __init__(self):
        super().__init__()
        self.score = nn.Sequential(nn.Linear(32, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, observations):
        return self.score(observations[:, 190:].reshape(-1, 4, 32))[:, :, 0]


torch.manual_seed(0)
torch.set_num_threads(1)
clone = Clone()
optimiser = torch.optim.Adam(clone.parameters())
for rate in (1e-2, 1e-2, 3e-3, 1e-3):
    optimiser.param_groups[0]["lr"] = rate
    for batch in torch.randperm(len(actions)).split(256):
        logits = clone(observations[batch]).masked_fill(masks[batch] == 0, -1e8)
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, actions[batch]).backward()
        optimiser.step()

trefliki.export_agent(clone, "clone.onnx")
print(evaluate("clone.onnx", "heuristic", rules=RULES, games=10_000, seed=1))
