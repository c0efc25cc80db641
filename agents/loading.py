"""`load_agent`: from a name, a path, an import or an object to something that plays."""

import copy
import inspect
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, cast

from trefliki.agents.adapters import Blindfolded, FunctionAgent, ObjectAgent
from trefliki.agents.agent import Agent, AgentSpec, SeatedAgent
from trefliki.agents.baseline import Baseline
from trefliki.agents.judge import MOST_LOOKAHEAD, Judge
from trefliki.agents.memory import with_memory
from trefliki.agents.models import is_model, model_agent
from trefliki.agents.networks.agent_file import file_in
from trefliki.agents.networks.kinds import open_agent
from trefliki.agents.networks.value_network import ValueAgent
from trefliki.agents.perfect import Perfect
from trefliki.agents.shipped import ShippedJudge, ShippedPolicy
from trefliki.errors import AgentError
from trefliki.game.encoding import Encoding
from trefliki.inputs.checks import whole_number
from trefliki.inputs.messages import shown, unknown
from trefliki.inputs.user_code import as_import, blaming, is_import, resolved
from trefliki.rules.deciders import BASELINES
from trefliki.rules.options import Rules
from trefliki.storage.files import user_path

# The built-in agents other than the baselines, each made from a lookahead or None.
_BUILT_IN: dict[str, Callable[[int | None], SeatedAgent]] = {
    "ppo": lambda _: ShippedPolicy("ppo"),
    "expert": partial(ShippedJudge, "expert"),
    "master": partial(ShippedJudge, "master"),
    "perfect": lambda _: Perfect(),
}
AGENT_NAMES = (*BASELINES, *_BUILT_IN)


def load_agent(
    agent: AgentSpec,
    seed: int | None = None,
    *,
    observation: Any = "features",
    lookahead: int | None = None,
) -> Agent:
    """Something whose `act(game)` returns a legal action, and never sees the dice to come.

    Args:
        agent: A built-in name; the path of an agent file or run folder; `"package.module:name"`;
            an object with `act(game)`, or a class that makes one; a function from the PettingZoo
            observation dict to an action; or a model or policy of Stable-Baselines3, such as
            `MaskablePPO`, `PPO`, `A2C`, `DQN` or `RecurrentPPO`, which plays its best legal action.
        seed: Fixes the choices of `random`.
        observation: The encoding that a function is called with, or that your own network learnt
            on: `"features"`, `"board"`, or your own function of `Positions`.
        lookahead: The throws that a value network searches, 0 to 3, in place of its own number.

    Returns:
        The agent. All but your own objects also have `act_batch(positions)`. A policy has
        `probabilities`, and a judge has `chances` and `move_chances`.

    Raises:
        AgentError: It cannot be found or read, or would play other moves than it learnt.
    """
    if lookahead is not None:
        lookahead = whole_number("lookahead", lookahead, 0, MOST_LOOKAHEAD)
    encoding = Encoding.of(observation)
    found = resolved(agent, "agent", AgentError)
    if is_import(found):
        raise AgentError(f"{agent} names another import, {found}. Name that one directly.")

    is_stored = isinstance(found, str | os.PathLike)
    loaded = _stored(found, seed, encoding, lookahead) if is_stored else _own(found, encoding)
    took_lookahead = is_stored and isinstance(loaded, ShippedJudge | ValueAgent)
    if lookahead is not None and not took_lookahead:
        raise AgentError(
            "lookahead is for a value network by its name or path, such as 'expert', not "
            f"{shown(agent)}."
        )
    return loaded


def load_seated(
    agent: AgentSpec, seed: int | None = None, observation: Any = "features"
) -> SeatedAgent:
    """As `load_agent`, with a user's own object adapted to be seated."""
    loaded = load_agent(agent, seed, observation=observation)
    if isinstance(loaded, Blindfolded):
        loaded = ObjectAgent(loaded.__wrapped__)
    seated = cast(SeatedAgent, loaded)
    if is_import(agent) and seated.is_users_code:
        seated = copy.copy(seated)
        seated.name = agent
    return with_memory(seated)


def load_judge(spec: AgentSpec, rules: Rules) -> Judge:
    """The agent that knows winning chances under these rules. It is not yet prepared for them."""
    agent = load_seated(spec).for_rules(rules)
    if not isinstance(agent, Judge):
        raise AgentError(
            f"Agent {agent.name!r} knows no winning chances. Name 'master', 'perfect', the file "
            "of a value network, or a trefliki.value_agent."
        )
    return agent


def load_opponents(
    specs: AgentSpec, rules: Rules, observation: Any = "features"
) -> list[SeatedAgent]:
    """An agent for each seat but one, ready for these rules, from one for all or a list."""
    agents = [load_seated(spec, None, observation) for spec in seat_specs(specs, rules)]
    for agent in agents:
        agent.prepare(rules)
    return agents if len(agents) > 1 else agents * (rules.players - 1)


def seat_specs(specs: AgentSpec, rules: Rules) -> list[AgentSpec]:
    """One for all the other seats, or as many as there are."""
    if not isinstance(specs, list | tuple):
        return [specs]
    if len(specs) != rules.players - 1:
        raise AgentError(
            f"A table of {rules.players} has {rules.players - 1} other seat(s), and {len(specs)} "
            "opponent(s) were listed. List one for each, or give one agent for all."
        )
    return list(specs)


def is_path(spec: str) -> bool:
    return not (is_built_in(spec) or is_import(spec))


def is_built_in(spec: str) -> bool:
    return spec.strip().lower() in AGENT_NAMES


def _stored(spec: Any, seed: int | None, encoding: Encoding, lookahead: int | None) -> SeatedAgent:
    """A built-in agent, or one from a file."""
    if isinstance(spec, str) and is_built_in(spec):
        name = spec.strip().lower()
        return Baseline(name, seed) if name in BASELINES else _BUILT_IN[name](lookahead)
    if isinstance(spec, str) and not os.path.exists(spec):
        _refuse_misspelt(spec)
    path = user_path(spec)
    _refuse_sweep(path)
    return open_agent(path, os.fspath(spec), encoding, lookahead)


def _own(agent: Any, encoding: Encoding) -> Agent:
    """A user's class, object, model or function."""
    if inspect.isclass(agent):
        cure = ". Give an instance, or a class that needs no arguments"
        with blaming(f"Making an agent with {agent.__name__}()", AgentError, cure):
            agent = agent()
    if isinstance(agent, SeatedAgent | Blindfolded):
        return agent
    if callable(getattr(agent, "act", None)):
        return Blindfolded(agent)
    if is_model(agent):
        return model_agent(agent, encoding)
    if callable(agent):
        return FunctionAgent(agent, encoding)
    if hasattr(agent, "step") and hasattr(agent, "restart_at"):
        raise AgentError("Seat a bot of OpenSpiel with trefliki.openspiel.bot_agent(bot).")
    if isinstance(getattr(agent, "agent", None), Path):  # A Run, whose class lies a layer above.
        raise AgentError("A training run is not an agent. Give its agent's file, run.agent.")
    raise AgentError(
        f"{shown(agent)} is not an agent. Give a name ({', '.join(AGENT_NAMES)}), a path, "
        "'package.module:name', an object with act(game), a Stable-Baselines3 model or a function."
    )


def _refuse_sweep(path: Path) -> None:
    if not os.path.isdir(path) or os.path.exists(file_in(path)):
        return
    if runs := sorted(path.glob("setting-*-seed-*")):
        raise AgentError(
            f"{path} is the folder of a sweep, which has an agent for each of its runs. Name one "
            f"of them, such as {runs[0]}."
        )


def _refuse_misspelt(spec: str) -> None:
    if meant := as_import(spec):
        raise AgentError(f"Unknown agent {shown(spec)}. Name it as it is imported: {meant}.")
    if not re.search(r"[./\\~]", spec):
        raise AgentError(
            f"{unknown('agent', spec, AGENT_NAMES)} An agent can also be the path of an agent "
            "file or run folder, or 'package.module:name'."
        )
