"""The config keys of `method = "ppo"`."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from trefliki.rules.actions import EVENTS
from trefliki.train.keys import (
    AgentOrNone,
    Code,
    Count,
    Observation,
    Positive,
    RewardWeights,
    Section,
    Share,
    Weight,
    Whole,
    Widths,
    key,
)

if TYPE_CHECKING:
    from trefliki.train.config import Config

PPO_KEYS = ("opponents", "starts", "ppo", "league")


class Ppo(Section):
    """The table `[ppo]`: the policy's network, its rewards, and how it is updated."""

    network: Code = key(None, "A network of your own, in place of the scorer")
    observation: Observation = key("features", "The policy's encoding")
    rewards: RewardWeights = key(None, "Rewards for events, such as `{capture = 0.1}`")
    scorer: Widths = key([32], "The hidden layers of the policy, unless there is a ppo.network")
    scorer_sees_board: bool = key(False, "The scorer sees the board, beside the move's features")
    scorer_sees_squares: bool = key(False, "The scorer sees the move's two squares, one-hot")
    critic: Widths = key([64], "The hidden layers of the value function that GAE uses")
    advantages: Literal["gae", "moves"] = key(
        "gae", '`"gae"` is plain `MaskablePPO`, and `"moves"` uses the afterstate critic'
    )
    move_critic: Widths = key([32], "The afterstate critic's hidden layers")
    move_critic_throws: Annotated[float, Field(gt=0, le=64)] = key(
        4.0, "How many throws the afterstate critic learns from, for each step of the policy"
    )
    move_critic_rate: Positive = key(2e-3, "The afterstate critic's learning rate at the start")
    move_critic_batch_size: Count = key(1024, "The throws in each of its gradient steps")
    move_critic_lookahead: Whole = key(0, "How many throws it searches for the advantages", le=2)
    move_critic_lag: bool = key(
        False,
        "It learns beside the policy, from each rollout's first positions, and is used one rollout "
        "late",
    )
    move_critic_factors: bool = key(False, "Its related inputs share a part of their weights")
    optimiser: Literal["adam", "muon"] = key(
        "adam", 'What updates the policy\'s matrices, with ppo.advantages = "moves"'
    )
    epochs: Count = key(2, "The passes over each rollout (SB3's `n_epochs`)")
    gamma: Share = key(1.0, "The discount of the rewards that GAE estimates")
    clip_range: Positive = key(0.2, "How far a probability's ratio may go from 1 (PPO's ε)")
    entropy_weight: Weight = key(0.01, "The weight of the entropy bonus (SB3's `ent_coef`)")
    value_weight: Weight = key(0.5, "The weight of the value loss (SB3's `vf_coef`)")
    max_grad_norm: Positive = key(0.5, "The norm to which each gradient is clipped")
    shaping: Weight = key(0.0, "The scale of potential-based shaping")
    coach: AgentOrNone = key(None, "An agent that charges each move its regret, such as `expert`")
    coach_weight: Positive = key(10.0, "The coach's charge for a regret of one whole game")


class LeagueKeys(Section):
    """The table `[league]`: the pool of opponents."""

    snapshots: Whole = key(0, "How many frozen copies of the learner the pool holds", le=256)
    snapshot_every: Count = key(1_000_000, "The steps between snapshots. The oldest leaves first.")
    focus: float = key(
        2.0, "Opponents are drawn by (fair share / win rate) to this power", ge=0, le=32
    )


def has_own_network(config: "Config") -> bool:
    """Whether the policy is any other network than our scorer, which reads only `features`."""
    return config.ppo.network is not None or config.ppo.observation != "features"


def has_dense_rewards(ppo: Ppo) -> bool:
    """Whether anything is paid beside the game's result."""
    pays_events = any(weight for name, weight in (ppo.rewards or {}).items() if name in EVENTS)
    return pays_events or ppo.shaping > 0 or ppo.coach is not None


def ignored_keys(config: "Config") -> dict[str, str]:
    """The keys that have no effect beside the config's other values, each with the reason."""
    ppo = config.ppo
    ignored: dict[str, str] = {}

    def ignore(reason: str, *keys: str) -> None:
        ignored.update(dict.fromkeys(keys, reason))

    if ppo.advantages == "gae":
        ignore(
            'ppo.advantages = "gae" has no afterstate critic',
            "ppo.move_critic",
            "ppo.move_critic_throws",
            "ppo.move_critic_rate",
            "ppo.move_critic_batch_size",
            "ppo.move_critic_lookahead",
            "ppo.move_critic_lag",
            "ppo.move_critic_factors",
        )
        ignore('ppo.advantages = "gae" is plain MaskablePPO, with Adam', "ppo.optimiser")
    elif not has_dense_rewards(ppo):
        ignore(
            'with ppo.advantages = "moves", GAE serves only ppo.rewards for events, ppo.shaping '
            "and ppo.coach",
            "ppo.gamma",
            "ppo.value_weight",
            "ppo.critic",
        )
    if ppo.coach is None:
        ignore("there is no ppo.coach", "ppo.coach_weight")

    scorer_inputs = "ppo.scorer_sees_board", "ppo.scorer_sees_squares"
    if has_own_network(config):
        ignore("the policy is not our scorer", *scorer_inputs)
        ignore("an ONNX file keeps its weights as they are", "half_precision")
    elif config.start_from is not None:
        ignore("start_from sets the network's shape", "ppo.scorer", "ppo.critic", *scorer_inputs)
    if ppo.network is not None:
        ignore("ppo.network has layers of its own", "ppo.scorer", "ppo.critic")

    if config.league.snapshots == 0:
        ignore("league.snapshots is 0", "league.snapshot_every")
    if len(config.opponents) + config.league.snapshots == 1:
        ignore("the pool holds a single opponent", "league.focus")
    return ignored
