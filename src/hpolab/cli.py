"""The ``hpolab`` command. It imports nothing heavy before it knows what to do."""

import argparse
import json
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hpolab import paths
from hpolab.errors import HpolabError, InputError
from hpolab.tuning import commands as tuning


def _change(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, {"None": None, "True": True, "False": False}.get(value, value)


def _count(text: str) -> int:
    if not text.isdigit() or not 1 <= int(text) <= 1024:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1024")
    return int(text)


def _add_places(command: argparse.ArgumentParser) -> None:
    command.add_argument("--workers", type=_count, help="worker processes (default: all cores, up to 16)")
    command.add_argument("--scheduler", metavar="ADDRESS", help="train on the Dask cluster at tcp://…")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="hpolab", description="Reproduce two papers on hyper-parameter optimisation, or tune on your own data."
    )
    commands = top.add_subparsers(dest="command", required=True)
    for name, mode, profile, summary in [
        ("reproduce", "train", None, "run the notebooks, and render their reports"),
        ("records", "record", "paper", "train what the records lack, and pack it into data/records"),
        ("reports", "read", "paper", "redraw the reports from stored trials, without raw data"),
        ("audit", "audit", "paper", "train the winners and a sample of stored trials again, and compare"),
    ]:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=_reproduce, mode=mode)
        default = profile or "check, or quick with --set, --fresh or a notebook of your own"
        command.add_argument(
            "--profile", default=profile, help=f"check, quick, paper, or a YAML file (default: {default})"
        )
        add = command.add_argument
        add("--notebook", dest="notebooks", action="append", default=[], metavar="NAME", help="a name, number or path")
        if mode != "read":
            _add_places(command)
        if mode == "train":
            changes = "change a parameter; the value is JSON or text"
            add("--set", dest="changes", type=_change, action="append", default=[], metavar="NAME=VALUE", help=changes)
            add("--fresh", action="store_true", help="ignore all stored trials, and compute everything anew")
        if mode == "audit":
            add("--adopt", action="store_true", help="if all match, file the records under the code as it is now")
    summary = "score every forest of Cheung et al.'s space"
    command = commands.add_parser("landscape", help=summary, description=summary)
    command.set_defaults(run=_landscape)
    command.add_argument("--out", type=Path, metavar="FILE", help="the Parquet file (default: that in data/records)")
    _add_places(command)
    tuning.add(commands)
    commands.add_parser("lab", help="open the notebooks in JupyterLab").set_defaults(run=_lab)
    return top


def _reproduce(**arguments: Any) -> None:
    from hpolab.lab.reproduce import Request, reproduce

    arguments["changes"] = dict(arguments.get("changes", ()))
    reproduce(Request(**arguments))


def _landscape(out: Path | None, **places: Any) -> None:
    from hpolab.datasets.phm import open_phm
    from hpolab.experiments.landscape.build import build
    from hpolab.experiments.landscape.table import FILE

    build(out or paths.home() / "data" / "records" / FILE, open_phm(), **places)


def _lab() -> None:
    import importlib.util
    import shutil

    if not importlib.util.find_spec("jupyterlab"):
        raise InputError("JupyterLab is not installed: pip install jupyterlab")
    notebooks = paths.home() / "notebooks"
    if not notebooks.exists():  # Installed from a wheel: the reader edits a copy.
        shutil.copytree(paths.notebooks(), notebooks)
    os.environ.update(HPOLAB_HOME=str(paths.home()), HPOLAB_DATA=str(paths.raw_data()), JUPYTER_PREFER_ENV_PATH="1")
    as_root = ["--allow-root"] if os.geteuid() == 0 else []
    # The root holds reports/ too, so that a notebook's links to its figures and tables open.
    folders = [f"--ServerApp.root_dir={paths.home()}", f"--FileContentsManager.preferred_dir={notebooks}"]
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", *as_root, *folders])


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(parser().parse_args(argv))
    del arguments["command"]
    os.environ["KERAS_BACKEND"] = "jax"  # Our networks need it, and this process is ours.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        arguments.pop("run")(**arguments)
    except (HpolabError, OSError) as error:
        print(f"hpolab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("hpolab: stopped. The same command goes on from here.", file=sys.stderr)
        return 130
    return 0
