"""`Game` under every rule option, against a naive reading of the rules that shares no code."""

import random

import pytest

from trefliki import Game, IllegalActionError, Throw


class Sheet:
    def __init__(self, rules, first):
        self.rules, self.player, self.misses = rules, first, 0
        self.pawns = [[-1] * rules.pawns for _ in range(rules.players)]

    def square(self, player, progress):
        return (10 * self.rules.corners[player] + progress) % 40 if 0 <= progress < 40 else None

    def targets(self, die):
        own, targets = self.pawns[self.player], {}
        for action, progress in enumerate(own):
            if progress == -1:
                if die == 6 and action == own.index(-1) and 0 not in own:
                    targets[action] = 0
            elif progress < 40 or self.rules.move_in_home:
                targets[action] = progress + die
        targets = {action: to for action, to in targets.items() if to < 44 and to not in own}
        entering = {action: to for action, to in targets.items() if to == 0}
        clearing = {action: to for action, to in targets.items() if own[action] == 0 and -1 in own}
        if self.rules.forced_entry and entering:
            return entering
        return clearing if self.rules.forced_clearing and clearing else targets

    def play(self, die, action):
        player, own, throw = self.player, self.pawns[self.player], Throw(self.player, die)
        stuck = not any(0 <= at < 40 for at in own) and not any(map(self.targets, range(1, 6)))
        if targets := self.targets(die):
            throw = Throw(player, die, action, own[action], targets[action])
            for other, theirs in enumerate(self.pawns):
                for pawn, at in enumerate(theirs):
                    if self.square(other, at) == self.square(player, throw.target) is not None:
                        theirs[pawn], throw = -1, throw._replace(captured=other)
            own[action] = throw.target
            self.pawns = [sorted(pawns, reverse=True) for pawns in self.pawns]
        self.misses = self.misses + 1 if stuck and die != 6 else 0
        if die != 6 and self.misses in (0, self.rules.tries):
            self.player, self.misses = (player + 1) % self.rules.players, 0
        return throw


def test_every_throw_follows_the_sheet(every_rules, positions):
    for seed, rules in enumerate(every_rules):
        *before, end = positions(rules, seed)
        sheet, before = Sheet(rules, end.history[0].player), iter(before)
        for throw in end.history:
            if throw.action is not None:
                game = next(before)
                assert game.pawns == tuple(map(tuple, sheet.pawns))
                assert game.legal_actions() == list(sheet.targets(game.die))
            assert not any(min(pawns) >= 40 for pawns in sheet.pawns)
            assert sheet.play(throw.die, throw.action) == throw
        assert min(sheet.pawns[end.winner]) >= 40


def on_the_board(game):
    return [sum(at >= 0 for at in pawns) for pawns in game.pawns]


def test_no_pawn_is_lost_no_square_is_shared_and_only_legal_actions_play(every_rules):
    chance = random.Random(0)
    for seed, rules in enumerate(every_rules):
        game, sheet = Game(rules, seed), Sheet(rules, 0)
        for _ in range(40):
            if not (legal := game.legal_actions()):
                break
            for action in {0, 1, 2, 3} - set(legal):
                with pytest.raises(IllegalActionError):
                    game.play(action)
            expected = on_the_board(game)
            move = chance.choice(game.state.moves())
            expected[game.player] += move.source == -1
            if move.captured is not None:
                expected[move.captured] -= 1
            game.play(move.action)
            assert on_the_board(game) == expected
            placed = [
                (player, at) if at >= 40 else sheet.square(player, at)
                for player, pawns in enumerate(game.pawns)
                for at in pawns
                if at >= 0
            ]
            assert len(set(placed)) == len(placed)
