"""``python -m benchmarks [PART ...]``. Run nothing else meanwhile."""

import sys
from functools import partial

from benchmarks import overheads, suggestions, training
from hpolab import paths
from hpolab.errors import unknown
from hpolab.study.machine import environment

PARTS = {
    "mlp": partial(training.compare, "mlp"),
    "mnist": partial(training.compare, "mnist"),
    "forest": partial(training.compare, "forest"),
    "blocks": training.block_share,
    "suggestions": suggestions.compare,
    "scale": overheads.scale,
    "memory": overheads.memory,
    "startup": overheads.startup,
}

if __name__ == "__main__":
    for part in sys.argv[1:]:
        if part not in PARTS:
            sys.exit(str(unknown("part", part, PARTS)))
    print(environment())
    for part in sys.argv[1:] or PARTS:
        table = PARTS[part]()
        print(f"\n{part}\n{table.to_string(float_format='{:.4g}'.format)}", flush=True)
        with paths.replacing(paths.home() / "runs" / "benchmarks" / f"{part}.csv") as scratch:
            table.to_csv(scratch)
