"""A search for PPO's settings with Optuna, which ends the poor trials early."""

import sys

import optuna

from trefliki.train import train

TRIALS, STEPS = map(int, sys.argv[1:]) if len(sys.argv) > 1 else (12, 250_000)


def objective(trial):
    def report(point):
        trial.report(point.win_rate, point.steps)
        if trial.should_prune():
            raise optuna.TrialPruned  # The run is saved, and could be resumed.

    settings = {
        "learning_rate": trial.suggest_float("learning_rate", 1e-5, 3e-2, log=True),
        "ppo.entropy_weight": trial.suggest_float("entropy_weight", 1e-3, 1, log=True),
        "steps": STEPS,
        "games": 256,
        "selection.every": STEPS // 4,
        "selection.games": STEPS // 100,
        "report_games": STEPS // 50,
    }
    run = train("quick", overrides=settings, callback=report, progress=False)
    trial.set_user_attr("run", str(run))
    return run.curve[-1].win_rate  # Choosing by the curve leaves the report's games unseen.


sampler = optuna.samplers.TPESampler(seed=0)
pruner = optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=1)
study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
study.optimize(objective, n_trials=TRIALS)

pruned = study.get_trials(states=[optuna.trial.TrialState.PRUNED])
print(f"Pruned {len(pruned)} of {TRIALS} trials. The best has {study.best_params}.")
print(study.best_trial.user_attrs["run"])
