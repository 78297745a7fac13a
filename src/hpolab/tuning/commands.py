"""The arguments of ``hpolab tune`` and ``hpolab predict``. Like the command itself, this imports nothing heavy."""

import sys
import time
from pathlib import Path
from typing import Any

from hpolab.datasets.sensor_files.layout import Layout, add_options, take_options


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
    tune.add_argument("--labels", type=Path, required=True, help="a file with the run columns and the target")
    tune.add_argument("--target", required=True, metavar="COLUMN", help="what to predict")
    tune.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="gets the model and its report")
    size = tune.add_mutually_exclusive_group()
    size.add_argument("--minutes", type=_minutes, help="for the whole command (default: 5)")
    size.add_argument("--budget", type=int, metavar="N", help="trials, in place of --minutes")
    tune.add_argument(
        "--split", choices=["latest", "random", "machine"], help="which runs are held out (default: the latest)"
    )
    tune.add_argument("--machine", metavar="COLUMN", help="names the machine, for --split machine")
    tune.add_argument("--ignore", action="append", default=[], metavar="CHANNEL", help="leave it out")
    tune.add_argument(
        "--keep", action="append", default=[], metavar="CHANNEL", help="use it, though it seems to give the target away"
    )
    tune.add_argument("--keep-wild", action="store_true", help="use labels that lie far from all others")
    tune.add_argument("--seed", type=int, default=0, help="of the split, the search and the models (default: 0)")
    tune.add_argument("--overwrite", action="store_true", help="replace the model in --out")
    summary = "print a saved model's predictions as CSV"
    predict = commands.add_parser("predict", help=summary, description=summary)
    predict.set_defaults(run=_predict)
    predict.add_argument("model", type=Path, metavar="MODEL", help="the folder that tune wrote")
    add_options(predict, training=False)


def _tune(**given: Any) -> None:
    began = time.monotonic()
    from hpolab.tuning.problem import Source
    from hpolab.tuning.tune import Request, tune

    layout = Layout(**take_options(given))
    own = {name: given.pop(name) for name in ("readings", "labels", "target", "machine", "ignore", "keep", "keep_wild")}
    given["split"] = given["split"] or ("machine" if own["machine"] else "latest")
    given["minutes"] = given["minutes"] or (5.0 if given["budget"] is None else None)
    tune(Request(Source(layout=layout, **own), **given), _say, began)


def _say(text: str) -> None:
    print(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding), flush=True)


def _predict(model: Path, readings: list[Path], **layout: Any) -> None:
    from hpolab.reporting.spreadsheets import as_csv
    from hpolab.tuning.saved import SavedModel

    predictions, notes = SavedModel.load(model).predict(readings, **take_options(layout))
    for note in notes:
        print(note, file=sys.stderr)
    sys.stdout.buffer.write(as_csv(predictions).encode())
