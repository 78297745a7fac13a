"""Run notebooks, two at a time, into pages."""

import hashlib
import shutil
import sys
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from hpolab import paths
from hpolab.errors import InputError
from hpolab.lab import context as run_context
from hpolab.lab import pages
from hpolab.lab.context import Context
from hpolab.lab.notebook_file import PATH_VARIABLE
from hpolab.lab.terminal import ProgressLine
from hpolab.study.pools import default_workers

SIDE_BY_SIDE = 2
"""While one notebook starts up or draws, the other's trials keep the cores busy."""


@dataclass(frozen=True)
class Task:
    source: Path
    parameters: dict[str, Any]
    data_digest: str
    cpu_seconds: float

    @property
    def notebook(self) -> str:
        return self.source.stem

    @property
    def is_shipped(self) -> bool:
        return self.source.parent == paths.notebooks()

    def stamp(self, output: Path) -> str:
        """A digest of all that the page depends on, and of the page and its files."""
        installed = sorted(path.name for folder in sys.path for path in Path(folder).glob("*-info"))
        digest = hashlib.sha256(repr((self.parameters, self.data_digest, installed)).encode())
        folders = [paths.PACKAGE, paths.notebooks() / "profiles", paths.records(""), output / self.notebook]
        if (page := output / f"{self.notebook}.html").is_file():
            digest.update(pages.without_neighbours(page.read_text("utf-8")).encode())
        for file in [self.source, *(file for folder in folders for file in sorted(folder.rglob("*")))]:
            if file.is_file() and file.suffix not in (".pyc", ".lock") and file.name != ".stamp":
                digest.update(file.read_bytes())
        return digest.hexdigest()

    def is_up_to_date(self, output: Path) -> bool:
        """Never so for a notebook from elsewhere, which may read any file."""
        file = output / self.notebook / ".stamp"
        return self.is_shipped and file.exists() and file.read_text() == self.stamp(output)


def run(tasks: list[Task], context: Context) -> None:
    """The longest first. A notebook's page and files are replaced only when it has succeeded."""
    tasks = sorted(tasks, key=lambda task: -task.cpu_seconds)
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(SIDE_BY_SIDE) as threads:
        staged = context.model_copy(update={"output": Path(scratch), "progress": Path(scratch)})
        planned = {task.notebook: task.cpu_seconds if context.trains else 0.0 for task in tasks}
        progress = ProgressLine(Path(scratch), planned, context.workers or default_workers())
        running = {threads.submit(_run_one, task, staged, context.output): task for task in tasks}
        try:
            while running:
                for future in wait(running, 1, FIRST_COMPLETED).done:
                    future.result()
                    progress.finished(running.pop(future).notebook)
                progress.update()
        except BaseException:
            progress.say("")
            threads.shutdown(wait=False, cancel_futures=True)
            while not all(future.done() for future in running):  # A kernel may be only just starting.
                for process in psutil.Process().children(recursive=True):
                    with suppress(psutil.Error):
                        process.kill()
                wait(running, 0.2)
            raise
        progress.clear()


def _run_one(task: Task, staged: Context, output: Path) -> None:
    from hpolab.lab.kernel import execute
    from hpolab.study.worker import ENVIRONMENT

    # The data was fetched before, if it could be: no notebook shall wait for the network again.
    environment = ENVIRONMENT | {run_context.VARIABLE: staged.model_dump_json(), "HPOLAB_OFFLINE": "1"}
    environment |= {
        PATH_VARIABLE: str(task.source),
        "HPOLAB_HOME": str(paths.home()),
        "HPOLAB_DATA": str(paths.raw_data()),
    }
    kept = paths.home() / "runs" / "notebooks" / output.name / task.source.name
    executed = execute(
        task.source, task.parameters, environment, kept, Path.cwd() if task.is_shipped else task.source.parent
    )
    folder = staged.output / task.notebook
    if not (folder / "summary.json").exists():
        raise InputError(f"{task.notebook} ran, but has no page: its last cell must call report.conclude.")
    page = pages.notebook_page(executed, folder)
    shutil.rmtree(output / task.notebook, ignore_errors=True)
    shutil.copytree(folder, output / task.notebook)
    (output / f"{task.notebook}.html").write_text(page, "utf-8")
    if staged.mode == "train":
        (output / task.notebook / ".stamp").write_text(task.stamp(output))
