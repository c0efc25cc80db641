"""What a researcher would bring. The tests copy it to where a user would keep it."""

import torch

import trefliki

FAULTS = []


class Mine(torch.nn.Module):
    def __init__(self, observation_size):
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(observation_size, 16),
            torch.nn.BatchNorm1d(16),
            torch.nn.Dropout(0.1),
            torch.nn.ReLU(),
            torch.nn.Linear(16, 5),
        )
        self.register_buffer("seen", torch.zeros(()), persistent=False)

    def forward(self, observations):
        if self.training:
            self.seen += 1e-3
        outputs = self.layers(observations) * (1 + self.seen)
        return FAULTS[0](outputs) if FAULTS else (outputs[:, :4], outputs[:, 4])


def encode(positions):
    return positions.observe()[:, 190:]


def late_game(count, generator):
    states = [
        trefliki.State(trefliki.Rules(2), [[43, 42, 30, at], [41, 40, 15, 3]], at % 2, 2)
        for at in range(10, 20)
    ]
    return trefliki.Positions.of(states)[generator.integers(len(states), size=count)]
