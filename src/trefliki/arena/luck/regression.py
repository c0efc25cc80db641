"""Fitting a judge's chances to the players at hand.

A judge expects good play from everyone. Real players go on to make mistakes, more of them while the
game is open and has far to go. So luck is also measured in a few dozen *terms* that say how open
and how long the game is, and least squares finds what each is worth. A deal's weights come from the
other deals alone, so they know nothing of its dice, and the estimate stays unbiased.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trefliki.arena.statistics import Scores
from trefliki.arrays import Doubles

_DEALS_FOR_A_TERM = 12
_RIDGE = 1e-3  # For terms that are always 0.


class RawScores(NamedTuple):
    scores: Scores  # Each game's result, less its luck as the judge sees it.
    terms: Doubles  # (deals, seats, terms): its luck in each term, the most telling first.

    @classmethod
    def joined(cls, parts: Sequence["RawScores"]) -> "RawScores":
        scores = np.concatenate([part.scores for part in parts])
        return cls(scores, np.concatenate([part.terms for part in parts]))

    def corrected(self) -> Scores:
        """The scores, less what the terms explain of them."""
        deals = len(self.scores)
        terms = self.terms[:, :, : deals // _DEALS_FOR_A_TERM]
        if not terms.shape[2]:
            return self.scores
        inputs = np.column_stack([terms.mean(axis=1), np.ones(deals)])
        targets = self.scores.mean(axis=1)

        # `einsum` gives the same bits with any number of threads.
        ridge = np.diag([_RIDGE] * terms.shape[2] + [0])
        inverse = np.linalg.inv(np.einsum("di,dj->ij", inputs, inputs) + ridge)
        influences = np.einsum("ij,dj->di", inverse, inputs)
        weights = np.einsum("di,d->i", influences, targets)

        # The fit without each deal follows from the fit with all of them (Sherman and Morrison).
        residuals = targets - np.einsum("di,i->d", inputs, weights)
        leverages = np.einsum("di,di->d", influences, inputs)
        weights_by_deal = weights - influences * (residuals / (1 - leverages))[:, None]
        return np.asarray(self.scores - np.einsum("dsi,di->ds", terms, weights_by_deal[:, :-1]))
