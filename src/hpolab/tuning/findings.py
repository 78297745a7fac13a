"""The held-out errors, beside those of the baselines, and the sentences that tell them."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hpolab.analysis import statistics
from hpolab.analysis.statistics import Estimate
from hpolab.datasets.sensor_files.labels import examples
from hpolab.tuning import candidates
from hpolab.tuning.assessment import Results
from hpolab.tuning.job import Job
from hpolab.tuning.shape import Array

TUNED, FEW_RUNS, FEWEST_GROUPS, MOST_RESAMPLED = "The tuned model", 30, 8, 100


class Compared(NamedTuple):
    error: Estimate
    excess: Estimate
    """Over the tuned model's error."""


def count_held_out(job: Job) -> int:
    """Examples that are snapshots of one unit start on the same row, and count once."""
    return len(np.unique(job.problem.runs.starts[job.split.held_out]))


def compared(results: Results) -> dict[str, Compared]:
    """The tuned model, and then the baselines. The bootstrap resamples whole groups, if there are enough of them."""
    problem, split = results.job.problem, results.job.split
    target, labels = problem.target, problem.labels[split.held_out]
    groups = np.unique(split.groups[split.held_out], return_inverse=True)[1]
    units = groups if groups.max() + 1 >= FEWEST_GROUPS else pd.factorize(problem.runs.starts[split.held_out])[0]
    units = units * min(MOST_RESAMPLED, int(units.max()) + 1) // (units.max() + 1)
    weights = np.bincount(units, target.weights(labels))

    def sums(predictions: Array) -> Array:
        return np.bincount(units, target.weights(labels) * target.losses(predictions, labels))

    def error(losses: Array, weights: Array, axis: int) -> Any:
        return target.of_mean_loss(losses.sum(axis) / weights.sum(axis))

    def excess(losses: Array, tuned: Array, weights: Array, axis: int) -> Any:
        return error(losses, weights, axis) - error(tuned, weights, axis)

    predictions = {TUNED: results.columns["prediction"].to_numpy(labels.dtype)}
    predictions |= target.baselines(problem.runs, problem.labels, split.development, split.held_out)
    losses = {name: sums(predicted) for name, predicted in predictions.items()}
    return {
        name: Compared(
            statistics.paired(error, summed, weights),
            statistics.paired(excess, summed, losses[TUNED], weights) if name != TUNED else Estimate(0.0),
        )
        for name, summed in losses.items()
    }


def findings(results: Results) -> list[str]:
    job, errors = results.job, compared(results)
    target, count, members = job.problem.target, count_held_out(job), results.choice.members()
    chosen = candidates.title(members.models[0].config)
    if len(members.models) > 1:
        chosen = f"a blend of {len(members.models)} models, led by {chosen}"
    tuned, verdicts = errors.pop(TUNED), dict[str, list[str]]()
    for name, (error, excess) in errors.items():
        verb = "It beats" if excess.low > 0 else "It is worse than" if excess.high < 0 else "It cannot be told from"
        verdicts.setdefault(verb, []).append(f"{name[0].lower()}{name[1:]} ({error.value:.4g})")
    trials = f"{len(results.trials):,} trials" if len(results.trials) > 1 else "1 trial"
    sentences = [
        f"From {trials}, the choice is {chosen}. On {job.split.description}, {count:,} that the "
        f"search never saw, it predicts {target.name} with {'an' if target.metric == 'RMSE' else 'a'} {target.metric} "
        f"of {tuned.error.value:.4g}.",
        *target.findings(results.columns, job.problem.labels[job.split.held_out]),
        " ".join(f"{verb}: {'; '.join(names)}." for verb, names in verdicts.items()),
    ]
    if count < statistics.MIN_SAMPLES:
        sentences[-1] = "Without readings, the errors are: " + "; ".join(chain(*verdicts.values())) + "."
        sentences.append(f"Too few {target.noun} are held out to tell whether the model is truly better than that.")
    elif not next(iter(errors.values())).excess.low > 0:
        sentences.append("So these data do not show that the readings predict the target. Do not rely on this model.")
    if len(job.split.strays):
        firsts = np.unique(job.problem.runs.starts[job.split.strays], return_index=True)[1]
        sentences.append(
            f"Exact copies of {target.noun} in other groups, which only the final fit learns from: {len(firsts):,} "
            f"({examples(job.problem.runs.keys.iloc[job.split.strays[firsts]])})."
        )
    sentences += results.checks
    if statistics.MIN_SAMPLES <= count < FEW_RUNS:
        sentences.append(f"With only {count} held-out {target.noun}, these figures are rough.")
    return sentences
