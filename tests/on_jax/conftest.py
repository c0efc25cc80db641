from contextlib import contextmanager

import jax
import pytest


@pytest.fixture(scope="session")
def settings():
    """Changes some of JAX's settings for the length of a `with`."""

    @contextmanager
    def changed(**changes):
        before = {name: jax.config.values[name] for name in changes}
        try:
            for name, value in changes.items():
                jax.config.update(name, value)
            yield
        finally:
            for name, value in before.items():
                jax.config.update(name, value)

    return changed


@pytest.fixture(scope="module", autouse=True)
def _quick_compiling(settings):
    """These tests spend their time compiling, so one alone has its machine code optimised."""
    with settings(jax_disable_most_optimizations=True):
        yield
