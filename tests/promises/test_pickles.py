"""A pickle of a value loads in every later release. Any other is refused, and not half loaded."""

import gzip
import pickle
import pickletools
from pathlib import Path

import pytest
from tests.promises import pickled
from tests.promises.surface import public_things

from trefliki import TreflikiError

SAMPLES = Path(__file__).with_name("samples")
VALUES = {
    *("rules", "state", "game", "record", "positions", "solution", "evaluation", "comparison"),
    *("exam", "standings", "mixed", "decisions", "analysis", "run", "sweep"),
}
USERS_OWN = {"batch agent"}  # It holds nothing of ours.
LATER_KEYS = {
    ("0.2", "exam"): {"rules", "judge", "is_exact"},
    ("0.2", "standings"): {"mixed"},
    ("0.3", "standings"): {"mixed"},
}


def stored(is_wanted):
    for path in sorted(SAMPLES.glob("objects-*.pickle.gz")):
        release = path.name[8:11]
        for name, (content, expected) in pickle.loads(gzip.decompress(path.read_bytes())).items():
            if is_wanted(name):
                yield pytest.param(release, name, content, expected, id=f"{release} {name}")


def addresses(content):
    """The modules of ours that a pickle names."""
    texts = (argument for _, argument, _ in pickletools.genops(content))
    return {text for text in texts if isinstance(text, str) and text.startswith("trefliki.")}


@pytest.mark.parametrize(
    ("release", "name", "content", "expected"), list(stored(lambda name: name in VALUES))
)
def test_value_goes_on_as_it_did_in_its_release(release, name, content, expected):
    thing = pickle.loads(content)
    again = pickle.loads(pickle.dumps(thing))
    later_keys = LATER_KEYS.get((release, name), ())
    assert pickled.digest(name, thing, later_keys) == expected
    assert pickled.digest(name, again, later_keys) == expected


@pytest.mark.parametrize(
    ("release", "name", "content", "expected"),
    list(stored(lambda name: name not in VALUES | USERS_OWN)),
)
def test_environment_batch_or_agent_of_another_release_is_refused(release, name, content, expected):
    with pytest.raises(TreflikiError, match=r"another release.*Make it anew"):
        pickle.loads(content)


def test_pickles_of_values_name_only_public_modules(monkeypatch):
    monkeypatch.chdir(SAMPLES.parents[2])
    things = pickled.games() | pickled.results()
    public = {name.rpartition(".")[0] for name, _ in public_things()}
    assert things.keys() == VALUES
    assert addresses(pickle.dumps(things)) <= public
    assert "trefliki.arena" in addresses(pickle.dumps(things))
