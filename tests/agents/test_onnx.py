"""Any network as one file, which runs no code and reads no other file."""

import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper

from trefliki import Rules, export_agent, load_agent
from trefliki.arena import evaluate
from trefliki.errors import AgentError, AgentFileError
from trefliki.game.samples import sample_positions

TWO = Rules(2)


class Network(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(size, 16),
            torch.nn.BatchNorm1d(16),
            torch.nn.Dropout(),
            torch.nn.Linear(16, 5),
        )

    def forward(self, observations):
        outputs = self.layers(observations)
        return outputs[:, :4], outputs[:, 4]


class Untraceable(Network):
    def forward(self, observations):
        return super().forward(observations.reshape(len(observations), -1))


def encode(positions):
    return positions.sides.reshape(len(positions), -1) / 44


def foreign(path, *, weights=None, batch="n", domain=""):
    """As another framework would write it: no metadata, and the `board` encoding."""
    weights = weights or numpy_helper.from_array(np.ones((190, 4), np.float32).cumsum(axis=1), "w")
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["x", "w"], ["y"], domain=domain)],
        "foreign",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, 190])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [batch, 4])],
        [weights],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    path.write_bytes(model.SerializeToString())
    return path


def test_old_torch_is_named_where_only_a_newer_one_can_export(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.export, "Dim", object)
    with pytest.raises(AgentError, match="a newer torch"):
        export_agent(Untraceable(318), tmp_path / "mine.onnx")


@pytest.mark.parametrize("maker", [Network, Untraceable])
def test_exported_module_plays_its_own_moves_and_is_left_as_it_was(maker, tmp_path):
    if maker is Untraceable and not hasattr(torch.export.Dim, "DYNAMIC"):
        pytest.skip("This torch has only the tracer.")
    module, positions = maker(318), sample_positions(TWO, 200)
    export_agent(module, tmp_path / "mine.onnx")
    assert module.training
    assert __file__.encode() not in (tmp_path / "mine.onnx").read_bytes()
    logits = module.eval()(torch.as_tensor(positions.observe()))[0].detach().numpy()
    agent = pickle.loads(pickle.dumps(load_agent(tmp_path / "mine.onnx")))
    assert np.array_equal(
        agent.act_batch(positions), np.where(positions.action_masks(), logits, -1e9).argmax(axis=1)
    )


def test_own_encoding_is_named_by_whoever_loads_it(tmp_path):
    export_agent(Network(8), path := tmp_path / "mine.onnx", TWO, observation=encode)
    assert evaluate(path, rules=TWO, games=20, observation=encode).games == 20
    with pytest.raises(AgentFileError, match=r"test_onnx:encode.*observation="):
        load_agent(path)
    with pytest.raises(AgentFileError, match="gave other numbers"):
        load_agent(path, observation=lambda positions: 1 - encode(positions))
    with pytest.raises(AgentFileError, match=r"shape \(8,\)"):
        load_agent(path, observation=lambda positions: positions.sides)


@pytest.mark.parametrize("batch", ["n", 1, 7])
def test_foreign_file_is_an_opponent_like_any_other(tmp_path, batch):
    def last_pawn(seen):
        return seen["action_mask"].nonzero()[0][-1]

    ours, theirs = (
        evaluate("greedy", one, games=40)
        for one in (last_pawn, foreign(tmp_path / "a.onnx", batch=batch))
    )
    assert (ours.wins, ours.throws_per_game) == (theirs.wins, theirs.throws_per_game)


def test_file_that_would_reach_outside_itself_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.ones((190, 4), np.float32).tofile("private.bin")
    outside = TensorProto(
        name="w", dims=(190, 4), data_type=TensorProto.FLOAT, data_location=TensorProto.EXTERNAL
    )
    outside.external_data.add(key="location", value="private.bin")
    with pytest.raises(AgentFileError, match="weights in another file"):
        load_agent(foreign(tmp_path / "a.onnx", weights=outside))
    with pytest.raises(AgentFileError, match="not standard ONNX"):
        load_agent(foreign(tmp_path / "a.onnx", domain="com.microsoft"))


def test_name_in_a_file_is_never_imported(tmp_path, monkeypatch):
    (tmp_path / "trap.py").write_text("open('sprung', 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    export_agent(Network(8), "mine.onnx", TWO, observation=encode)
    model = onnx.load("mine.onnx")
    model.metadata_props[0].value = model.metadata_props[0].value.replace(__name__, "trap")
    onnx.save(model, "mine.onnx")
    with pytest.raises(AgentFileError, match="trap:encode"):
        load_agent("mine.onnx")
    assert not Path("sprung").exists()


@pytest.mark.parametrize(("content", "message"), [(b"", "is empty"), (b"\xff" * 99, "damaged")])
def test_damaged_file_is_refused(tmp_path, content, message):
    (tmp_path / "a.onnx").write_bytes(content)
    with pytest.raises(AgentFileError, match=message):
        load_agent(tmp_path / "a.onnx")


def test_network_that_no_file_can_follow_is_refused(tmp_path):
    class Noisy(Network):
        def forward(self, observations):
            return super().forward(observations + torch.randn_like(observations))

    with pytest.raises(AgentError, match="Noisy answers differently each time"):
        export_agent(Noisy(318), tmp_path / "a.onnx")
