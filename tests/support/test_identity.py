"""Users' things are told apart, and a change in one is seen."""

import functools
import os
import re
import subprocess
import sys
import threading
from fractions import Fraction
from types import MappingProxyType

import numpy as np
import pytest

import trefliki
from trefliki.inputs.identity import fingerprint, has_changed, label, labels

CODE = """
import dataclasses, functools, numpy as np
WIDTH = 8
SEEN = []
WEIGHTS = np.arange(3.0)
def helper(x):
    return x + 1 in {"a", "b", "c"}
@dataclasses.dataclass
class Base:
    depth: int = 2
    @property
    def deeper(self):
        return self.depth + 10
class Net(Base):
    def __call__(self, x):
        SEEN.append(x)
        return [helper(one) * WIDTH * WEIGHTS for one in x]
def unrelated():
    return 5
thing = functools.partial(Net(depth=3), [4])
"""


def made(code):
    namespace = {"__name__": "__main__"}
    exec(code, namespace)
    return namespace["thing"]


def scale(x, by=1):
    return x * by


def scaler(by):
    return lambda x: x * by


class Deep:
    def __init__(self, depth):
        self.depth = depth

    def act(self, game):
        return self.depth


def test_different_things_get_different_labels_and_fingerprints():
    things = [scale, Deep, Deep(1), Deep(2), Deep(1).act, Deep(2).act, scaler(1), scaler(2)]
    things += [lambda x: 1, lambda x: 2, np.zeros(3), np.ones(3), np.zeros((3, 1))]
    things += [functools.partial(scale, by=by) for by in (1, 10, np.zeros(2), np.ones(2))]
    things += [Deep(list(range(99))), Deep(list(range(100))), scaler(Deep(1)), scaler(Deep(2))]
    assert len({label(thing) for thing in things}) == len(things)
    prints = [fingerprint(thing) for thing in things]
    for one in prints:
        assert [has_changed(one, other) for other in prints].count(True) == len(things) - 1


def test_labels_can_be_read():
    assert label(scale) == f"{__name__}:scale"
    assert label(functools.partial(scale, by=10), short=True) == "scale(by=10)"
    assert label(Deep(2), short=True) == "Deep(depth=2)"
    assert label(scaler(3), short=True).startswith("<lambda>(by=3)#")


def test_only_things_known_to_be_the_same_share_a_label():
    assert len(set(labels([Deep(1), Deep(1), scaler([1]), scaler([1])]))) == 2
    first, second = labels([scaler([1]), scaler([2])])
    assert second == f"{first} (2)"


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("WIDTH = 8", "WIDTH = 9", True),
        ("arange(3.0)", "arange(4.0)", True),
        ("x + 1", "x + 2", True),
        ("depth + 10", "depth + 11", True),
        ("depth=3", "depth=4", True),
        ("[4]", "[5]", True),
        ("return 5", "return 6", False),
        ("def helper(x):", '# Why.\ndef helper(x):\n    """What."""', False),
        ("SEEN = []", "SEEN = [1]", None),
    ],
)
def test_an_edit_is_seen_if_it_matters(old, new, verdict):
    edited = made(CODE.replace(old, new))
    assert has_changed(fingerprint(made(CODE)), fingerprint(edited)) is verdict


def test_what_cannot_be_seen_is_never_called_unchanged():
    locked = fingerprint(Deep(threading.Lock()))
    assert has_changed(locked, locked) is None
    assert has_changed(None, fingerprint(scale)) is None
    assert has_changed("no fingerprint", fingerprint(scale)) is None


def test_running_a_thing_does_not_change_it():
    calls = 0
    rng = np.random.default_rng(0)
    expert = trefliki.load_agent("expert")

    def act(game):
        nonlocal calls
        calls += rng.integers(1, 3)
        return expert.act(game)

    before = fingerprint(act)
    act(trefliki.Game(seed=0))
    assert has_changed(before, fingerprint(act)) is not True


def test_a_fingerprint_is_the_same_in_another_process():
    script = f"{CODE}\nfrom trefliki.inputs.identity import fingerprint\nprint(fingerprint(thing))"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert has_changed(printed.strip(), fingerprint(made(CODE))) is False


def test_labels_keep_credentials_to_themselves():
    for settings in ({"api_key": "s3cr3t"}, {"by": "s3cr3t" * 5}, {"by": {"password": "s3cr3t"}}):
        assert "s3cr3t" not in label(functools.partial(scale, **settings))


@pytest.mark.parametrize("make", [re.compile, Fraction, lambda by: MappingProxyType({"by": by})])
def test_values_of_the_standard_library_are_settings(make):
    then = fingerprint(scaler(make("1")))
    assert has_changed(then, fingerprint(scaler(make("1")))) is False
    assert has_changed(then, fingerprint(scaler(make("2")))) is True


def test_what_an_object_keeps_from_pickle_is_not_known_to_be_the_same():
    class Shy(Deep):
        def __getstate__(self):
            return {}

    assert has_changed(fingerprint(Shy(1)), fingerprint(Shy(2))) is None
