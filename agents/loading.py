"""`load_agent`: from a name, a path, an import or an object to something that plays."""

import importlib
import inspect
import os
import re
from collections.abc import Callable
from typing import Any

from trefliki.agents.adapters import FunctionAgent, ModelAgent, ObjectAgent
from trefliki.agents.agent import Agent, AgentSpec, Competitor
from trefliki.agents.baseline import Baseline
from trefliki.agents.judge import Judge
from trefliki.agents.networks.kinds import open_agent
from trefliki.agents.perfect import Perfect
from trefliki.agents.shipped import Shipped, ShippedJudge
from trefliki.errors import AgentError, shown, unknown, with_place
from trefliki.game.engine.baselines import BASELINES
from trefliki.game.observation.encoding import observation_size
from trefliki.game.options import Rules
from trefliki.storage.files import user_path

# The built-in agents other than the baselines.
_BUILT_IN: dict[str, Callable[[], Competitor]] = {
    "ppo": lambda: Shipped("ppo"),
    "expert": lambda: ShippedJudge("expert"),
    "perfect": Perfect,
}
AGENT_NAMES = (*BASELINES, *_BUILT_IN)
_IMPORT = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def load_agent(
    agent: AgentSpec, seed: int | None = None, *, observation: str = "features"
) -> Agent:
    """Something whose `act(game)` returns a legal action.

    Args:
        agent: A built-in name; the path of an agent file or run folder; `"package.module:name"`;
            an object with `act(game)`, or a class that makes one; a `MaskablePPO` model; or a
            function from the PettingZoo observation dict to an action.
        seed: Fixes the choices of `random`.
        observation: The encoding that a function is called with.
    """
    observation_size(observation)
    if isinstance(agent, str) and is_import(agent):
        imported = _imported(agent)
        if isinstance(imported, str) and is_import(imported):
            raise AgentError(f"{agent} names another import, {imported}. Name that one directly.")
        return load_agent(imported, seed, observation=observation)
    if isinstance(agent, str | os.PathLike):
        return _by_name_or_path(agent, seed)
    if inspect.isclass(agent):
        agent = _instance(agent)
    if callable(getattr(agent, "act", None)):
        as_it_is: Agent = agent
        return as_it_is
    if hasattr(agent, "predict") and hasattr(agent, "observation_space"):
        if "action_masks" not in inspect.signature(agent.predict).parameters:
            raise AgentError(f"A {type(agent).__name__} takes no action masks. Use MaskablePPO.")
        return ModelAgent(agent)
    if callable(agent):
        return FunctionAgent(agent, observation)
    raise AgentError(
        f"{shown(agent)} is not an agent. Give a name ({', '.join(AGENT_NAMES)}), a path, "
        "'package.module:name', an object with act(game), a MaskablePPO model or a function."
    )


def load_competitor(
    agent: AgentSpec, seed: int | None = None, observation: str = "features"
) -> Competitor:
    """As `load_agent`, with a user's own object adapted to be seated."""
    loaded = load_agent(agent, seed, observation=observation)
    seated = loaded if isinstance(loaded, Competitor) else ObjectAgent(loaded)
    if isinstance(agent, str) and isinstance(seated, ObjectAgent | FunctionAgent | ModelAgent):
        seated.name = agent
    return seated


def load_judge(spec: AgentSpec, rules: Rules) -> Judge:
    """The agent that knows winning chances under these rules. It is not yet prepared for them."""
    agent = load_competitor(spec).for_rules(rules)
    if not isinstance(agent, Judge):
        raise AgentError(
            f"Agent {agent.name!r} knows no winning chances. Name 'expert', 'perfect' or the file "
            "of a value network."
        )
    return agent


def load_opponents(
    specs: AgentSpec, rules: Rules, observation: str = "features"
) -> list[Competitor]:
    """An agent for each seat but one, ready for these rules, from one for all or a list."""
    seats, listed = rules.players - 1, isinstance(specs, list | tuple)
    if listed and len(specs) != seats:
        raise AgentError(
            f"A table of {rules.players} has {seats} other seat(s), and {len(specs)} "
            "opponent(s) were listed. List one for each, or give one agent for all."
        )
    agents = [load_competitor(spec, None, observation) for spec in (specs if listed else [specs])]
    for agent in agents:
        agent.prepare(rules)
    return agents if listed else agents * seats


def is_import(spec: str) -> bool:
    return bool(_IMPORT.fullmatch(spec)) and not os.path.exists(spec)  # noqa: PTH110


def is_path(spec: str) -> bool:
    return not (is_built_in(spec) or is_import(spec))


def is_built_in(spec: str) -> bool:
    return spec.strip().lower() in AGENT_NAMES


def _by_name_or_path(spec: str | os.PathLike[str], seed: int | None) -> Competitor:
    if isinstance(spec, str) and is_built_in(spec):
        name = spec.strip().lower()
        return Baseline(name, seed) if name in BASELINES else _BUILT_IN[name]()
    is_word = isinstance(spec, str) and not re.search(r"[./\\~]", spec)
    if is_word and not os.path.exists(spec):  # noqa: PTH110
        raise AgentError(
            f"{unknown('agent', spec, AGENT_NAMES)} An agent can also be the path of an agent "
            "file or run folder, or 'package.module:name'."
        )
    return open_agent(user_path(spec), os.fspath(spec))


def _imported(spec: str) -> Any:
    module_name, attributes = spec.split(":")
    try:
        found: Any = importlib.import_module(module_name)
    except Exception as problem:
        missing = problem.name if isinstance(problem, ModuleNotFoundError) else None
        cure = f" {missing} must be installed, or lie in the current folder." if missing else ""
        raise AgentError(
            f"Cannot load the agent {spec}: importing {module_name} raised "
            f"{with_place(problem)}.{cure}"
        ) from problem
    for attribute in attributes.split("."):
        if not hasattr(found, attribute):
            public = [name for name in dir(found) if not name.startswith("_")]
            raise AgentError(f"Cannot load the agent {spec}. {unknown('name', attribute, public)}")
        found = getattr(found, attribute)
    return found


def _instance(maker: type) -> Any:
    try:
        return maker()
    except Exception as problem:
        raise AgentError(
            f"Cannot make an agent with {maker.__name__}(), which raised {with_place(problem)}. "
            "Give an instance, or a class that needs no arguments."
        ) from problem
