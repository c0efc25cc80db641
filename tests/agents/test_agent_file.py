import contextlib
import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from trefliki import Game, Rules, load_agent
from trefliki.errors import AgentFileError

SAMPLE = Path(__file__).parents[1] / "promises/samples/run-1/agent.safetensors"
GAME = Game(Rules(2), pawns=[[9, 3, -1, -1], [-1] * 4], first=0, dice=[2])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("agents") / "agent.safetensors"


def parts():
    with safetensors.safe_open(SAMPLE, "numpy") as file:
        return safetensors.numpy.load_file(SAMPLE), json.loads(file.metadata()["trefliki"])


def saved(weights, metadata):
    return safetensors.numpy.save(weights, {"trefliki": json.dumps(metadata)})


def header(text):
    return len(text).to_bytes(8, "little") + text.encode()


def bad_files():
    weights, metadata = parts()
    enormous = {"w": {"dtype": "F32", "shape": [10**9, 10**9], "data_offsets": [0, 4 * 10**18]}}
    return {
        "it is empty": b"",
        "not a safetensors": b"Some notes on training.",
        "cut off": SAMPLE.read_bytes()[:-10],
        "another program": safetensors.numpy.save(weights),
        "format_version is 2": saved(weights, metadata | {"format_version": 2}),
        "encoding_version is 'v1'": saved(weights, metadata | {"encoding_version": "v1"}),
        "encoding 'pixels'": saved(weights, metadata | {"encoding": "pixels"}),
        "not finite": saved(weights | {"extra": np.float32([np.nan])}, metadata),
        "do not fit": saved(weights | {"scorer.0.weight": np.zeros((3, 3), np.float32)}, metadata),
        "damaged": header(json.dumps(enormous)),
        "or damaged": header('{"a":' * 100_000),
    }


@pytest.mark.parametrize("reason", bad_files())
def test_bad_file_is_refused_with_the_reason(path, reason):
    path.write_bytes(bad_files()[reason])
    with pytest.raises(AgentFileError, match=f"{path.name}.*{reason}"):
        load_agent(path)


def test_file_over_the_limit_is_refused(path):
    with path.open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(AgentFileError, match="over the limit"):
        load_agent(path)


@pytest.mark.filterwarnings("ignore")
@given(data=st.data())
def test_fuzzed_file_plays_or_gives_our_error(path, damaged, altered, data):
    weights, metadata = parts()
    changed = altered(metadata).map(lambda other: saved(weights, other))
    path.write_bytes(data.draw(damaged(SAMPLE.read_bytes()) | changed))
    with contextlib.suppress(AgentFileError):
        assert load_agent(path).act(GAME) in GAME.legal_actions()
