"""Score the choice on the runs that the search never saw, and check what could make that score untrue."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hpolab.optimizers.space import Config, key
from hpolab.study.outcome import Objective
from hpolab.tuning import candidates, importance, splits, validation
from hpolab.tuning import choice as choosing
from hpolab.tuning.blending import Scored
from hpolab.tuning.choice import Choice
from hpolab.tuning.familiarity import Period
from hpolab.tuning.features import Features, LearningFeatures, evenly
from hpolab.tuning.job import CHECK_SHARE, Job
from hpolab.tuning.shape import Array, Fold
from hpolab.tuning.targets import AnyTarget
from hpolab.tuning.targets.target import Blended, Widening
from hpolab.tuning.validation import Validation, as_stored

Evaluate = Callable[[str, Objective, Mapping[str, Config], Iterable[int]], pd.DataFrame]
"""As ``Lab.evaluate``: a stage's name, its objective, configurations by label, and seeds; a row for each."""
MAX_SHUFFLED, SHUFFLING_SECONDS = 3000, 2e-7
"""Runs, and seconds per reading."""
MOST_SHUFFLING_SHARE = 0.15
"""Of the whole time. Shuffling costs the square of the number of channels, and is left out if it would take more."""


@dataclass(frozen=True)
class Results:
    job: Job
    trials: pd.DataFrame
    choice: Choice
    """Made without the held-out runs."""
    outputs: list[Array]
    """Of each of its models, on the held-out runs."""
    columns: pd.DataFrame
    """What ``predict`` would print for them."""
    importance: "pd.Series[float] | None"
    checks: list[str]
    final: Choice
    """The members of the saved model, weighed again with the held-out runs too."""
    target: AnyTarget
    """Calibrated for those members."""
    period: Period | None
    amid: tuple[Choice, AnyTarget] | None
    """A second blend with its calibration, for runs that ran amid the training runs rather than after them."""

    def models(self) -> list[Scored]:
        """Those of both saved blends."""
        both = [*self.final.models, *(self.amid[0].models if self.amid else ())]
        return list({key(model.config): model for model in both}.values())


@dataclass(frozen=True)
class HeldOut:
    """An objective: fit to all development runs, and predict the others. ``config`` may ask for ``shuffled`` runs."""

    job: Job

    def __fingerprint__(self) -> Any:
        return "held-out", self.job

    def __call__(self, config: Config, seed: int) -> dict[str, Any]:
        job, problem, held_out = self.job, self.job.problem, self.job.split.held_out
        member = validation.fit(config, seed, problem, job.features, job.split.development, job.fit_seconds)
        outputs = member.outputs(problem.target, job.features, held_out)
        found = {"outputs": outputs}
        if problem.wild:
            features = Features(problem.wild.runs, job.features.extractors)
            found["wild"] = member.outputs(problem.target, features, np.arange(len(problem.wild.runs)))
        if config.get("shuffled"):
            runs = problem.runs[held_out[_shuffled_places(job)]]
            found["shuffled_outputs"] = importance.shuffled_outputs(
                member, problem.target, job.features.extractors, runs
            )
        value = problem.target.error(problem.target.predictions(outputs), problem.labels[held_out])
        return {"value": value} | {name: as_stored(values) for name, values in found.items()}


def _shuffled_places(job: Job) -> Array:
    per_run = SHUFFLING_SECONDS * job.shape.n_channels * job.shape.mean_length
    total = min(MAX_SHUFFLED, int(CHECK_SHARE * job.seconds / per_run / 4))
    return importance.sample(job.split.held_out, job.shape.n_channels, total)


class Assessment:
    def __init__(self, job: Job, choice: Choice, evaluate: Evaluate) -> None:
        self._job, self._choice, self._evaluate = job, job.finalists(choice), evaluate
        self._timely = job.timely(choice)
        self._problem, self._split, self._target = job.problem, job.split, job.problem.target

    def results(self, trials: pd.DataFrame) -> Results:
        choice, split, labels = self._choice, self._split, self._problem.labels
        shuffling = self._to_shuffle()
        rows = self._run("held-out", HeldOut(self._job), choice, shuffling)
        outputs = self._sharpened(choice, rows["outputs"])
        target = self._target.calibrated(choice.blended(), labels[split.scored], split.groups[split.scored])
        columns = target.columns(choice.blended(outputs), Widening())
        error = target.error(columns["prediction"].to_numpy(labels.dtype), labels[split.held_out])

        everywhere = np.append(split.scored, split.held_out)
        models = [
            model._replace(outputs=np.vstack([model.outputs, held_out]))
            for model, held_out in zip(choice.models, outputs, strict=True)
        ]
        final = Choice.among(models, choosing.truth(self._problem, split, everywhere)).members()
        # The first choice never saw the held-out runs, so its errors on them are not flattered by the choosing.
        seen = Blended(
            *map(
                np.concatenate,
                zip(final.blended().take(slice(len(split.scored))), choice.blended(outputs), strict=True),
            )
        )
        target = self._target.calibrated(seen, labels[everywhere], split.groups[everywhere])

        checks = [*self._with_wild(rows, error), *self._without_suspects(outputs), *self._on_new_lots()]
        rises = self._importance(shuffling, rows, outputs) if shuffling else None
        amid, period = self._amid(final, checks), self._period()
        return Results(self._job, trials, choice, outputs, columns, rises, checks, final, target, period, amid)

    def _run(self, stage: str, objective: Objective, choice: Choice, shuffling: Iterable[int] = ()) -> pd.DataFrame:
        """A row per model. The dearest start first, so that all end together."""
        configs = {
            str(place): model.config | ({"shuffled": True} if place in shuffling else {})
            for place, model in enumerate(choice.models)
        }
        dearest = dict(sorted(configs.items(), key=lambda item: -self._job.held_out_cost(item[1])))
        return self._evaluate(stage, objective, dearest, [self._job.seed]).set_index("label").loc[list(configs)]

    def _sharpened(self, choice: Choice, stored: Iterable[Any]) -> list[Array]:
        pairs = zip(choice.models, stored, strict=True)
        return [choosing.sharpened(self._problem, outputs, model.sharpness) for model, outputs in pairs]

    def _check(self, stage: str, objective: Validation) -> tuple[list[int], Array]:
        """The members that there is time for, and their blend's outputs on the objective's folds."""
        costs = [self._job.cost(model.config, objective.folds) for model in self._choice.models]
        if objective.features is not self._job.features:
            costs = [
                cost + self._features_cost(model.config, self._job.shape.n_runs)
                for cost, model in zip(costs, self._choice.models, strict=True)
            ]
        places = self._job.affordable(self._choice, costs)
        few = self._choice.only(places)
        return places, few.blended(self._sharpened(few, self._run(stage, objective, few)["outputs"])).outputs

    def _features_cost(self, config: Config, n_runs: int) -> float:
        return self._job.candidates.features_cost([config], n_runs)

    def _error(self, outputs: Array, rows: Array) -> float:
        return self._target.error(self._target.predictions(outputs), self._problem.labels[rows])

    def _to_shuffle(self) -> list[int]:
        shape = self._job.shape
        if shape.n_channels == 1 or not self._target.of_whole_runs:
            return []
        n_runs = len(_shuffled_places(self._job)) * shape.n_channels
        least = SHUFFLING_SECONDS * n_runs * shape.n_channels * shape.mean_length / 4
        costs = [least + self._features_cost(model.config, n_runs) for model in self._choice.models]
        places = self._job.affordable(self._choice, costs)
        return places if costs[places[0]] < MOST_SHUFFLING_SHARE * self._job.seconds else []

    def _importance(self, places: list[int], rows: pd.DataFrame, outputs: list[Array]) -> "pd.Series[float]":
        few, sampled = self._choice.only(places), _shuffled_places(self._job)
        labels, channels = self._problem.labels[self._split.held_out[sampled]], self._problem.runs.channels
        before = self._target.search_value(few.blended([outputs[place][sampled] for place in places]).outputs, labels)
        shuffled = few.blended(self._sharpened(few, rows["shuffled_outputs"].iloc[places])).outputs
        after = [self._target.search_value(part, labels) for part in np.split(shuffled, len(channels))]
        return pd.Series(after, channels) - before

    def _with_wild(self, rows: pd.DataFrame, error: float) -> list[str]:
        if not (wild := self._problem.wild):
            return []
        outputs = self._choice.blended(self._sharpened(self._choice, rows["wild"])).outputs
        squares = self._target.losses(self._target.predictions(outputs), wild.labels)
        share = len(wild.labels) / (len(wild.labels) + len(self._problem.labels))
        with_them = np.sqrt((1 - share) * error**2 + share * squares.mean())
        return [
            f"That is without the runs with wild labels, of which there are {len(wild.labels):,}. With them, at their "
            f"share of {share:.2%} of the runs, the RMSE is {with_them:.4g}."
        ]

    def _without_suspects(self, outputs: list[Array]) -> list[str]:
        job, names, held_out = self._job, self._problem.suspects, self._split.held_out
        if not names:
            return []
        advice = (
            f"These channels follow {self._target.name} very closely, or have its name: {', '.join(names)}. They are "
            "used; if one is known only after the target is, leave it out with --ignore."
        )
        runs = self._problem.runs.without(names)
        if not runs.channels:
            return [f"{advice} Without them, no channel would be left."]
        features = LearningFeatures(
            runs, self._split.development, replace(job.shape, n_channels=len(runs.channels)), job.seed
        )
        folds = [Fold(self._split.development, held_out)]
        objective = Validation(replace(self._problem, runs=runs), features, folds, job.fit_seconds, job.stop)
        places, without = self._check("without-suspects", objective)
        used = self._choice.only(places).blended([outputs[place] for place in places]).outputs
        return [
            f"{advice} The {self._target.metric} of {self._who(places)} is {self._error(used, held_out):.4g} with "
            f"them, and {self._error(without, held_out):.4g} without them."
        ]

    def _on_new_lots(self) -> list[str]:
        """For the first column of lots that the split does not keep whole."""
        rows, strata = np.arange(len(self._problem.labels)), self._target.strata(self._problem.labels)
        for name, levels in self._job.lots.items():
            is_cut = np.isin(levels[self._split.held_out], levels[self._split.development]).mean() > 0.2
            if is_cut and (folds := splits.folds(rows, pd.factorize(levels)[0], strata, repeat=False)):
                places, outputs = self._check("new-lots", self._job.validation(folds))
                error = self._error(outputs, np.concatenate([fold.scored for fold in folds]))
                return [
                    f"Runs that share a value of {name} have alike labels, and the held-out runs share theirs with "
                    f"runs that were learnt from. On unseen lots, whose {name} is new, the {self._target.metric} of "
                    f"{self._who(places)} is {error:.4g}. If new runs will come from new lots, give --group {name}."
                ]
        return []

    def _who(self, places: list[int]) -> str:
        return "the model" if len(places) == np.count_nonzero(self._choice.weights) else "a part of the blend"

    def _amid(self, final: Choice, checks: list[str]) -> tuple[Choice, AnyTarget] | None:
        """Where only some runs are measured, the others lie between labelled ones, whose labels say much about them."""
        if not self._timely:
            return None
        folds, timely = self._job.folds_amid, [model.config for model in self._timely]
        others = final.only(
            self._job.affordable(final, [self._job.cost(model.config, folds) for model in final.models])
        )
        models = [*self._timely, *(model for model in others.models if model.config not in timely)]
        entered, rows = Choice(models, np.ones(len(models))), np.concatenate([fold.scored for fold in folds])
        outputs = self._sharpened(entered, self._run("amid", self._job.validation(folds), entered)["outputs"])
        models = [model._replace(outputs=found) for model, found in zip(models, outputs, strict=True)]
        choice = Choice.among(models, choosing.truth(self._problem, self._split, rows)).members()
        checks.append(
            "A run that ran amid the training runs, rather than after them, is predicted by a second blend, led by "
            f"{candidates.title(choice.models[0].config)}. On the {len(rows):,} such runs by which it was weighed, "
            f"its {self._target.metric} is {self._error(choice.blended().outputs, rows):.4g}."
        )
        return choice, self._target.calibrated(choice.blended(), self._problem.labels[rows], rows)

    def _period(self) -> Period | None:
        """With the drift that a model of the first half of the runs meets in the second half."""
        times, half = self._problem.runs.start_times, len(self._problem.labels) // 2
        if not (self._problem.chronological and self._target.of_whole_runs and times[0] < times[-1]):
            return None
        later = evenly(np.arange(half, len(times)), splits.ENOUGH_SCORED)
        drift, ages = 0.0, times[later] - times[half - 1]
        if self._job.shape.n_outputs == 1 and ages.any():
            _, outputs = self._check("ageing", self._job.validation([Fold(np.arange(half), later)]))
            errors = (outputs - self._target.answers(self._problem.labels[later]))[:, 0]
            slope = errors @ ages / (ages @ ages)
            chance = np.square((errors - slope * ages) * ages).sum() / (ages @ ages) ** 2
            drift = float(np.sqrt(max(slope**2 - 2 * chance, 0)))
        return Period(float(times[0]), float(times.max()), drift)
