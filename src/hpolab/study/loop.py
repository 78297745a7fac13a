"""The one loop that trains trials, of any number of studies side by side."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait

from hpolab.errors import SearchError
from hpolab.study.agendas import Agenda
from hpolab.study.outcome import Objective, Outcome
from hpolab.study.pools import Pool
from hpolab.study.trial import Job, Trial


def run(
    objective: Objective,
    agendas: Sequence[Agenda],
    pool: Pool,
    known: dict[str, Outcome],
    on_trial: Callable[[Trial, bool], None] = lambda trial, trained: None,
    is_over: Callable[[], bool] = lambda: False,
) -> None:
    """Work through ``agendas``, the one with most left first. ``on_trial`` hears if a trial was trained.

    A job whose outcome is in ``known``, or that is in training for another agenda, is not trained again.
    Once ``is_over``, the trials in training are given up.
    """
    futures: dict[Future[Outcome], str] = {}
    waiting: dict[str, list[tuple[Agenda, Job]]] = {}

    def finish(agenda: Agenda, trial: Trial, trained: bool) -> None:
        agenda.finish(trial)
        on_trial(trial, trained)

    def start_one() -> bool:
        for agenda in sorted(agendas, key=lambda agenda: (bool(agenda.trials), -agenda.seconds_left())):
            if job := agenda.next_job():
                if job.key in known:
                    finish(agenda, Trial(job, known[job.key]), trained=False)
                else:
                    if job.key not in waiting:
                        futures[pool.submit(objective, job.config, job.seed)] = job.key
                    waiting.setdefault(job.key, []).append((agenda, job))
                return True
        return False

    while not is_over():
        has_room = not futures or len(futures) < pool.size()
        started = has_room and start_one()
        if not started and not futures:
            return
        for future in wait(futures, 0 if started else 1, FIRST_COMPLETED).done:
            try:
                outcome = future.result()
            except CancelledError:
                raise SearchError("The cluster dropped a trial. The same command will go on from here.") from None
            key = futures.pop(future)
            if outcome.value is not None:
                known[key] = outcome
            for place, (agenda, job) in enumerate(waiting.pop(key)):
                finish(agenda, Trial(job, outcome), trained=place == 0)
