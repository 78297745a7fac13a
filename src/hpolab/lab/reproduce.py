"""The main job: check the request, fetch the data, run the notebooks, and tell the verdicts."""

import json
import secrets
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hpolab import paths
from hpolab.errors import HpolabError, InputError, unknown
from hpolab.experiments.settings import NOTEBOOKS
from hpolab.lab.context import Context, Mode
from hpolab.lab.progress import Tally, duration
from hpolab.lab.settings import Profile
from hpolab.reporting import html, runner
from hpolab.study import journal
from hpolab.study.pools import default_workers


@dataclass
class Request:
    profile: str
    mode: Mode = "train"
    notebooks: Sequence[str] = ()
    changes: dict[str, Any] = field(default_factory=dict)
    scheduler: str | None = None
    workers: int | None = None
    fresh: bool = False
    adopt: bool = False


def reproduce(request: Request) -> None:
    profile = Profile.load(request.profile)
    tasks = _tasks(request, profile)
    context = _context(request, profile)
    lock = paths.home() / "runs" / f"{profile.name}.lock"
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(lock, blocking=False):
            reusable = request.mode == "train" and not request.fresh
            due = [task for task in tasks if not (reusable and task.is_up_to_date(context.output))]
            if due and request.mode == "train":
                print(_estimate(due, context), flush=True)
            runner.run(due, context)
            if request.fresh:  # Kept until now, so that an interrupted run resumes.
                finished = context.journals.with_name(f"{context.journals.name}-finished")
                shutil.rmtree(finished, ignore_errors=True)
                context.journals.rename(finished)
            summaries = html.write_index(context.output)
    except Timeout:
        raise HpolabError(f"Another run of the {profile.name} profile is in progress.") from None
    _conclude(request, context, summaries, {task.notebook for task in tasks}, {task.notebook for task in due})


def _select(wanted: Sequence[str], profile: Profile) -> list[str]:
    """A notebook goes by its name, its file, or its number."""
    for name in profile.notebooks:
        if name not in NOTEBOOKS:
            raise unknown("notebook", name, NOTEBOOKS)
    known = {alias: name for name in profile.notebooks for alias in (name, name[:2], name[:2].lstrip("0"))}
    for name in wanted:
        if Path(name).stem not in known:
            raise unknown("notebook", name, profile.notebooks)
    return sorted({known[Path(name).stem] for name in wanted} or profile.notebooks)


def _tasks(request: Request, profile: Profile) -> list[runner.Task]:
    """Every parameter of every notebook is checked before any data is read."""
    names = _select(request.notebooks, profile)
    accepted = {parameter for name in names for parameter in NOTEBOOKS[name].model_fields} - {"profile"}
    for parameter in request.changes:
        if parameter not in accepted:
            raise unknown("parameter", parameter, sorted(accepted))
    given, settings = {}, {}
    for name in names:
        own = {key: value for key, value in request.changes.items() if key in NOTEBOOKS[name].model_fields}
        given[name] = profile.parameters(name) | own | {"profile": request.profile}
        settings[name] = NOTEBOOKS[name].resolve(_defaults(name) | given[name])
    tasks, notices = [], []
    for name in names:
        data = settings[name].open_data()
        if request.mode != "read":
            data.load()
        notices.append(data.stand_in_notice)
        tasks.append(runner.Task(name, given[name], data.digest, 60 * profile.notebooks[name].cpu_minutes))
    for notice in filter(None, dict.fromkeys(notices)):
        print(notice, flush=True)
    return tasks


def _defaults(notebook: str) -> dict[str, Any]:
    cells = json.loads((paths.notebooks() / f"{notebook}.ipynb").read_text())["cells"]
    tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", ())]
    if not tagged:
        raise InputError(f"{notebook} has no cell tagged 'parameters'.")
    values: dict[str, Any] = {}
    try:
        exec("".join(tagged[0]["source"]), {}, values)
    except Exception as error:
        raise InputError(f"The parameters cell of {notebook} fails: {type(error).__name__}: {error}") from None
    return values


def _context(request: Request, profile: Profile) -> Context:
    """Only the unchanged protocol writes to the committed records and reports."""
    reports, runs = paths.home() / "reports", paths.home() / "runs"
    name = profile.name + "-changed" * bool(request.changes) + "-fresh" * (request.fresh and profile.records)
    context = Context(output=reports / name, journals=runs / profile.name, mode=request.mode)
    context.scheduler, context.workers = request.scheduler, request.workers
    if request.fresh:
        context.journals = runs / f"{profile.name}-fresh"
    elif profile.records and request.changes:
        context.records = paths.records()
    elif profile.records:
        context.journals = paths.records()
    if request.mode == "audit":
        context.output, context.adopt, context.audit_seed = (
            runs / "audit",
            request.adopt,
            secrets.randbits(32),
        )
    return context


def _estimate(tasks: list[runner.Task], context: Context) -> str:
    left, stored = 0.0, 0
    for task in tasks:
        files = [
            file
            for root in {context.journals, context.records}
            if root
            for file in (root / task.notebook).glob("*/*.jsonl")
        ]
        trials = [(file.parent, trial) for file in files for trial in journal.read(file).trials]
        spent = sum({(folder, trial.job.key): trial.outcome.train_seconds for folder, trial in trials}.values())
        spent += sum(trial.job.suggest_seconds for _, trial in trials)
        left, stored = left + max(task.cpu_seconds - spent, 15), stored + len(trials)
    cores = context.workers or default_workers()
    return (
        f"Running {', '.join(task.notebook for task in tasks)}.\nEstimate: about {duration(left / cores)} on {cores} "
        f"cores, with {stored:,} trials stored. Stop at any time; the same command resumes."
    )


def _conclude(
    request: Request, context: Context, summaries: list[html.Summary], asked: set[str], ran: set[str]
) -> None:
    tally = sum((summary.tally for summary in summaries if summary.notebook in ran), Tally())
    if request.mode == "audit":
        looked_up = f" and {tally.looked_up:,} looked up again" if tally.looked_up else ""
        print(f"Audit passed: {tally.trained:,} recorded trials were trained again{looked_up}, and all match.")
        return
    for summary in summaries:
        if summary.notebook in asked:
            print(
                f"\n{summary.notebook}: {summary.verdicts or 'no claims'}"
                + " (page up to date)" * (summary.notebook not in ran)
            )
            for line in filter(None, [summary.stand_in, *summary.findings]):
                print(f"  {line}")
    print(f"\n{tally.sentence()}\nReport: {context.output / 'index.html'}")
