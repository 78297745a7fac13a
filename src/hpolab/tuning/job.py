"""A problem with its split, its features and its candidates, all sized to the time that there is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hpolab.optimizers.space import Config
from hpolab.tuning import screening, splits
from hpolab.tuning.blending import Scored
from hpolab.tuning.candidates import Candidates
from hpolab.tuning.choice import Choice
from hpolab.tuning.families import FAMILIES
from hpolab.tuning.features import LearningFeatures
from hpolab.tuning.problem import Problem
from hpolab.tuning.shape import Fold, Shape
from hpolab.tuning.validation import Stop, Validation

SEARCHED_PER_SECOND, FEWEST_SEARCHED, MOST_SEARCHED = 40, 2000, 8000
SECONDS_PER_RUN = 0.002
"""What a fit in the search may cost at most. More trees than that buys would add nothing to the comparison."""
TRIAL_SHARE, FINAL_SHARE, CHECK_SHARE, TRIFLE_SHARE = 0.08, 0.12, 0.03, 0.003
"""Of the whole time: for a trial, a final fit, a check in the report, and a fit too cheap to be worth saving."""


class Job:
    """``seconds`` is processor time. All sizes follow from it and from the data, so they are the same on resuming."""

    def __init__(self, problem: Problem, held_out: splits.Kind, seed: int, seconds: float) -> None:
        self.problem, self.seed, self.seconds, self.stop = problem, seed, seconds, Stop()
        most_searched = int(np.clip(SEARCHED_PER_SECOND * seconds, FEWEST_SEARCHED, MOST_SEARCHED))
        self.split = splits.split(problem, held_out, seed, most_searched)
        runs, labels, target = problem.runs, problem.labels, problem.target
        self.shape = Shape(
            n_runs=len(runs),
            n_channels=len(runs.channels),
            median_length=int(np.median(runs.lengths)),
            mean_length=float(runs.lengths.mean()),
            n_outputs=target.answers(labels[:1]).shape[1],
            chronological=problem.chronological,
            skewed=target.is_skewed(labels),
            seconds=seconds,
        )
        self.features = LearningFeatures(runs, self.split.development, self.shape, seed)
        self.lots = screening.lots(runs, target.answers(labels)) if target.of_whole_runs else {}
        self.candidates = Candidates(self.shape, target.families)
        self.fit_seconds = min(TRIAL_SHARE * seconds / len(self.split.folds), SECONDS_PER_RUN * len(runs))
        self.final_seconds = min(FINAL_SHARE * seconds, 6 * self.fit_seconds)
        self.folds_amid = splits.amid(problem, self.split, held_out, seed)

    def __fingerprint__(self) -> Any:
        return self.validation([Fold(self.split.development, self.split.held_out)])

    def validation(self, folds: list[Fold]) -> Validation:
        return Validation(self.problem, self.features, folds, self.fit_seconds, self.stop)

    def cost(self, config: Config, folds: Sequence[Fold]) -> float:
        return sum(
            self.candidates.fit_cost(config, len(fold.fitted), self.fit_seconds)
            + self.candidates.prediction_cost(config, fold)
            for fold in folds
        )

    def held_out_cost(self, config: Config) -> float:
        return self.cost(config, [Fold(self.split.development, self.split.held_out)])

    def finishing_cost(self, config: Config) -> float:
        """Of all that follows the search, for a member of the blend."""
        amid = self.cost(config, self.folds_amid) if FAMILIES[config["model"]].uses_time else 0.0
        return self.held_out_cost(config) + amid + self.final_cost(config)

    def final_cost(self, config: Config) -> float:
        return self.candidates.fit_cost(config, self.shape.n_runs, self.final_seconds)

    def finalists(self, choice: Choice) -> Choice:
        """The blend's members, and the models that cost next to nothing to score too."""
        costs = [self.held_out_cost(model.config) for model in choice.models]
        return choice.only(np.flatnonzero((choice.weights > 0) | (np.array(costs) < TRIFLE_SHARE * self.seconds)))

    def timely(self, choice: Choice) -> list[Scored]:
        """The models that may do far better amid the training runs than after them, if that is to be tried."""
        return [model for model in choice.models if self.folds_amid and FAMILIES[model.config["model"]].uses_time]

    def affordable(self, choice: Choice, costs: Sequence[float]) -> list[int]:
        """The places of the members that a check has time for, the heaviest first. There is at least one."""
        chosen, left = [], CHECK_SHARE * self.seconds
        heaviest = np.argsort(-choice.weights, kind="stable")[: np.count_nonzero(choice.weights)].tolist()
        for place in heaviest:
            if costs[place] <= left:
                chosen.append(place)
                left -= costs[place]
        return chosen or [min(heaviest, key=lambda place: costs[place])]
