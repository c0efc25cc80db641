"""Behaviour cloning: a small network learns to copy the moves that `collect` saw `expert` make."""

import numpy as np
import torch
from torch import nn

import trefliki
from trefliki.arena import collect, evaluate

RULES = trefliki.Rules(players=2)
BOARD_SIZE = 190  # An observation has the board first, and then the features of each move.
MOVE_SIZE = 32

collect("expert", rules=RULES, games=2000, seed=0).save("games.npz")
with np.load("games.npz") as file:
    observations = torch.as_tensor(file["observation"])
    masks = torch.as_tensor(file["mask"])
    actions = torch.as_tensor(file["action"])


class Clone(nn.Module):
    """It scores each of the four moves by that move's features alone."""

    def __init__(self):
        super().__init__()
        self.score = nn.Sequential(nn.Linear(MOVE_SIZE, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, observations):
        moves = observations[:, BOARD_SIZE:].reshape(-1, 4, MOVE_SIZE)
        return self.score(moves)[:, :, 0]


torch.manual_seed(0)
torch.set_num_threads(1)
clone = Clone()
optimiser = torch.optim.Adam(clone.parameters())
for learning_rate in (1e-2, 1e-2, 3e-3, 1e-3):
    optimiser.param_groups[0]["lr"] = learning_rate
    for batch in torch.randperm(len(actions)).split(256):
        logits = clone(observations[batch]).masked_fill(masks[batch] == 0, -1e8)
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, actions[batch]).backward()
        optimiser.step()

trefliki.export_agent(clone, "clone.onnx")
print(evaluate("clone.onnx", "heuristic", rules=RULES, games=10_000, seed=1))
