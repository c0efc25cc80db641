"""An attention network over the pawns, with an encoding of its own, in the league."""

import sys

import numpy as np
from torch import nn

from trefliki.train import train

WIDTH = 32


def pawn_tokens(positions):
    """(n, pawns on the board, 40): a token for each pawn, the observer's four first."""
    sides = positions.sides
    n, players, pawns = sides.shape
    corners = np.array(positions.rules.corners)
    seats = (positions.observers[:, None] + np.arange(players)) % players
    squares = sides + 10 * (corners[seats] - corners[seats[:, :1]])[:, :, None]
    on_track, angles = (sides >= 0) & (sides < 40), squares * np.pi / 20
    own = np.broadcast_to(np.arange(players)[:, None] == 0, sides.shape)
    circles = [wave(turns * angles) * on_track for turns in (1, 3) for wave in (np.sin, np.cos)]
    tokens = np.zeros((n, players, pawns, 40), np.float32)
    tokens[..., :8] = np.stack([own, sides < 0, sides >= 40, sides / 40, *circles], axis=3)
    tokens[:, 0, :, 8:] = positions.observe()[:, 190:].reshape(n, 4, 32)  # What its move would do.
    return tokens.reshape(n, -1, 40)


class Attention(nn.Module):
    def __init__(self, observation_size):
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(40, WIDTH), nn.ReLU())
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.logit, self.value = (
            nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1)) for _ in range(2)
        )

    def forward(self, tokens):
        pawns = self.embed(tokens)
        queries, keys, values = self.project(pawns).chunk(3, dim=2)
        pawns = pawns + (queries @ keys.transpose(1, 2) / WIDTH**0.5).softmax(dim=2) @ values
        return self.logit(pawns[:, :4])[:, :, 0], self.value(pawns.mean(dim=1))[:, 0]


if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
    own = {"ppo.network": Attention, "ppo.observation": pawn_tokens}
    shorter = {"steps": steps, "games": 1024, "batch_size": 512, "learning_rate": 5e-3}
    shorter |= {"league.snapshot_every": steps // 4, "selection.every": steps // 2}
    shorter |= {"selection.games": steps // 400, "report_games": steps // 200}
    print(train("league", overrides=own | shorter))
