"""TorchRL's PPO in self-play on the Parallel form: one masked policy plays both seats."""

import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import PettingZooWrapper, check_env_specs
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss, ValueEstimators

import trefliki

# The AEC environment goes in the same way, with one group for each player.
check_env_specs(PettingZooWrapper(trefliki.env(players=2), use_mask=True, categorical_actions=True))

env = PettingZooWrapper(trefliki.parallel_env(players=2), use_mask=True, categorical_actions=True)
seen, size = ("player", "observation", "observation"), 318
actor = ProbabilisticActor(
    TensorDictModule(MLP(size, 4, num_cells=[64]), [seen], [("player", "logits")]),
    in_keys={"logits": ("player", "logits"), "mask": ("player", "action_mask")},
    out_keys=[("player", "action")],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = TensorDictModule(MLP(size, 1, num_cells=[64]), [seen], [("player", "state_value")])

loss = ClipPPOLoss(actor, critic, normalize_advantage=False)
keys = {name: ("player", name) for name in ("action", "reward", "done", "terminated")}
loss.set_keys(**keys, value=("player", "state_value"))
loss.make_value_estimator(ValueEstimators.GAE, gamma=1.0, lmbda=0.9)
optimiser = torch.optim.Adam(loss.parameters(), lr=1e-3)

returns = []
for _ in range(10):  # Enough to see it run. A strong policy takes millions of steps.
    with torch.no_grad():
        game = env.rollout(10_000, actor)
        loss.value_estimator(game)
    losses = loss(game)
    optimiser.zero_grad()
    (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
    optimiser.step()
    returns.append(game["next", "player", "reward"].sum().item())
print(f"Played {len(returns)} games, with returns that add up to {sum(returns):.0f}")
