"""``python -m benchmarks [PART ...]``. Run nothing else meanwhile."""

import sys
from functools import partial

from benchmarks import (
    frugal_suggestions,
    machines,
    overheads,
    race,
    remaining_life,
    search_cv,
    suggestions,
    tasks,
    training,
    transforms,
    wafers,
)
from hpolab import paths
from hpolab.errors import unknown
from hpolab.study.machine import environment

PARTS = {
    "mlp": partial(training.compare, "mlp"),
    "mnist": partial(training.compare, "mnist"),
    "forest": partial(training.compare, "forest"),
    "blocks": training.block_share,
    "suggestions": suggestions.compare,
    "frugal-suggestions": frugal_suggestions.compare,
    "race-nas": partial(race.compare, tasks.NAS_BENCH),
    "scale": overheads.scale,
    "memory": overheads.memory,
    "startup": overheads.startup,
}
ON_REQUEST = {
    "machines": machines.compare,
    "search-cv": search_cv.compare,
    "transforms": transforms.compare,
    "turbofans": remaining_life.turbofans,
    "wafers": partial(wafers.measure, copies=1, minutes=5),
    "wafers-tenfold": partial(wafers.measure, copies=10, minutes=2),
    "race": partial(race.compare, tasks.DEVELOPMENT),
    "race-held-out": partial(race.compare, tasks.HELD_OUT),
    "race-lcbench": partial(race.compare, tasks.LCBENCH_DEVELOPMENT[::2]),
    "race-lcbench-held-out": partial(race.compare, tasks.LCBENCH_HELD_OUT),
    "race-other-steps": partial(race.compare, tasks.OTHER_STEPS),
    "race-shares-held-out": partial(race.compare, tasks.SHARES_HELD_OUT),
}

if __name__ == "__main__":
    known = PARTS | ON_REQUEST
    for part in sys.argv[1:]:
        if part not in known:
            sys.exit(str(unknown("part", part, known)))
    print(environment())
    for part in sys.argv[1:] or PARTS:
        table = known[part]()
        print(f"\n{part}\n{table.to_string(float_format='{:.4g}'.format)}", flush=True)
        with paths.replacing(paths.home() / "runs" / "benchmarks" / f"{part}.csv") as scratch:
            table.to_csv(scratch)
