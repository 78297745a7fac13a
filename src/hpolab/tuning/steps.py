"""The steps from a problem to a model. ``hpolab.tune`` and notebook 07 both take them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hpolab.analysis.trials import config_of
from hpolab.optimizers.space import Config, Space
from hpolab.study.queues import Plan
from hpolab.tuning import blending, candidates, choice, splits, validation
from hpolab.tuning.assessment import Assessment, Evaluate, Results
from hpolab.tuning.choice import Choice
from hpolab.tuning.familiarity import Familiarity
from hpolab.tuning.job import Job
from hpolab.tuning.members import Member
from hpolab.tuning.problem import Problem
from hpolab.tuning.saved import Amid, SavedModel

UNTIMED_SECONDS = 300.0
"""A search that is not timed is sized as for this much processor time."""
N_BEST = 4
"""If there is time for no default, the cheapest of so many of the most useful is tried all the same."""
FIRST_SHARE = 0.5
"""Of the time. The most useful defaults that fit in it, final fits and all, are tried first, cheapest first."""


class Tuning:
    """Search ``space`` for ``objective`` as ``plan`` says; then ``choose``, ``assess``, and ``refit`` a ``model``."""

    def __init__(
        self, problem: Problem, held_out: splits.Kind = "latest", seed: int = 0, seconds: float = UNTIMED_SECONDS
    ) -> None:
        self.job = job = Job(problem, held_out, seed, seconds)
        self.split, self.space, self.objective = job.split, job.candidates.space(), job.validation(job.split.folds)
        self.defaults = job.candidates.defaults()
        self.truth = choice.truth(problem, job.split, job.split.scored)

    def plan(self, budget: int, timed: bool = False, workers: int = 4) -> Plan:
        """The defaults, and then tuning. ``frugal`` does most in a given time, but only ``smac`` is repeatable."""
        first = self._cheapest_first() if timed else self.defaults
        return Plan(
            "frugal" if timed else "smac", budget, self.job.seed, first, {"n_initial": max(len(first), 2)}, workers
        )

    def _cheapest_first(self) -> list[Config]:
        def cost(configs: list[Config]) -> float:
            features = self.job.candidates.features_cost(configs, self.job.shape.n_runs)
            trials = sum(self.job.cost(config, self.split.folds) for config in configs)
            return features + trials + sum(map(self.job.finishing_cost, configs[:N_BEST]))

        first: list[Config] = []
        for config in self.defaults:
            if cost([*first, config]) <= FIRST_SHARE * self.job.seconds:
                first.append(config)
        first = sorted(first, key=lambda config: cost([config])) or [
            min(self.defaults[:N_BEST], key=lambda one: cost([one]))
        ]
        return first + [config for config in self.defaults if config not in first]

    def choose(self, trials: pd.DataFrame) -> Choice:
        """Blend the best trials by their out-of-fold predictions."""
        space, succeeded = Space(self.space), trials[trials["status"] == "ok"].reset_index(drop=True)
        models = [
            choice.scored(self.job.problem, space.accept(config_of(succeeded, row, self.space)), metrics, self.defaults)
            for row, metrics in enumerate(succeeded[["outputs", "sharpness"]].to_dict("records"))
        ]
        return Choice.among(blending.shortlist(models, self.truth), self.truth)

    def assess(self, trials: pd.DataFrame, chosen: Choice, evaluate: Evaluate) -> Results:
        """Score the blend on the held-out runs, check it, and weigh its members again with those runs too."""
        return Assessment(self.job, chosen, evaluate).results(trials)

    def refit(
        self, results: Results, each: Callable[..., Iterable[Any]] = map, seconds: float | None = None
    ) -> Iterable[tuple[Config, Member]]:
        """The final members, fitted to all runs in ``seconds`` each. ``each`` is ``map``, or that of some threads."""
        dearest = sorted(results.models(), key=lambda model: -self.job.final_cost(model.config))
        return each(partial(self._refit, seconds or self.job.final_seconds), dearest)

    def model(self, results: Results, refitted: Iterable[tuple[Config, Member]]) -> SavedModel:
        problem = self.job.problem
        typical = problem.target.typical(problem.runs)
        answers = problem.target.answers(problem.labels[typical])
        familiarity = Familiarity.fit(problem.runs[typical], answers, list(self.job.lots), results.period)
        configs, members = zip(*refitted, strict=True)
        kinds = filter(None, map(candidates.kind_of, configs))
        parts: dict[str, Any] = {
            "target": results.target,
            "members": members,
            "weights": results.final.weights_of(configs),
            "extractors": {kind: self.job.features.extractors[kind] for kind in kinds},
            "familiarity": familiarity,
        }
        if results.amid:
            parts["amid"] = Amid.of(problem.runs, results.amid[0].weights_of(configs), results.amid[1])
        return SavedModel.model_validate(dict(problem.schema) | parts)

    def _refit(self, seconds: float, model: blending.Scored) -> tuple[Config, Member]:
        job, rows = self.job, np.arange(self.job.shape.n_runs)
        member = validation.fit(model.config, job.seed, job.problem, job.features, rows, seconds)
        return model.config, replace(member, sharpness=model.sharpness)
