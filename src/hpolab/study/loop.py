"""The one loop that trains trials, of any number of studies side by side."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait

from hpolab.errors import SearchError
from hpolab.study import interrupts
from hpolab.study.outcome import Objective, Outcome
from hpolab.study.pools import Pool
from hpolab.study.queues import TrialQueue
from hpolab.study.trial import Job, Trial


def run(
    objective: Objective,
    queues: Sequence[TrialQueue],
    pool: Pool,
    known: dict[str, Outcome],
    on_trial: Callable[[Trial, bool], None] = lambda trial, trained: None,
    is_over: Callable[[], bool] = lambda: False,
) -> None:
    """Work through ``queues``, first the one with the most time left.

    ``on_trial`` is given each trial, and whether it was trained now. A job is not trained if its outcome is in
    ``known``, or if another queue has it in training. Once ``is_over()``, the trials in training are given up.
    """
    futures: dict[Future[Outcome], str] = {}
    waiting: dict[str, list[tuple[TrialQueue, Job]]] = {}

    def finish(queue: TrialQueue, trial: Trial, trained: bool) -> None:
        queue.finish(trial)
        on_trial(trial, trained)

    def start_one() -> bool:
        for queue in sorted(queues, key=lambda queue: (bool(queue.trials), -queue.seconds_left())):
            if job := queue.next_job():
                if job.key in known:
                    finish(queue, Trial(job, known[job.key]), trained=False)
                else:
                    if job.key not in waiting:
                        futures[pool.submit(objective, job.config, job.seed, job.cutoffs)] = job.key
                    waiting.setdefault(job.key, []).append((queue, job))
                return True
        return False

    with interrupts.remembered() as check_interrupt:
        while not is_over():
            has_room = not futures or len(futures) < pool.size()
            started = has_room and start_one()
            check_interrupt()  # Before any outcome is kept: an objective that caught Ctrl-C has not finished its work.
            if not started and not futures:
                return
            for future in wait(futures, 0 if started else 1, FIRST_COMPLETED).done:
                try:
                    outcome = future.result()
                except CancelledError:
                    raise SearchError("The cluster dropped a trial. The same command will go on from here.") from None
                key = futures.pop(future)
                if outcome.value is not None and not outcome.stopped:
                    known[key] = outcome
                for place, (queue, job) in enumerate(waiting.pop(key)):
                    finish(queue, Trial(job, outcome), trained=place == 0)
