"""Expectimax on `State`: the search makes every throw itself, and copies no rule."""

import sys

import trefliki
from trefliki.arena import evaluate


def value(state, me, throws):
    if state.winner is not None:
        return 1000 * state.returns[me]
    if state.die:
        choose = max if state.player == me else min
        return choose(value(state.play(action), me, throws) for action in state.legal_actions())
    if throws:
        return sum(value(state.throw(face), me, throws - 1) for face in range(1, 7)) / 6
    runs = [sum(at + 12 * (at >= 0) + 12 * (at >= 40) for at in pawns) for pawns in state.pawns]
    return runs.pop(me) - max(runs)


class Expectimax:
    def act(self, game):
        state = game.state
        return max(state.legal_actions(), key=lambda move: value(state.play(move), game.player, 1))


games = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
print(
    evaluate(
        Expectimax, "heuristic", rules=trefliki.Rules(players=2), games=games, luck_adjusted=True
    )
)
