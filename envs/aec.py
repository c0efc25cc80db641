"""The PettingZoo AEC environment.

Its checks live in the class: PettingZoo's stack of wrappers would cost more than the game itself.
"""

import copy
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Dict, Space
from pettingzoo import AECEnv
from pettingzoo.utils.env import AECIterable

from trefliki.agents.agent import PASS, AgentSpec
from trefliki.agents.own import Observation
from trefliki.arrays import Floats, Ints
from trefliki.envs.base import OneGame
from trefliki.envs.conventions import NO_WINNER, reset_needed, warn_of_forfeit
from trefliki.envs.episodes import Episodes, FixedSeatEpisodes, Outcome, player_name
from trefliki.envs.settings import Settings, action_space, unit_box
from trefliki.errors import ArgumentError, IllegalActionError
from trefliki.game.positions import seen_by
from trefliki.game.rewards import named_events
from trefliki.inputs.checks import count_of
from trefliki.inputs.messages import shown, unknown
from trefliki.rules.actions import EVENTS
from trefliki.rules.board import ACTIONS
from trefliki.rules.observation import BOARD_SIZE
from trefliki.view.screen import RENDER_FPS, RENDER_MODES

_TREFLIKS_CORNER = np.zeros(1, np.int64)


class raw_env(OneGame, AECEnv[str, Observation, Any]):
    """Trefliki for PettingZoo. A masked action raises `IllegalActionError` and changes nothing.

    Args:
        players: 2 to 4. By default 4, or as many as there are `characters`.
        observation: `"features"`, `"board"`, or a function of your own.
        render_mode: `"ansi"`, `"rgb_array"` or `"human"`.
        max_cycles: Truncate after `max_cycles * num_agents` steps.
        opponents: Agents by player, such as `{"player_1": "ppo"}`. They play by themselves, and
            `possible_agents` has only the other players.
        **rules: The options of `Rules`, `preset`, and the keywords below. Every form of the
            environment takes these.

    Keyword Args:
        rules (Rules): In place of the rule options. It may also be a dict of them.
        rewards (dict): A weight for any of `EVENTS`, which is paid on top of the result. The
            weights `"win"` and `"loss"` replace the result's own.
        events (bool): Count the events in `info["events"]`, also without `rewards`.
        starts (Positions): Each game begins from one of these, which wait for a move. A function
            from a count and a NumPy generator to `Positions` makes fresh ones.
        on_illegal (str): What a masked action does: `"forfeit"`, `"raise"`, or `"random"`, which
            plays a legal move in its place and sets `info["illegal"]`.
    """

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "name": "trefliki_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }
    _usual_on_illegal = "raise"

    def __init__(
        self,
        players: int | None = None,
        observation: Any = "features",
        render_mode: str | None = None,
        max_cycles: int | None = None,
        opponents: Mapping[str, AgentSpec] | None = None,
        **rules: Any,
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        options = {"players": players, "observation": observation}
        options |= {"on_illegal": self._usual_on_illegal} | rules
        settings = Settings(options, ("max_cycles", "opponents"))
        self._episodes = (
            Episodes(settings) if opponents is None else FixedSeatEpisodes(settings, opponents)
        )
        self.render_mode = render_mode
        self.max_cycles = max_cycles

        self._agent_of = {
            player: player_name(player) for player in self._episodes.seats[0].tolist()
        }
        self.possible_agents = list(self._agent_of.values())
        self.agents = []
        mask_space = Box(0, 1, (ACTIONS,), np.int8)
        space: Space[Any] = Dict(
            observation=self._episodes.observation_space, action_mask=mask_space
        )
        self.observation_spaces = {agent: copy.deepcopy(space) for agent in self.possible_agents}
        self.action_spaces = {agent: action_space() for agent in self.possible_agents}
        self.state_space = unit_box(BOARD_SIZE)

        self._player_of = {agent: player for player, agent in self._agent_of.items()}
        corners = np.array(self.rules.corners, np.int64)
        self._corners = {agent: corners[[player]] for agent, player in self._player_of.items()}
        self._running = False  # The game goes on, and nobody has left it.
        self._must_pass = False  # The opponents ended the game before any agent had a move.

    @property
    def max_cycles(self) -> int | None:
        """The episode is truncated after `max_cycles * num_agents` steps. It can be assigned."""
        return self._max_cycles

    @max_cycles.setter
    def max_cycles(self, cycles: int | None) -> None:
        self._max_cycles = None if cycles is None else count_of("max_cycles", cycles)

    @property
    def rewards(self) -> dict[str, float]:
        """What the last step paid each agent, as PettingZoo has it. This is not the keyword."""
        return self._rewards

    @rewards.setter
    def rewards(self, by_agent: dict[str, float]) -> None:
        if not set(by_agent) <= set(self.possible_agents):
            raise ArgumentError("Rewards for events cannot change. Give them to a new environment.")
        self._rewards = by_agent

    def observation_space(self, agent: str) -> Space[Any]:
        """A `Dict` of the `observation` and the `action_mask`.

        Args:
            agent: One of `possible_agents`, such as `"player_0"`.
        """
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        """`Discrete(4)`: action `k` moves the agent's `k`-th most advanced pawn.

        Args:
            agent: One of `possible_agents`.
        """
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a game, and throw until somebody can move.

        Args:
            seed: Fixes this game and all that follow.
            options: `pawns`, `first` and `dice`, as for `Game`. They last one episode.
        """
        self._episodes.reset_live(seed, options)
        self.agents = self.possible_agents[:]
        # PettingZoo wants a step before the end. So one agent passes, as in Trefliki-v0.
        self._must_pass = self._episodes.batch.is_live_game_over()
        self.agent_selection = self._agent_of.get(self.game.player, self.agents[0])
        self._rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"winner": NO_WINNER} for agent in self.agents}
        self._running = True
        self._steps = 0

        if self._episodes.settings.on_illegal == "random":
            self.infos = {agent: info | {"illegal": False} for agent, info in self.infos.items()}
        if self._episodes.settings.events:
            self._events_since_move = np.zeros((len(self.agents), len(EVENTS)), np.int64)
            self._add_events(np.zeros_like(self._events_since_move))

    def observe(self, agent: str) -> Observation:
        """The game from an agent's corner. Its mask is all 0 unless it is to move.

        Args:
            agent: One of `possible_agents`.
        """
        corner = self._corners.get(agent)
        if corner is None:
            raise ArgumentError(unknown("agent", agent, self.possible_agents))
        episodes = self._episodes
        episodes.refuse_before_reset()

        encoding = episodes.settings.encoding
        if encoding.function is None:
            observations, masks = episodes.batch.observed(encoding.label, corners=corner)
        else:
            observations = episodes.encoded(seen_by(episodes.batch, self._player_of[agent]))
            masks = episodes.batch.masks(corners=corner)
        if not self._running:
            masks[:] = 0
        elif self._must_pass:
            masks[0, PASS] = agent == self.agent_selection
        return {"observation": observations[0], "action_mask": masks[0]}

    def last(
        self, observe: bool = True
    ) -> tuple[Observation | None, float, bool, bool, dict[str, Any]]:
        """The selected agent's observation, reward since its last step, two end flags and info.

        Args:
            observe: With False the observation is None, which saves making it.
        """
        if not self.agents:
            raise reset_needed(self._episodes.started)
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        """The agent that is to act, again and again, until all have left.

        Args:
            max_iter: The most turns to give.
        """
        self._episodes.refuse_before_reset()
        return _Turns(self, max_iter)  # type: ignore[no-untyped-call]

    def step(self, action: Any) -> None:
        """Play the selected agent's move, and throw until somebody can move.

        Args:
            action: From 0 to 3, or None for an agent whose episode is over.
        """
        if not self.agents:
            raise reset_needed(self._episodes.started)
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:  # A wrapper may have set them.
            self._retire(action)
            return

        episodes = self._episodes
        illegal = episodes.step_live(action)
        # In a finished game it is the winner's turn, who may be an opponent.
        self.agent_selection = self._agent_of.get(episodes.game.player, mover)
        self._steps += 1
        if episodes.settings.on_illegal == "random":
            self.infos[mover] = self.infos[mover] | {"illegal": len(illegal) > 0}
        elif len(illegal):
            warn_of_forfeit('env.action_space(agent).sample(observation["action_mask"])')

        if episodes.batch.is_live_game_over() or len(illegal) or episodes.settings.events:
            self._report(mover, episodes.outcome(illegal))
        is_out_of_time = self._max_cycles and self._steps >= self._max_cycles * len(self.agents)
        if is_out_of_time and self._running:
            self.truncations.update(dict.fromkeys(self.agents, True))
            self._running = False

    def state(self) -> Floats:
        """(190,): the `board` encoding from Treflik's corner, whether or not Treflik plays."""
        self._episodes.refuse_before_reset()
        boards, _ = self._episodes.batch.observed("board", corners=_TREFLIKS_CORNER)
        state: Floats = boards[0]
        return state

    def _report(self, mover: str, outcome: Outcome) -> None:
        self._rewards.update(zip(self.possible_agents, outcome.rewards[0].tolist(), strict=True))
        self._cumulative_rewards[mover] = 0.0
        self._accumulate_rewards()
        if outcome.events is not None:
            self._events_since_move[self.possible_agents.index(mover)] = 0
            self._add_events(outcome.events[0])
        if outcome.terminated.item():
            winner = {"winner": outcome.winners.item()}
            self.infos = {agent: info | winner for agent, info in self.infos.items()}
            self.terminations.update(dict.fromkeys(self.agents, True))
            self._running = False

    def _add_events(self, latest: Ints) -> None:
        self._latest_events = latest
        self._events_since_move += latest
        for agent, counts in zip(self.possible_agents, self._events_since_move, strict=True):
            self.infos[agent] = self.infos[agent] | {"events": named_events(counts)}

    def _retire(self, action: Any) -> None:
        if action is not None:
            raise IllegalActionError(
                f"The episode is over for {self.agent_selection}, so its action must be None, "
                f"not {shown(action)}. Once every agent has left, call reset()."
            )
        self._running = False
        for agent in self.agents:  # The game cannot go on without one of its players.
            self.truncations[agent] |= not self.terminations[agent]
        self._was_dead_step(None)


class _Turns(AECIterable[str, Observation, Any]):
    """PettingZoo's own order of agents, from a generator, which is quicker."""

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        turns_left = self.max_iter
        while self.env.agents and turns_left > 0:
            turns_left -= 1
            yield self.env.agent_selection


# Some libraries, such as skrl, know an environment by its direct base classes.
class env(raw_env, AECEnv[str, Observation, Any]):
    """Trefliki for PettingZoo. A masked action forfeits, as in PettingZoo's classic games.

    It takes the arguments of `raw_env`.
    """

    _usual_on_illegal = "forfeit"
