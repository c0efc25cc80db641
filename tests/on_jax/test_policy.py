"""An agent file plays the same moves inside `jit` as outside."""

from itertools import pairwise
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import trefliki
from trefliki import Rules
from trefliki.agents.networks.agent_file import AgentFile, write_agent_file
from trefliki.errors import AgentError, ArgumentError, OtherRulesWarning
from trefliki.game.samples import sample_positions
from trefliki.jax import Env, policy

SAMPLES = Path(__file__).parents[1] / "promises/samples"
ENV = Env(players=2)


def assert_plays_alike(spec, env):
    positions = sample_positions(env.rules, 1000)
    logits = np.asarray(policy(spec, env)(positions.observe(env.observation)))
    agent = trefliki.load_agent(spec)
    assert np.array_equal(logits.argmax(axis=1), agent.act_batch(positions))
    assert np.allclose(jax.nn.softmax(logits), agent.probabilities(positions), atol=1e-4)


@pytest.mark.parametrize(
    ("spec", "env"),
    [
        ("ppo", Env(players=4)),
        (SAMPLES / "sweep-1/setting-1-seed-0", ENV),  # A scorer that sees only the blocks.
        (SAMPLES / "exported-1.safetensors", Env(players=2, observation="board")),  # With tanh.
    ],
)
def test_policy_has_the_agents_moves_and_probabilities(spec, env):
    assert_plays_alike(spec, env)


def test_mlp_with_relu_is_masked_by_the_house_rules(tmp_path):
    rules = Rules.preset("maedn", players=3, pawns=3)
    rng = np.random.default_rng(0)
    weights = {}
    for layer, shape in enumerate(pairwise((318, 8, 8, 4))):
        weights[f"policy.{layer}.weight"] = rng.normal(size=shape)
        weights[f"policy.{layer}.bias"] = rng.normal(size=shape[1])
    file = AgentFile("mlp", "features", rules, weights, {"activation": "relu"})
    write_agent_file(tmp_path / "mlp.safetensors", file)
    assert_plays_alike(tmp_path / "mlp.safetensors", Env(rules=rules))


def test_agent_of_a_run_plays_whole_games_inside_jit():
    logits = policy(SAMPLES / "run-3", ENV)

    def game(key):
        def step(state, key):
            action = logits(state.observation).argmax()
            return ENV.step(state, action, key), (state, action)

        return jax.lax.scan(step, ENV.init(key), jax.random.split(key, 400))[1]

    states, actions = jax.jit(jax.vmap(game))(jax.random.split(jax.random.key(0), 8))
    positions = ENV.to_positions(states)
    moving = positions.dice > 0
    expected = trefliki.load_agent(SAMPLES / "run-3").act_batch(positions[moving])
    assert np.array_equal(np.ravel(actions)[moving], expected)
    assert positions.over.reshape(8, 400)[:, -1].all()  # So it passed wherever it had to.


def test_every_product_is_in_full_precision():
    """A CPU would not show it."""
    program = jax.jit(policy("ppo", ENV)).lower(jnp.zeros(318)).as_text()
    products = [line for line in program.splitlines() if "dot_general" in line]
    assert len(products) == 4
    assert all("HIGHEST" in product for product in products)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("heuristic", "no scorer or MLP.*to_positions"),
        ("expert", "no scorer or MLP"),
        ("perfect", "no scorer or MLP"),
        (SAMPLES / "value-run-1", "no scorer or MLP"),
        (lambda observation: 0, "no scorer or MLP"),
        (SAMPLES / "exported-1.safetensors", r"Env\(observation='board'\)"),
        (SAMPLES / "record-1.json", "it is a trefliki record file"),
        ("runs/missing", "Cannot read the agent file"),
        ("ppo@temperature=1", "without a temperature"),
        ("pop", "Did you mean 'ppo'"),
    ],
)
def test_what_cannot_be_traced_is_refused_with_the_cure(spec, message):
    with pytest.raises(AgentError, match=message):
        policy(spec, ENV)


def test_wrong_environment_or_observation_is_refused():
    with pytest.raises(AgentError, match=r"Env\(observation='features'\)"):
        policy("ppo", Env(observation="board"))
    with pytest.raises(ArgumentError, match=r"must be a trefliki\.jax\.Env"):
        policy("ppo", Rules())
    with pytest.raises(ArgumentError, match="observations of 318 values"):
        policy("ppo", ENV)(np.zeros(190))


def test_other_rules_get_the_usual_notice():
    with pytest.warns(OtherRulesWarning, match="pawns=2"):
        policy("ppo", Env(players=2, pawns=2))
