"""The steps from a problem to a saved model. ``hpolab tune`` and notebook 07 both take them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from hpolab.analysis.trials import config_of
from hpolab.optimizers.space import Config
from hpolab.study.outcome import Objective
from hpolab.study.queues import Plan
from hpolab.tuning import assessment, candidates, splits
from hpolab.tuning.problem import Problem
from hpolab.tuning.report import Results
from hpolab.tuning.saved import SavedModel

Evaluate = Callable[[str, Objective, Mapping[str, Config], Iterable[int]], pd.DataFrame]
"""As ``Lab.evaluate``: a stage's name, its objective, configurations by label, and seeds; a row for each."""


@dataclass
class Tuning:
    """Search ``space`` for ``objective`` as ``plan`` says; then ``choose``, ``assess`` and ``save``."""

    problem: Problem
    held_out: splits.Kind = "latest"
    seed: int = 0

    def __post_init__(self) -> None:
        self.split = splits.split(self.problem, self.held_out, self.seed)
        self.space, self.untuned = candidates.space_for(self.problem.runs), candidates.starts(self.problem.runs)
        runs, labels = self.problem.runs[self.split.searched].packed(), self.problem.labels[self.split.searched]
        self.objective = partial(assessment.validate, runs=runs, labels=labels, folds=self.split.folds)

    def plan(self, budget: int, timed: bool = False, workers: int = 4) -> Plan:
        """``frugal`` does most in a given time, but only ``smac`` is repeatable."""
        first = list(self.untuned.values())
        return Plan("frugal" if timed else "smac", budget, self.seed, first, {"n_initial": 6}, workers)

    def choose(self, trials: pd.DataFrame, evaluate: Evaluate) -> Config:
        """The best trial. If the search saw only some runs, each model's best first meets the others on all."""
        bests = trials.dropna(subset="value").sort_values("value", kind="stable").drop_duplicates("model")
        finalists = {candidates.NAMES[name]: config_of(trials, row, self.space) for row, name in bests["model"].items()}
        if not self.split.playoff or len(finalists) == 1:
            return next(iter(finalists.values()))
        runs, labels = self.problem.runs[self.split.development], self.problem.labels[self.split.development]
        playoff = partial(assessment.validate, runs=runs, labels=labels, folds=self.split.playoff)
        errors = evaluate("play-off", playoff, finalists, [self.seed]).set_index("label")["value"]
        found = ", ".join(f"{name} {error:.4g}" for name, error in errors.items())
        self.problem.notes.append(f"Each model's best was scored again, on all runs not held out. RMSE: {found}.")
        return finalists[str(errors.idxmin())]

    def assess(self, trials: pd.DataFrame, config: Config, evaluate: Evaluate) -> Results:
        """Score the choice and two untuned models on the held-out runs."""
        objective = partial(assessment.assess, problem=self.problem, split=self.split)
        configs = {"tuned": config | {"importance": True}} | {name: self.untuned[name] for name in ("drift", "forest")}
        scores = evaluate("held-out", objective, configs, [self.seed]).set_index("label")
        return Results(self.problem, self.split, trials, config, {str(name): row for name, row in scores.iterrows()})

    def save(self, results: Results, folder: Path) -> None:
        """The choice, refitted to all runs."""
        predictor = assessment.fit(results.config, self.seed, self.problem.runs, self.problem.labels)
        SavedModel.of(self.problem, self.split, results.config, results.scores["tuned"], predictor).save(folder)
