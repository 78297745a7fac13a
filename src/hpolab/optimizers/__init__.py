"""One ask/tell interface, with a short file per library behind it."""

import importlib
import itertools
import random
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
from threadpoolctl import ThreadpoolController

from hpolab.errors import InputError, unknown
from hpolab.optimizers.backend import Backend, Suggestion
from hpolab.optimizers.space import Config, Space, key

BACKENDS = {
    "random": "random_search.RandomSearch",
    "gp-lcb": "gpyopt.GaussianProcess",
    "gp-ei": "gpyopt.GaussianProcess",
    "gp-pi": "gpyopt.GaussianProcess",
    "smac": "smac3.Smac",
    "mars": "pysot.Mars",
    "tpe": "tpe.Tpe",
    "frugal": "frugal.Frugal",
}
MAX_REPEATS = 10


def backend_class(optimizer: str | type[Backend]) -> type[Backend]:
    """The class that a name stands for. A user's class stands for itself."""
    if isinstance(optimizer, type) and issubclass(optimizer, Backend):
        return optimizer
    if not isinstance(optimizer, str) or optimizer not in BACKENDS:
        raise unknown("optimizer", optimizer, [*BACKENDS, "a subclass of Backend"])
    module, name = BACKENDS[optimizer].split(".")
    with warnings.catch_warnings(action="ignore"), _seeded(0):  # GPyOpt's import silences all warnings.
        return cast(type[Backend], getattr(importlib.import_module(f"{__name__}.{module}"), name))


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    states = np.random.get_state(), random.getstate()
    np.random.seed(seed)
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(states[0])
        random.setstate(states[1])


class Optimizer:
    """``ask`` for a configuration, train it, ``tell`` the value. The same calls give the same answers.

    All optimizers with one seed share their initial design, which is the start of that seed's random search.
    A backend with its own start takes that instead, unless ``n_initial`` is given.
    """

    def __init__(
        self,
        optimizer: str | type[Backend],
        space: Space,
        budget: int,
        seed: int,
        initial: Sequence[Config] = (),
        options: Mapping[str, Any] | None = None,
    ) -> None:
        backend, self._threads = backend_class(optimizer), ThreadpoolController()
        name = optimizer if isinstance(optimizer, str) else optimizer.__name__
        if not (space.is_box or backend.supports_rules):
            raise InputError(f"{name} cannot search a space with conditions or forbidden clauses; smac and frugal can.")
        checked = backend.options_type.check(options or {}, f"{name} option")
        self._space, self._seed, self._initial = space, seed, initial
        self._n_initial = checked.n_initial or min(2 * (len(space.dimensions) + 1), max(2, budget // 3))
        self._backend = backend(space, name, budget, seed, checked)
        with _seeded(seed):
            if checked.n_initial is None and (start := self._backend.own_start()):
                self._initial, self._n_initial = [*initial, *start[len(initial) :]], len(start)
        self._pending: dict[str, Config] = {}
        self._values: dict[str, float] = {}
        self._unobserved: list[tuple[Config, float | None]] = []
        self._taken: set[str] = set()

    def ask(self) -> Suggestion | None:
        """A configuration never given before, or ``None`` when the space holds no more."""
        seed = int(np.random.SeedSequence([self._seed, len(self._taken)]).generate_state(1)[0])
        given = (Suggestion(config, "initial") for config in self._initial)
        origin = "initial" if len(self._taken) < self._n_initial else "random"
        drawn = (Suggestion(config, origin) for config in self._space.candidates(seed))
        modelled = self._from_model(seed) if origin == "random" else ()
        for suggestion in itertools.chain(given, modelled, drawn):
            if key(suggestion.config) not in self._taken:
                self._take(suggestion.config)
                return suggestion
        return None

    def substitute(self, asked: Config, config: Config) -> None:
        """``config`` is trained in place of the one asked for, as when a journal knows better."""
        self._taken.discard(key(asked))
        del self._pending[key(asked)]
        self._take(config)

    def tell(self, config: Config, value: float | None, seconds: float = 0.0) -> None:
        """``None`` is a failure. The model sees it as the worst value so far."""
        self._backend.spent(config, seconds)
        self._pending.pop(key(config), None)
        self._taken.add(key(config))
        self._unobserved.append((config, value))

    def _take(self, config: Config) -> None:
        self._taken.add(key(config))
        self._pending[key(config)] = config

    def _from_model(self, seed: int) -> Iterator[Suggestion]:
        values = [*self._values.values(), *(value for _, value in self._unobserved if value is not None)]
        if len(values) < 2 or len(self._taken) >= self._space.size:
            return
        worst = max(values)
        with _seeded(seed), self._threads.limit(limits=1), warnings.catch_warnings(action="ignore"):
            for config, value in self._unobserved:
                self._values[key(config)] = worst if value is None else value
                self._backend.observe(config, self._values[key(config)])
            self._unobserved.clear()
            for _ in range(MAX_REPEATS):
                suggestion = self._backend.suggest(list(self._pending.values()))
                if suggestion is None or key(suggestion.config) not in self._taken:
                    break
                self._backend.repeated(suggestion.config, self._values.get(key(suggestion.config), worst))
        if suggestion:
            yield suggestion
