"""Start a search from the trials of earlier ones."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace

from hpolab.errors import InputError
from hpolab.study.journal import Journal
from hpolab.study.results import Study, load
from hpolab.study.resuming import Watch, disagreement
from hpolab.study.running import Runner
from hpolab.study.trial import Trial

Source = str | os.PathLike[str] | Study

log = logging.getLogger(__name__)


def reusable(sources: Source | Sequence[Source], runner: Runner) -> list[Trial]:
    """The trials that succeeded, and that lie in the runner's space. They must be of the runner's objective."""
    found = []
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        study = source if isinstance(source, Study) else load(source)  # type: ignore[arg-type]
        _check_objective(study, runner)
        fitting = [
            Trial(replace(trial.job, config=config), trial.outcome)
            for trial in study.recorded
            if trial.status == "ok" and (config := runner.space.fitting(trial.job.config))
        ]
        if not fitting:
            log.warning(f"No trial of {study.journal or 'the earlier study'} lies in this space, so none is reused.")
        found += fitting
    return found


def _check_objective(study: Study, runner: Runner) -> None:
    advice = "Search without reuse="
    if study.journal:
        watch = Watch(runner.objective, study.space, runner.version, study.journal)
        watch.check(Journal(study.journal, {}), runner.train, advice)
    elif runner.version is None and (cause := disagreement(study.recorded, runner.train)):
        raise InputError(
            f"The study to reuse is of a different objective: {cause}. {advice}. If its results still hold, vouch "
            'for them with a version, such as search(..., version="2").'
        )
