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
from hpolab.lab import context as run_context
from hpolab.lab.context import Context
from hpolab.lab.terminal import ProgressLine
from hpolab.reporting import html
from hpolab.study.pools import default_workers

SIDE_BY_SIDE = 2
"""While one notebook starts up or draws, the other's trials keep the cores busy."""


@dataclass(frozen=True)
class Task:
    notebook: str
    parameters: dict[str, Any]
    data_digest: str
    cpu_seconds: float

    @property
    def source(self) -> Path:
        return paths.notebooks() / f"{self.notebook}.ipynb"

    def stamp(self, output: Path) -> str:
        """A digest of all that the page depends on, and of the page and its files."""
        installed = sorted(path.name for folder in sys.path for path in Path(folder).glob("*-info"))
        digest = hashlib.sha256(repr((self.parameters, self.data_digest, installed)).encode())
        folders = [
            paths.PACKAGE,
            paths.notebooks() / "profiles",
            paths.records() / self.notebook,
            output / self.notebook,
        ]
        files = [
            self.source,
            paths.landscape(),
            output / f"{self.notebook}.html",
            *(file for folder in folders for file in sorted(folder.rglob("*"))),
        ]
        for file in files:
            if file.is_file() and file.suffix not in (".pyc", ".lock") and file.name != ".stamp":
                digest.update(file.read_bytes())
        return digest.hexdigest()

    def is_up_to_date(self, output: Path) -> bool:
        file = output / self.notebook / ".stamp"
        return file.exists() and file.read_text() == self.stamp(output)


def run(tasks: list[Task], context: Context) -> None:
    """The longest first. A notebook's page and files are replaced only when it has succeeded."""
    tasks = sorted(tasks, key=lambda task: -task.cpu_seconds)
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(SIDE_BY_SIDE) as threads:
        staged = context.model_copy(update={"output": Path(scratch), "progress": Path(scratch)})
        planned = {task.notebook: task.cpu_seconds * (context.mode == "train") for task in tasks}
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
        print("\r\x1b[K" * sys.stdout.isatty(), end="")


def _run_one(task: Task, staged: Context, output: Path) -> None:
    from hpolab.lab.kernel import execute
    from hpolab.study.worker import ENVIRONMENT

    # The data was fetched before, if it could be: no notebook shall wait for the network again.
    environment = ENVIRONMENT | {run_context.VARIABLE: staged.model_dump_json(), "HPOLAB_OFFLINE": "1"}
    kept = paths.home() / "runs" / "notebooks" / output.name / task.source.name
    executed = execute(task.source, task.parameters, environment, kept)
    folder = staged.output / task.notebook
    page = html.notebook_page(executed, html.Summary.model_validate_json((folder / "summary.json").read_text()))
    shutil.rmtree(output / task.notebook, ignore_errors=True)
    shutil.copytree(folder, output / task.notebook)
    (output / f"{task.notebook}.html").write_text(page)
    if staged.mode == "train":
        (output / task.notebook / ".stamp").write_text(task.stamp(output))
