"""`load_agent`: from a name, a path, an import or an object to something that plays."""

import inspect
import os
import re
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from trefliki.agents.agent import Agent, AgentSpec, BatchAgent, SeatedAgent
from trefliki.agents.baseline import Baseline
from trefliki.agents.judge import MOST_LOOKAHEAD, Judge
from trefliki.agents.memory import MemoryAgent, remembers
from trefliki.agents.mixture import Mixture, members_of
from trefliki.agents.naming import AGENT_NAMES, Named, is_built_in
from trefliki.agents.networks.agent_file import file_in
from trefliki.agents.networks.kinds import open_agent
from trefliki.agents.own import Blindfolded, FunctionAgent, ObjectAgent, OwnAgent
from trefliki.agents.sampling import Sampled
from trefliki.agents.sb3.agent import is_model, model_agent
from trefliki.agents.shipped import Perfect, ShippedJudge, ShippedPolicy
from trefliki.errors import AgentError
from trefliki.game.encoding import Encoding
from trefliki.inputs.checks import as_array, as_list, is_listing, real_number, whole_number
from trefliki.inputs.labels import label
from trefliki.inputs.messages import shown, unknown
from trefliki.inputs.user_code import as_import, blaming, is_import, resolved
from trefliki.rules.deciders import BASELINES
from trefliki.rules.options import Rules
from trefliki.storage.files import user_path

_HIGHEST_TEMPERATURE = 1e6


def load_agent(
    agent: AgentSpec,
    seed: int | None = None,
    *,
    observation: Any = "features",
    lookahead: int | None = None,
    temperature: float = 0.0,
    epsilon: float = 0.0,
) -> Agent:
    """Something whose `act(game)` returns a legal action, and never sees the dice to come.

    Args:
        agent: A built-in name; the path of an agent file or run folder; `"package.module:name"`;
            an object with `act(game)`, or a class or a partial that makes one; a function from the
            PettingZoo observation dict to an action; a torch module from observations to logits;
            or a model or policy of Stable-Baselines3. A text may end in options, as in
            `"ppo@temperature=1"` or `"expert@lookahead=0@epsilon=0.1"`.
        seed: Fixes the draws of `act`. At a table, the game's own seed does that.
        observation: The encoding that a function is called with, or that your own network learnt
            on: `"features"`, `"board"`, or your own function of `Positions`.
        lookahead: The throws that a value network searches, 0 to 3, in place of its own number.
        temperature: A policy's moves are drawn from the softmax of its logits divided by this. At
            1 it plays as it did in training, and at 0 it plays its likeliest move.
        epsilon: The share of any agent's choices that are uniform over the legal moves.

    Returns:
        The agent. All but your own objects also have `act_batch(positions)`. A policy has
        `probabilities`, and a judge has `chances` and `move_chances`.

    Raises:
        AgentError: It cannot be found or read, or would play other moves than it learnt.
    """
    seated = load_seated(agent, observation, lookahead, temperature, epsilon)
    adapter = seated.first if isinstance(seated, MemoryAgent) else seated
    if isinstance(adapter, ObjectAgent):  # The user goes on using the object's own attributes.
        return Blindfolded(adapter.own, seated.make if isinstance(seated, MemoryAgent) else None)
    return seated if seed is None else seated.seeded(seed)


def mixture(agents: Sequence[AgentSpec], weights: Sequence[float] | None = None) -> BatchAgent:
    """An agent of which one member is drawn for each seat of each game, and plays it to its end.

    Args:
        agents: One or more of anything that `load_agent` takes. Load one that needs an
            `observation` yourself.
        weights: How often each is drawn, in proportion. By default all equally often.
    """
    if not is_listing(agents) or not len(agents):
        raise AgentError(f"mixture takes a list of one or more agents, not {shown(agents)}.")
    listed = [load_seated(spec) for spec in agents]
    names = [agent.name for agent in listed]
    shares = _shares(weights, names)
    if weights is not None:
        names = [f"{name} {share:.3g}" for name, share in zip(names, shares, strict=True)]

    # A member that is a mixture itself hands its share on to its own members.
    members = [
        (member, share * part)
        for agent, share in zip(listed, shares, strict=True)
        for member, part in members_of(agent)
        if share
    ]
    playing, chances = zip(*members, strict=True)
    return Mixture(f"mixture({', '.join(names)})", playing, np.array(chances))


def load_seated(
    spec: AgentSpec,
    observation: Any = "features",
    lookahead: int | None = None,
    temperature: float = 0.0,
    epsilon: float = 0.0,
) -> SeatedAgent:
    """As `load_agent`, in the form that a table seats."""
    if isinstance(spec, str) and Named.of(spec).suffix:
        if lookahead is not None or temperature or epsilon:
            raise AgentError(
                f"Give the options of {shown(spec)} in its text or as keywords, not both."
            )
        named = Named.of(spec)
        return load_seated(named.agent, observation, **named.options()).named(spec.strip())

    if lookahead is not None:
        lookahead = whole_number("lookahead", lookahead, 0, MOST_LOOKAHEAD)
    temperature = real_number("temperature", temperature, 0, _HIGHEST_TEMPERATURE)
    epsilon = real_number("epsilon", epsilon, 0, 1)
    encoding = Encoding.of(observation)

    found = resolved(spec, "agent", AgentError)
    if is_import(found):
        raise AgentError(f"{spec} names another import, {found}. Name that one directly.")
    if isinstance(found, str) and found != spec:
        return load_seated(found, encoding, lookahead, temperature, epsilon)

    is_stored = isinstance(found, str | os.PathLike)
    agent = _stored(found, encoding, lookahead) if is_stored else _given(found, encoding)
    if lookahead is not None and not (
        is_stored and isinstance(agent, Judge) and not agent.is_exact
    ):
        raise AgentError(
            "lookahead is for a value network by its name or path, such as 'expert', not "
            f"{shown(spec)}."
        )
    if is_import(spec) and agent.is_users_code:
        agent = agent.named(spec)
    return _sampled(agent, temperature, epsilon) if temperature or epsilon else agent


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
    agents = load_each(seat_specs(specs, rules), observation)
    for agent in agents:
        agent.prepare(rules)
    return agents if len(agents) > 1 else agents * (rules.players - 1)


def load_each(specs: Sequence[AgentSpec], observation: Any) -> list[SeatedAgent]:
    """An object that is listed twice gives one agent, so that a table can tell."""
    loaded: dict[int, SeatedAgent] = {}
    for spec in specs:
        if id(spec) not in loaded:
            loaded[id(spec)] = load_seated(spec, observation)
    return [loaded[id(spec)] for spec in specs]


def seat_specs(specs: AgentSpec, rules: Rules) -> list[AgentSpec]:
    """One for all the other seats, or as many as there are."""
    if is_listing(specs) and len(specs) != rules.players - 1:
        raise AgentError(
            f"A table of {rules.players} has {rules.players - 1} other seat(s), and {len(specs)} "
            "opponent(s) were listed. List one for each, or give one agent for all."
        )
    return as_list(specs)


def _stored(spec: Any, encoding: Encoding, lookahead: int | None) -> SeatedAgent:
    """A built-in agent, or one from a file."""
    if isinstance(spec, str) and is_built_in(spec):
        return _built_in(spec.strip().lower(), lookahead)
    if isinstance(spec, str) and not os.path.exists(spec):
        _refuse_misspelt(spec)
    path = user_path(spec)
    _refuse_sweep(path)
    return open_agent(path, os.fspath(spec), encoding, lookahead)


def _built_in(name: str, lookahead: int | None) -> SeatedAgent:
    if name in BASELINES:
        return Baseline(name)
    if name == "ppo":
        return ShippedPolicy(name)
    return Perfect() if name == "perfect" else ShippedJudge(name, lookahead)


def _given(thing: Any, encoding: Encoding) -> SeatedAgent:
    """From what a user has in Python."""
    if isinstance(thing, SeatedAgent):
        return thing.renewed()
    is_maker = inspect.isclass(thing.func if isinstance(thing, partial) else thing)
    make = partial(_made, thing, encoding) if is_maker else None
    agent = _adapted(thing, encoding) if make is None else make()
    if isinstance(agent, OwnAgent) and remembers(agent.own):
        if isinstance(thing, Blindfolded):
            make = thing.__maker__
        return MemoryAgent(agent, make)  # type: ignore[arg-type]
    return agent


def _made(maker: Any, encoding: Encoding) -> SeatedAgent:
    """A new agent from a user's class, or from a partial of one."""
    cure = ". Give an instance, or a functools.partial with the arguments"
    with blaming(f"Making an agent with {label(maker).partition('(')[0]}()", AgentError, cure):
        thing = maker()
    agent = _adapted(thing, encoding)
    has_own_name = agent.name != type(thing).__name__
    return agent if has_own_name else agent.named(label(maker))


def _adapted(thing: Any, encoding: Encoding) -> SeatedAgent:
    if isinstance(thing, SeatedAgent):
        return thing
    if isinstance(thing, Blindfolded):
        return ObjectAgent(thing.__wrapped__)
    act = getattr(thing, "act", None)
    if callable(act) and not _is_module(act):  # Networks often call their activation `act`.
        return ObjectAgent(thing)
    if is_model(thing):
        return model_agent(thing, encoding)
    if _is_module(thing):
        from trefliki.agents.torch.module import ModuleAgent

        return ModuleAgent(thing, encoding)
    if callable(thing):
        return FunctionAgent(thing, encoding)

    if hasattr(thing, "step") and hasattr(thing, "restart_at"):
        raise AgentError("Seat a bot of OpenSpiel with trefliki.openspiel.bot_agent(bot).")
    if isinstance(getattr(thing, "agent", None), Path):  # A Run, whose class lies a layer above.
        raise AgentError("A training run is not an agent. Give its agent's file, run.agent.")
    raise AgentError(
        f"{shown(thing)} is not an agent. Give a name ({', '.join(AGENT_NAMES)}), a path, "
        "'package.module:name', an object with act(game), a function, a torch module or a "
        "Stable-Baselines3 model."
    )


def _is_module(thing: Any) -> bool:
    return "torch" in sys.modules and isinstance(thing, sys.modules["torch"].nn.Module)


def _sampled(agent: SeatedAgent, temperature: float, epsilon: float) -> SeatedAgent:
    options = {"temperature": temperature, "epsilon": epsilon}
    suffixes = [f"@{name}={value:.15g}" for name, value in options.items() if value]
    name = agent.name + "".join(suffixes)
    if isinstance(agent, Mixture):
        members = [_sampled(member, temperature, epsilon) for member in agent.members]
        return Mixture(name, members, agent.weights)
    if isinstance(agent, Sampled):  # Both epsilons get their turn.
        either = 1 - (1 - agent.epsilon) * (1 - epsilon) if agent.epsilon else epsilon
        return Sampled(name, agent.agent, temperature or agent.temperature, either)
    return Sampled(name, agent, temperature, epsilon)


def _shares(weights: Any, names: Sequence[str]) -> list[float]:
    """A mixture's weights, as shares of 1."""
    given = (
        np.ones(len(names))
        if weights is None
        else as_array(list(weights) if is_listing(weights) else weights)
    )
    are_numbers = given.dtype.kind in "iuf" and given.shape == (len(names),)
    if not (are_numbers and np.isfinite(given).all() and given.min() >= 0 and given.max() > 0):
        raise AgentError(
            f"The mixture of {', '.join(names)} needs {len(names)} finite weights, none negative "
            f"and not all 0, not {shown(weights)}."
        )
    scaled = given / given.max()  # So that their sum cannot overflow.
    shares: list[float] = (scaled / scaled.sum()).tolist()
    return shares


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
