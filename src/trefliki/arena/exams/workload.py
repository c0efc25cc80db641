"""An agent's work in portions."""

from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from trefliki.agents.agent import SeatedAgent
from trefliki.arena.entrants import may_share_threads
from trefliki.arena.match import portions
from trefliki.system.progress import progress_bar
from trefliki.system.threads import in_order

Result = TypeVar("Result")


def in_portions(
    work: Callable[[range], Result],
    total: int,
    at_once: int,
    agent: SeatedAgent,
    threads: int,
    title: str,
    progress: bool,
) -> list[Result]:
    """The portions do not depend on the number of threads, and so neither do the results."""
    if not may_share_threads(agent):
        threads = 1
    coming = in_order(work, portions(range(total), at_once), threads)

    results: list[Result] = []
    with progress_bar(title, total, progress) as report, closing(coming):
        for result in coming:
            results.append(result)
            report(min(len(results) * at_once, total))
    return results
