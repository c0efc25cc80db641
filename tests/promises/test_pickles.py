"""What users pickled with a release loads in every later one, and goes on as it would have."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
from tests.promises.pickled import digest

SAMPLES = Path(__file__).with_name("samples")


def stored():
    for path in sorted(SAMPLES.glob("objects-*.pickle.gz")):
        for name, (content, expected) in pickle.loads(gzip.decompress(path.read_bytes())).items():
            yield pytest.param(name, content, expected, id=f"{path.name[8:11]} {name}")


@pytest.mark.parametrize(("name", "content", "expected"), list(stored()))
def test_pickle_goes_on_as_it_did_in_its_release(name, content, expected):
    if b"PCG64" in content and np.lib.NumpyVersion(np.__version__) < "2.0.0":
        pytest.skip("NumPy 1 cannot read a generator that NumPy 2 pickled.")
    thing = pickle.loads(content)
    again = pickle.loads(pickle.dumps(thing))
    assert digest(name, thing) == digest(name, again) == expected
