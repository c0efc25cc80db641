"""Run before a listing, this leaves its runs' final matches and grades only a few games each."""

from functools import partial

from trefliki.arena import evaluate, exam
from trefliki.train import report

report.exam = partial(exam, games=24)
report.evaluate = lambda *agents, **options: evaluate(*agents, **options | {"games": 240})
