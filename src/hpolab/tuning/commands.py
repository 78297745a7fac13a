"""The arguments of ``hpolab tune`` and ``hpolab predict``. Like the command itself, this imports nothing heavy."""

import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

from hpolab.datasets.sensor_files.layout import add_options, take_options
from hpolab.tuning import interrupts


def _minutes(text: str) -> float:
    if not 0 < float(text) <= 10_000:
        raise ValueError
    return float(text)


_minutes.__name__ = "number of minutes"


def add(commands: Any) -> None:
    summary = "search for a model of your own sensor files, and save it"
    tune = commands.add_parser("tune", help=summary, description=summary)
    tune.set_defaults(run=_tune)
    add_options(tune, training=True)
    tune.add_argument("--labels", type=Path, help="a file with the run columns and the target")
    tune.add_argument("--target", metavar="COLUMN", help="what to predict: numbers, or words that name classes")
    tune.add_argument("--classes", action="store_true", help="take the target's numbers as names of classes")
    tune.add_argument(
        "--until-failure", action="store_true", help="predict remaining life: each run is a unit's life, to its failure"
    )
    tune.add_argument("--horizon", type=float, metavar="N", help="with --until-failure: the most life left to predict")
    tune.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="gets the model and its report")
    size = tune.add_mutually_exclusive_group()
    size.add_argument("--minutes", type=_minutes, help="for the whole command (default: 5)")
    size.add_argument("--budget", type=int, metavar="N", help="trials, in place of --minutes")
    tune.add_argument(
        "--split", choices=["latest", "random", "machine"], help="which runs are held out (default: the latest)"
    )
    tune.add_argument("--machine", metavar="COLUMN", help="names the machine, for --split machine")
    tune.add_argument("--group", metavar="COLUMN", help="names a lot, whose runs stay on one side of every split")
    tune.add_argument("--ignore", action="append", default=[], metavar="CHANNEL", help="leave it out")
    tune.add_argument(
        "--keep", action="append", default=[], metavar="CHANNEL", help="use it, though it is a copy of the target"
    )
    tune.add_argument("--keep-wild", action="store_true", help="use even wild labels that the readings do not explain")
    tune.add_argument("--seed", type=int, default=0, help="of the split, the search and the models (default: 0)")
    tune.add_argument("--scheduler", metavar="ADDRESS", help="train the trials on the Dask cluster at tcp://…")
    tune.add_argument("--overwrite", action="store_true", help="replace the model in --out")
    summary = "print a saved model's predictions as CSV"
    predict = commands.add_parser("predict", help=summary, description=summary)
    predict.set_defaults(run=_predict)
    predict.add_argument("model", type=Path, metavar="MODEL", help="the folder that tune wrote")
    add_options(predict, training=False)


def _tune(**given: Any) -> None:
    began, layout = time.monotonic(), take_options(given)
    with interrupts.insistent():
        from hpolab.tuning.model import REPORT
        from hpolab.tuning.tune import tune

        tune(**given, **layout, say=_say, began=began)
    _say(f"Model: {given['out']}\nReport: {given['out'] / REPORT}")


def _say(text: str) -> None:
    print(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding), flush=True)


def _predict(model: Path, readings: list[Path], **given: Any) -> None:
    with interrupts.insistent():
        from hpolab.reporting.spreadsheets import as_csv
        from hpolab.tuning.model import Model

        say = partial(print, file=sys.stderr)
        predictions = Model.load(model).predict(readings, say=say, **take_options(given))
    if warned := (predictions.iloc[:, -1] != "").sum():
        say(f"Runs unlike the training runs, which the warning column explains: {warned:,} of {len(predictions):,}.")
    sys.stdout.buffer.write(as_csv(predictions).encode())
