"""One ask/tell interface, with a short file per library behind it."""

import importlib
import itertools
import logging
import math
import random
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np
from threadpoolctl import ThreadpoolController

from hpolab.errors import InputError, unknown
from hpolab.optimizers import isolation, units
from hpolab.optimizers.backend import Backend, Curve, Suggestion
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
MODEL_ERRORS = (ArithmeticError, RuntimeError, ValueError)
"""What a fit raises when the numbers defeat it. Any other error is a slip in the code, and ends the search."""


log = logging.getLogger(__name__)


def backend_class(optimizer: str | type[Backend]) -> type[Backend]:
    """The class that a name stands for. A user's class stands for itself."""
    if isinstance(optimizer, type) and issubclass(optimizer, Backend):
        return optimizer
    if not isinstance(optimizer, str) or optimizer not in BACKENDS:
        raise unknown("optimizer", optimizer, [*BACKENDS, "a subclass of Backend"])
    return _imported(*BACKENDS[optimizer].split("."))


def name_of(optimizer: str | type[Backend]) -> str:
    return optimizer if isinstance(optimizer, str) else backend_class(optimizer).__name__


@cache
def _imported(module: str, name: str) -> type[Backend]:
    """Importing GPyOpt silences all warnings, and importing pySOT draws from Python's generator."""
    with isolation.TURN, warnings.catch_warnings(action="ignore"):
        state = random.getstate()
        imported = importlib.import_module(f"{__name__}.{module}")
        random.setstate(state)
    return cast(type[Backend], getattr(imported, name))


@cache
def _thread_pools(backend: type[Backend]) -> ThreadpoolController:
    """They are slow to find, and each backend's import may have added some."""
    return ThreadpoolController()


class Result(NamedTuple):
    config: Config
    value: float | None
    seconds: float
    curve: Curve | None = None

    def whole_curve(self) -> Curve:
        """With a last step for a plain result or a failure, which no generator yielded."""
        values, seconds, stopped = self.curve or Curve((), ())
        if values and self.value is not None:
            return Curve(values, seconds, stopped)
        last = math.inf if self.value is None else self.value
        return Curve([*values, last], [*seconds, max(self.seconds - sum(seconds), 0)])


class Optimizer:
    """``ask`` for a configuration, train it, ``tell`` the value. The same calls give the same answers.

    All optimizers with one seed share their initial design, which is the start of that seed's random search.
    A backend with its own start takes that instead, unless ``n_initial`` or ``shared_start`` is given.
    """

    def __init__(
        self,
        optimizer: str | type[Backend],
        space: Space,
        budget: int,
        seed: int,
        initial: Sequence[Config] = (),
        options: Mapping[str, Any] | None = None,
        shared_start: bool = False,
    ) -> None:
        self._class, self._name = backend_class(optimizer), name_of(optimizer)
        if not (space.is_box or self._class.supports_rules):
            raise InputError(
                f"{self._name} cannot search a space with conditions or forbidden clauses; smac and frugal can."
            )
        self._options = self._class.options_type.check(options or {}, f"{self._name} option")
        self._space, self._budget, self._seed, self._initial = space, budget, seed, initial
        self._n_initial = self._options.n_initial or min(2 * (len(space.dimensions) + 1), max(2, budget // 3))
        self._never_stopped = {key(config) for config in initial}
        self._shared_start, self._has_steps = shared_start, False
        self._pending: dict[str, Config] = {}
        self._taken: set[str] = set()
        self._results: list[Result] = []
        self._successes, self._worst = 0, -math.inf
        self._first_values: set[float] = set()
        self._observed: dict[str, float] = {}
        """The value that the backend was given for each configuration, failed ones included."""
        self._units = units.Units()
        self._is_broken = self._has_warned = False
        with self._isolated(seed):
            self._build_backend()
            if self._options.n_initial is None and not shared_start and (start := self._backend.own_start()):
                self._initial, self._n_initial = [*initial, *start[len(initial) :]], len(start)

    def ask(self) -> Suggestion | None:
        """A configuration never given before, or ``None`` when the space holds no more."""
        seed = int(np.random.SeedSequence([self._seed, len(self._taken)]).generate_state(1)[0])
        given = (Suggestion(config, "initial") for config in self._initial)
        origin = "initial" if len(self._taken) < self._n_initial else "random"
        drawn = (Suggestion(config, origin) for config in self._space.candidates(seed))
        modelled = self._from_model(seed) if origin == "random" else ()
        for suggestion in itertools.chain(given, modelled, drawn):
            if key(suggestion.config) not in self._taken:
                self.take(suggestion.config)
                return suggestion._replace(cutoffs=self._cutoffs(suggestion, seed))
        return None

    def take(self, config: Config) -> None:
        """``config`` is in training, and is not to be suggested."""
        self._taken.add(key(config))
        self._pending[key(config)] = config

    def substitute(self, asked: Config, config: Config) -> None:
        """``config`` is trained in place of the one asked for, as when a journal knows better."""
        self._taken.discard(key(asked))
        del self._pending[key(asked)]
        self.take(config)

    def tell(self, config: Config, value: float | None, seconds: float = 0.0, curve: Curve | None = None) -> None:
        """``None`` is a failure. The model sees it as the worst value so far."""
        self._pending.pop(key(config), None)
        self._taken.add(key(config))
        if not self._space.searches(config):
            return
        self._backend.spent(config, seconds)
        self._results.append(Result(config, value, seconds, curve))
        if value is not None:
            self._has_steps |= curve is not None and len(curve.values) > 1
            self._successes, self._worst = self._successes + 1, max(self._worst, value)
            if len(self._first_values) < units.SAMPLE:
                self._first_values.add(value)

    @contextmanager
    def _isolated(self, seed: int) -> Iterator[None]:
        with (
            isolation.quiet(self._class.loggers),
            isolation.seeded(seed, self._class.uses_global_generator),
            _thread_pools(self._class).limit(limits=1),
        ):
            yield

    def _from_model(self, seed: int) -> Iterator[Suggestion]:
        if self._successes < 2 or len(self._taken) >= self._space.size:
            return
        if suggestion := self._consult(self._new_suggestion, seed):
            yield suggestion

    def _cutoffs(self, suggestion: Suggestion, seed: int) -> dict[int, float] | None:
        """The caller's own configurations run to their end, and so does a start that other optimizers share."""
        is_shared = self._shared_start and suggestion.origin == "initial"
        if not (self._class.stops_trials and self._has_steps) or is_shared:
            return None
        if key(suggestion.config) in self._never_stopped:
            return None
        return self._consult(lambda: self._backend.cutoffs(suggestion.config), seed)

    def _consult[Answer](self, question: Callable[[], Answer], seed: int) -> Answer | None:
        """``None`` if the backend's model fails."""
        try:
            with self._isolated(seed):
                self._update_backend()
                return question()
        except MODEL_ERRORS as error:
            if not self._has_warned:
                log.warning(
                    f"The model of {self._name} failed at trial {len(self._taken)} ({type(error).__name__}: {error}). "
                    "This trial is chosen at random, as is any later one where it fails again; see the column 'origin'."
                )
            self._is_broken = self._has_warned = True
            return None

    def _build_backend(self) -> None:
        self._backend = self._class(self._space, self._name, self._budget, self._seed, self._options)
        for result in self._results:
            self._backend.spent(result.config, result.seconds)
        self._n_observed, self._is_broken = 0, False

    def _update_backend(self) -> None:
        """Give it the new results. After a failure, or a change of units, a new backend is given them all."""
        suitable = units.Units.of(self._first_values) if self._class.needs_ordinary_values else self._units
        if self._is_broken or suitable != self._units:
            self._units = suitable
            self._build_backend()
        for result in self._results[self._n_observed :]:
            config, value = result.config, result.value
            observed = self._observed.setdefault(key(config), self._worst if value is None else value)
            if self._class.stops_trials:
                self._backend.observe_curve(config, result.whole_curve())
            else:
                self._backend.observe(config, self._in_units(observed))
        self._n_observed = len(self._results)

    def _in_units(self, value: float) -> float:
        return self._units.convert(value) if self._class.needs_ordinary_values else value

    def _new_suggestion(self) -> Suggestion | None:
        for _ in range(MAX_REPEATS):
            suggestion = self._backend.suggest(list(filter(self._space.searches, self._pending.values())))
            if suggestion is None:
                return None
            config = self._space.accept(suggestion.config)
            if key(config) not in self._taken and self._space.searches(config):
                return Suggestion(config, suggestion.origin)
            self._backend.repeated(config, self._in_units(self._observed.get(key(config), self._worst)))
        return None
