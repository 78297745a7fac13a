"""What the user is told of failed trials."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence

from hpolab.errors import SearchError
from hpolab.study.trial import Trial

MOST_CAUSES = 3

log = logging.getLogger(__name__)


def _cause(trial: Trial) -> str:
    """Errors of one type from one line are the same, though their messages may quote each trial's values."""
    if frames := re.findall(r'File ".*", line \d+', trial.outcome.traceback):
        return f"{trial.outcome.reason.partition(':')[0]} at {frames}"
    return trial.outcome.reason


def _example(trial: Trial) -> str:
    return f"The first, {trial.job.config}: {trial.outcome.reason}\n\n{trial.outcome.traceback}".rstrip()


def are_alike(trials: Sequence[Trial]) -> bool:
    """Whether all failed, and of one cause."""
    return all(trial.outcome.value is None for trial in trials) and len(set(map(_cause, trials))) == 1


def hopeless(trials: Sequence[Trial]) -> SearchError:
    return SearchError(
        f"The first {len(trials)} trials failed with the same error, so the search was stopped. If the objective is "
        f"sound and most of the space fails, give a configuration that works in initial=. {_example(trials[0])}"
    )


def all_failed(trials: Sequence[Trial]) -> SearchError:
    return SearchError(f"All {len(trials)} trials failed. {_example(trials[0])}")


def summary(trials: Sequence[Trial]) -> str:
    """How many failed, and of which commonest causes. It is empty if none did."""
    by_cause: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        if trial.outcome.value is None:
            by_cause[_cause(trial)].append(trial)
    if not (groups := sorted(by_cause.values(), key=len, reverse=True)):
        return ""
    causes = [f"\n  {len(group)} × {group[0].outcome.reason:.300}" for group in groups[:MOST_CAUSES]]
    return f"{sum(map(len, groups))} of {len(trials)} trials failed:{''.join(causes)}"


def tell(trials: Sequence[Trial]) -> None:
    """One warning for a whole study."""
    if text := summary(trials):
        log.warning(f"{text}\nThe column 'reason' has the cause of each.")
