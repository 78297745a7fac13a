"""The main job: check the request, fetch the data, run the notebooks, and tell the verdicts."""

import secrets
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow
from filelock import FileLock, Timeout

from hpolab import paths
from hpolab.errors import DataUnavailableError, HpolabError, InputError, unknown
from hpolab.lab import pages, runner
from hpolab.lab.context import Context, Mode
from hpolab.lab.notebook_file import NotebookFile
from hpolab.lab.profile import FULL_PROFILE, Profile
from hpolab.lab.progress import Tally
from hpolab.lab.store import Store
from hpolab.reporting.names import duration
from hpolab.study.pools import default_workers


@dataclass
class Request:
    profile: str | None = None
    mode: Mode = "train"
    notebooks: Sequence[str] = ()
    changes: dict[str, Any] = field(default_factory=dict)
    scheduler: str | None = None
    workers: int | None = None
    fresh: bool = False
    adopt: bool = False


def reproduce(request: Request) -> None:
    is_tweak = bool(request.changes or request.fresh) or any(map(_is_from_elsewhere, request.notebooks))
    profile = Profile.load(profile_name := request.profile or ("quick" if is_tweak else "check"))
    mode: Mode = "check" if profile.only_checks and request.mode == "train" and not is_tweak else request.mode
    request = replace(request, profile=profile_name, mode=mode)
    tasks = _tasks(request, profile)
    pyarrow.default_memory_pool().release_unused()  # Arrow would keep what parsing the data took, for the whole run.
    context = _context(request, profile, tasks)
    lock = paths.home() / "runs" / f"{profile.name}.lock"
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(lock, blocking=False):
            reusable = request.mode == "train" and not request.fresh
            due = [task for task in tasks if not (reusable and task.is_up_to_date(context.output))]
            if due and context.trains:
                resized = any(request.changes.keys() & profile.section(task.notebook).parameters for task in due)
                print(_estimate(due, context, resized), flush=True)
            elif request.mode == "check":
                print("Drawing the full reports from the records, and checking a sample of those.", flush=True)
            runner.run(due, context)
            if request.fresh:  # Kept until now, so that an interrupted run resumes.
                finished = context.journals.with_name(f"{context.journals.name}-finished")
                shutil.rmtree(finished, ignore_errors=True)
                context.journals.rename(finished)
            summaries = pages.write_index(context.output)
    except Timeout:
        raise HpolabError(f"Another run of the {profile.name} profile is in progress.") from None
    _conclude(request, context, summaries, {task.notebook for task in tasks}, {task.notebook for task in due})


def _is_from_elsewhere(name: str) -> bool:
    path = Path(name).expanduser()
    return path.is_file() and path.resolve().parent != paths.notebooks()


def _select(wanted: Sequence[str], profile: Profile) -> list[Path]:
    """A notebook goes by its path; one that ships, also by its name or its number."""
    shipped = {path.stem: path for path in sorted(paths.notebooks().glob("*.ipynb"))}
    for name in profile.notebooks:
        if name not in shipped:
            raise unknown("notebook", name, shipped)
    known = {
        alias: path for name, path in shipped.items() for alias in (name, path.name, name[:2], name[:2].lstrip("0"))
    }
    chosen: dict[str, Path] = {}
    for name in wanted or (shipped if profile.is_shipped else profile.notebooks):
        if (path := Path(name).expanduser()).is_file() and path.suffix == ".ipynb":
            path = path.resolve()
        elif not (path := known.get(name.removeprefix("notebooks/"))):  # type: ignore[assignment]
            raise InputError(f"There is no file {name}.") if "/" in name else unknown("notebook", name, shipped)
        if chosen.setdefault(path.stem, path) != path or path.stem == "index":
            raise InputError(f"Rename {path}: another page is called {path.stem} too.")
    return list(chosen.values())


def _tasks(request: Request, profile: Profile) -> list[runner.Task]:
    """Every parameter of every notebook is checked before any data is read."""
    files = [NotebookFile(path) for path in _select(request.notebooks, profile)]
    accepted = {file: {*file.settings_class().model_fields, *file.defaults()} - {"profile"} for file in files}
    for parameter in request.changes:
        if parameter not in (names := set().union(*accepted.values())):
            raise unknown("parameter", parameter, sorted(names))
    checked = []
    for file in files:
        section = profile.section(file.settings_class().notebook)
        given = {name: value for name, value in request.changes.items() if name in accepted[file]}
        given["profile"] = profile.name if profile.is_shipped else str(Path(str(request.profile)).resolve())
        if not profile.is_shipped:
            given = section.parameters | given
        checked.append((file, given, section, file.settings_class().resolve(file.defaults() | given, file)))
    tasks, notices = [], []
    for file, given, section, settings in checked:
        data = settings.open_data()
        try:
            if request.mode != "read":
                data.load()
        except DataUnavailableError as error:
            if request.mode != "check":
                raise
            notices.append(f"{error} Without it, its trials are read but not trained again.")
        notices.append(data.stand_in_notice)
        tasks.append(runner.Task(file.path, given, data.digest, 60 * section.cpu_minutes))
    for notice in filter(None, dict.fromkeys(notices)):
        print(notice, flush=True)
    return tasks


def _context(request: Request, profile: Profile, tasks: list[runner.Task]) -> Context:
    """Only the unchanged paper protocol writes to the committed records and reports."""
    reports, runs, is_paper = paths.home() / "reports", paths.home() / "runs", profile.name == FULL_PROFILE
    others = [task for task in tasks if not task.is_shipped]
    displaces = any(is_paper or (paths.notebooks() / task.source.name).exists() for task in others)
    name = f"{profile.name}-changed" if request.changes or displaces else profile.name
    if request.mode == "record" and name != FULL_PROFILE:
        raise InputError("Only the unchanged paper profile can be recorded.")
    context = Context(output=reports / name, journals=runs / profile.name, mode=request.mode, adopt=request.adopt)
    context.scheduler, context.workers = request.scheduler, request.workers
    context.records = profile.records and not request.fresh and (is_paper or not request.adopt)
    if request.fresh:
        context.journals = runs / f"{profile.name}-fresh"
        context.output = reports / f"{name}-fresh" if profile.records else context.output
    if request.mode == "audit":
        context.output = runs / "audit"
    context.audit_seed = secrets.randbits(32)
    return context


def _estimate(tasks: list[runner.Task], context: Context, resized: bool) -> str:
    """A profile's planning figures hold only for its own sizes."""
    left, count = 0.0, 0
    for task in tasks:
        recorded = paths.records(task.notebook) if context.records else None
        stored = Store(context.journals / task.notebook, recorded, task.data_digest).contents("*")
        trials = [trial for contents in stored for trial in contents.trials]
        spent = sum(
            {
                (trial.outcome.value, trial.outcome.train_seconds): trial.outcome.train_seconds for trial in trials
            }.values()
        )
        spent += sum(trial.job.suggest_seconds for trial in trials)
        left, count = left + max(task.cpu_seconds - spent, 15), count + len(trials)
    cores = context.workers or default_workers()
    estimate = f"Estimate: about {duration(left / cores)} on {cores} {'core' if cores == 1 else 'cores'}"
    if resized:
        estimate = "You have changed the profile's sizes, so the time left is estimated as the trials run"
    return (
        f"Running {', '.join(task.notebook for task in tasks)}.\n{estimate}, with {count:,} trials stored. "
        "Stop at any time; the same command resumes."
    )


def _conclude(
    request: Request, context: Context, summaries: list[pages.Summary], asked: set[str], ran: set[str]
) -> None:
    tally = sum((summary.tally for summary in summaries if summary.notebook in ran), Tally())
    if request.mode == "audit":
        print(f"Audit passed. {tally.checks()}")
        return
    for summary in summaries:
        if summary.notebook in asked:
            skipped = "" if summary.notebook in ran else " (page up to date)"
            print(f"\n{summary.notebook}: {summary.verdicts or 'no claims'}{skipped}")
            for line in filter(None, [summary.stand_in, *summary.findings]):
                print(f"  {line}")
    said = [tally.sentence() if ran else "", tally.checks(), f"Report: {context.output / 'index.html'}"]
    print("", *filter(None, said), sep="\n")
