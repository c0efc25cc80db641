"""The config keys of `method = "ppo"`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from trefliki.envs.rewards import checked_rewards
from trefliki.train.keys import (
    AgentOrNone,
    Code,
    Count,
    Positive,
    Section,
    Share,
    Weight,
    Whole,
    Widths,
    key,
)

PPO_KEYS = ("opponents", "starts", "ppo", "league")


class Ppo(Section):
    network: Code = key(
        None, "A [network of your own](own.md#your-own-network), in place of the scorer"
    )
    observation: Code = key("features", "Its [encoding](own.md#your-own-encoding)")
    rewards: Annotated[dict[str, float] | None, BeforeValidator(checked_rewards)] = key(
        None, "[Pay for events](own.md#your-own-rewards), such as `{capture = 0.1}`"
    )
    scorer: Widths = key([32], "Hidden layers of the network that scores a move from its block")
    scorer_sees_board: bool = key(False, "It also sees the board")
    scorer_sees_squares: bool = key(False, "It also sees the move's two squares one-hot")
    critic: Widths = key([64], "Hidden layers of the critic")
    advantages: Literal["gae", "moves"] = key(
        "gae", 'Plain `MaskablePPO`, or `"moves"` for a [critic of moves](#the-methods)'
    )
    move_critic: Widths = key([32], "Its hidden layers")
    move_critic_throws: Annotated[float, Field(gt=0, le=64)] = key(
        4.0, "The throws that it learns from, for each step"
    )
    move_critic_rate: Positive = key(2e-3, "Its learning rate at the start")
    epochs: Count = key(2, "Passes over each rollout")
    gamma: Share = key(1.0, "The discount")
    clip_range: Positive = key(0.2, "As in SB3")
    entropy_weight: Weight = key(0.01, "SB3's `ent_coef`")
    value_weight: Weight = key(0.5, "SB3's `vf_coef`")
    max_grad_norm: Positive = key(0.5, "As in SB3")
    shaping: Weight = key(0.0, "The scale of [shaping](environments.md#reward-shaping)")
    coach: AgentOrNone = key(None, "An agent that knows chances. It looks at most one throw ahead.")
    coach_weight: Positive = key(10.0, "The charge for giving away a whole game's winning chances")


class LeagueKeys(Section):
    snapshots: Whole = key(0, "Frozen copies of the learner in the pool", le=256)
    snapshot_every: Count = key(1_000_000, "Steps. The oldest snapshot leaves first.")
    focus: float = key(
        2.0, "Opponents are drawn by (fair share / win rate) to this power", ge=0, le=32
    )
