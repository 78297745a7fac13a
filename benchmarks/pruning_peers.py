"""Peers that stop trials early. Each search yields, for each trial, its training seconds and its final value.

A stopped trial has no final value, which is written as infinity.
"""

import copy
import math
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import optuna

from benchmarks import flaml_peers
from hpolab.optimizers import smac3, tpe
from hpolab.optimizers.space import key


def pruned_tpe(pruner, task, seed):
    """Optuna at its defaults. Hyperband is told the number of steps, and draws its brackets from the study's name."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    pruners = {
        "median": optuna.pruners.MedianPruner(),
        "hyperband": optuna.pruners.HyperbandPruner(max_resource=task.steps),
        "halving": optuna.pruners.SuccessiveHalvingPruner(),
    }
    sampler = optuna.samplers.TPESampler(seed=seed)
    study = optuna.create_study(study_name=str(seed), sampler=sampler, pruner=pruners[pruner])
    distributions = {dimension.name: tpe._distribution(dimension) for dimension in task.space.dimensions}
    while True:
        trial = study.ask(distributions)
        point = trial.params
        config = {d.name: d.value(point[d.name]) if d.choices else point[d.name] for d in task.space.dimensions}
        values, seconds = task.train(config, seed)
        for step, value in enumerate(values, 1):
            trial.report(value, step)
            if step < task.steps and trial.should_prune():
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                yield sum(seconds[:step]), math.inf
                break
        else:
            study.tell(trial, values[-1])
            yield sum(seconds), values[-1]


def multi_fidelity_smac(task, seed):
    """SMAC's facade, with the speed-ups of our ``smac``. A promoted trial pays only for its further steps."""
    from smac import MultiFidelityFacade
    from smac.runhistory.dataclasses import TrialValue

    with TemporaryDirectory() as scratch:
        scenario = smac3.UnsavedScenario(
            copy.deepcopy(task.space.configspace),
            output_directory=Path(scratch),
            deterministic=True,
            min_budget=1,
            max_budget=task.steps,
            seed=seed,
        )  # Its default of 100 trials sizes the initial design. Asking goes on past them.
        facade = MultiFidelityFacade(scenario, None, overwrite=True, logging_level=False)
    facade.runhistory._check_json_serializable = lambda *_: None
    smac3._sort_start_points(facade._acquisition_maximizer._local_search)
    smac3._speed_up(facade._model, facade._acquisition_maximizer, facade._config_selector)
    trained = {}
    while True:
        trial = facade.ask()
        config, step = task.space.config(trial.config.get_array()), round(trial.budget)
        values, seconds = task.train(config, seed)
        facade.tell(trial, TrialValue(values[step - 1]), save=False)
        before = trained.get(key(config), 0)
        trained[key(config)] = max(before, step)
        yield sum(seconds[before:step]), values[-1] if step == task.steps else math.inf


SEARCHES = {
    "blendsearch-flaml": partial(flaml_peers.with_flaml_scheduler, False),
    "blendsearch-flaml-hinted": partial(flaml_peers.with_flaml_scheduler, True),
    "blendsearch-asha": partial(flaml_peers.with_asha, False),
    "blendsearch-asha-hinted": partial(flaml_peers.with_asha, True),
    **{f"tpe-{pruner}": partial(pruned_tpe, pruner) for pruner in ("hyperband", "median", "halving")},
    "smac-multi-fidelity": multi_fidelity_smac,
}
