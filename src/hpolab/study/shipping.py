"""Send an objective to a worker process so that it can start processes of its own there, as it can at home.

cloudpickle sends the functions of a script or a notebook whole. The pools of the standard library send them by name,
so the worker's ``__main__`` must know those names.
"""

import io
import multiprocessing
import pickle
import sys
from types import FunctionType
from typing import Any

import cloudpickle


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.from_main: dict[str, Any] = {}

    def reducer_override(self, value: Any) -> Any:
        name = value.__name__ if isinstance(value, FunctionType | type) else ""
        if name and vars(sys.modules["__main__"]).get(name) is value:
            self.from_main[name] = value
        return super().reducer_override(value)


def dumps(objective: Any) -> bytes:
    main = sys.modules["__main__"]
    if main.__name__ == "__mp_main__":  # The script's name in a pool's process, which cloudpickle does not know.
        cloudpickle.register_pickle_by_value(main)
    pickler = _Pickler(file := io.BytesIO())
    pickler.dump(objective)
    script = getattr(main, "__file__", None)
    pickler.dump((dict(pickler.from_main), script, multiprocessing.get_start_method(allow_none=True)))
    return file.getvalue()


def loads(pickled: bytes) -> Any:
    """Only for a worker process, whose ``__main__`` it changes."""
    unpickler = pickle.Unpickler(io.BytesIO(pickled))
    objective = unpickler.load()
    from_main, script, start_method = unpickler.load()
    # A pool that spawns its processes has them import the script, to find those names.
    vars(sys.modules["__main__"]).update(from_main, __file__=script, __spec__=None)
    is_standard = start_method in ("fork", "forkserver", "spawn")
    multiprocessing.set_start_method(start_method if is_standard else None, force=True)
    return objective
