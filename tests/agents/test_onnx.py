"""Any network as one file, which runs no code and reads no other file."""

import pickle
import threading
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper

from trefliki import Rules, export_agent, load_agent
from trefliki.agents.torch.turns import alone, alongside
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
        outputs = self.layers(observations.reshape(observations.shape[0], -1))
        return outputs[:, :4], outputs[:, 4]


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


WEIGHTS = np.random.default_rng(0).normal(size=(190, 4)).astype(np.float32)


def of_nodes(path, nodes, outputs, inputs=("x",), dtype=TensorProto.FLOAT):
    """A foreign file on the `board` encoding, in which `good` holds the scores to play by."""
    scoring = [
        helper.make_node("Cast", ["x"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("MatMul", ["floats", "w"], ["good"]),
    ]
    graph = helper.make_graph(
        scoring
        + [helper.make_node(kind, given, [name], **more) for kind, given, name, more in nodes],
        "foreign",
        [helper.make_tensor_value_info(name, dtype, ["n", 190]) for name in inputs],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(WEIGHTS, "w"), numpy_helper.from_array(np.array(0), "zero")],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path
    )
    return path


@pytest.fixture(scope="module")
def own_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("own") / "mine.onnx"
    export_agent(Network(8), path, TWO, observation=encode)
    return path


def test_module_plays_its_own_moves_whatever_torch_is_set_to(tmp_path):
    module = Network(318)
    generator = torch.get_rng_state()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode(), torch.autocast("cpu"), torch.device("meta"):
            export_agent(module, tmp_path / "mine.onnx")
            assert torch.is_inference_mode_enabled()
            assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    assert torch.equal(generator, torch.get_rng_state())
    assert module.training
    assert __file__.encode() not in (tmp_path / "mine.onnx").read_bytes()

    positions = sample_positions(TWO, 200)
    logits, _ = module.eval()(torch.as_tensor(positions.observe()))
    best = np.where(positions.action_masks(), logits.detach(), -1e9).argmax(axis=1)
    agent = pickle.loads(pickle.dumps(load_agent(tmp_path / "mine.onnx")))
    assert np.array_equal(agent.act_batch(positions), best)


class UsesLen(Network):
    def forward(self, observations):
        return super().forward(observations.reshape(len(observations), -1))


@pytest.mark.skipif(torch.__version__ < "2.13", reason="It may take len(x) for a constant")
def test_module_that_uses_len_plays_batches_of_any_size(tmp_path):
    export_agent(UsesLen(318), tmp_path / "a.onnx")
    assert evaluate(tmp_path / "a.onnx", rules=TWO, games=6).games == 6


@pytest.mark.skipif(torch.__version__ >= "2.10", reason="It may follow len(x)")
def test_older_torch_is_told_the_cure_for_len(tmp_path):
    with pytest.raises(AgentError, match=r"x.shape\[0\] in place of len\(x\)"):
        export_agent(UsesLen(318), tmp_path / "a.onnx")


def test_work_alone_waits_for_work_alongside():
    events = []

    def work_alone():
        with alone(), alone():
            events.append("alone")

    with alongside():
        thread = threading.Thread(target=work_alone)
        thread.start()
        thread.join(0.1)
        events.append("alongside")
    thread.join()
    assert events == ["alongside", "alone"]


def test_seating_a_file_leaves_denormals_flushed(python, tmp_path):
    """Only the first session of a process touches that setting."""
    foreign(tmp_path / "a.onnx")
    code = """
        import torch
        from trefliki.agents.onnx.agent import session_of

        is_supported = torch.set_flush_denormal(True)
        session_of(open("a.onnx", "rb").read())
        print(is_supported == (torch.tensor(1e-38) * 0.01 == 0).item())
    """
    assert python(code) == "True\n"


class WithoutForward(torch.nn.Module):
    pass


class WantsMask(Network):
    def forward(self, observations, mask):
        return super().forward(observations)


class Broken(Network):
    def forward(self, observations):
        return self.misspelt(observations)


class Returns(Network):
    def __init__(self, wrapped):
        super().__init__(318)
        self.wrapped = wrapped

    def forward(self, observations):
        logits, _ = super().forward(observations)
        return self.wrapped(logits.softmax(dim=1))


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (WithoutForward(), "no forward method"),
        (WantsMask(318), "observations alone.*'mask'"),
        (Broken(318), "no attribute 'misspelt'"),
        (torch.nn.Linear(318, 5), r"shape \(n, 4\)"),
        (torch.nn.LSTM(318, 4), "recurrent"),
        (Returns(lambda logits: {"pi": logits}), r"'logits'. It gave a dict of \['pi'\]\."),
        (Returns(lambda logits: (logits[:, 0], logits)), r"first.*It gave shape \(\d+,\)"),
        (Returns(torch.distributions.Categorical), "It gave a Categorical"),
        (Network, "is a class"),
    ],
)
def test_module_is_refused_for_its_true_fault(module, cause, tmp_path):
    with pytest.raises(AgentError, match=cause):
        export_agent(module, tmp_path / "a.onnx")


@pytest.mark.parametrize(
    ("nodes", "outputs"),
    [
        ([("Neg", ["good"], "values", {}), ("Identity", ["good"], "logits", {})], "values logits"),
        ([("ReduceMax", ["good"], "value", {"axes": [1]})], "value good"),
        ([("Softmax", ["good"], "y", {})], "y"),
        ([("LogSoftmax", ["good"], "y", {})], "y"),
    ],
)
def test_foreign_file_gives_the_moves_and_probabilities_of_its_policy(nodes, outputs, tmp_path):
    agent = load_agent(of_nodes(tmp_path / "a.onnx", nodes, outputs.split()))
    positions = sample_positions(TWO, 200)
    positions = positions[~positions.over]
    weights = np.exp(positions.observe("board") @ WEIGHTS) * positions.action_masks()
    assert np.array_equal(agent.act_batch(positions), weights.argmax(axis=1))
    assert np.allclose(
        agent.probabilities(positions), weights / weights.sum(axis=1)[:, None], atol=1e-5
    )


@pytest.mark.parametrize(
    ("nodes", "outputs", "options", "cause"),
    [
        ([("Neg", ["good"], "bad", {})], "bad good", {}, "Call the one to play by 'logits'"),
        ([("ArgMax", ["good"], "y", {"axis": 1})], "y", {}, "not the action that it picks"),
        ([("CumSum", ["good", "zero"], "y", {})], "y", {}, "in another order"),
        ([("Softmax", ["good"], "y", {"axis": 0})], "y", {}, "alone and among others"),
        ([], "good", {"inputs": ["x", "mask"]}, "one input.*'mask'"),
        ([], "good", {"dtype": TensorProto.INT64}, "int64, which cannot hold"),
    ],
)
def test_foreign_file_that_could_be_misplayed_is_refused(nodes, outputs, options, cause, tmp_path):
    with pytest.raises(AgentFileError, match=cause):
        load_agent(of_nodes(tmp_path / "a.onnx", nodes, outputs.split(), **options))


def test_file_without_a_batch_axis_is_refused_for_that(tmp_path):
    model = onnx.load(foreign(tmp_path / "a.onnx"))
    for tensor in (*model.graph.input, *model.graph.output):
        del tensor.type.tensor_type.shape.dim[0]
    onnx.save(model, tmp_path / "a.onnx")
    with pytest.raises(AgentFileError, match=r"not a batch.*\(1, 190\)"):
        load_agent(tmp_path / "a.onnx")


def test_weights_in_another_file_are_joined_as_the_refusal_says(tmp_path):
    path = foreign(tmp_path / "a.onnx")
    onnx.save(onnx.load(path), path, save_as_external_data=True)
    with pytest.raises(AgentFileError, match="external_data=False") as refusal:
        load_agent(path)
    assert "onnx.save(onnx.load(path), path)" in str(refusal.value)
    onnx.save(onnx.load(path), path)
    assert evaluate(path, games=4).games == 4


def test_own_encoding_is_named_by_whoever_loads_it(own_file):
    path = own_file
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


def test_name_in_a_file_is_never_imported(own_file, tmp_path, monkeypatch):
    (tmp_path / "trap.py").write_text("open('sprung', 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    model = onnx.load(own_file)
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
