"""What a library must provide to become an optimizer."""

import importlib.util
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

from pydantic import PositiveInt

from hpolab.optimizers.space import Config, Space
from hpolab.validation import Strict


class Suggestion(NamedTuple):
    config: Config
    origin: str
    """``initial`` (given, or of the initial design), ``model`` or ``random``."""
    cutoffs: Mapping[int, float] | None = None
    """The optimizer fills these in, from :meth:`Backend.cutoffs`."""


class Curve(NamedTuple):
    """A trial's value after each of its steps, and each step's seconds."""

    values: Sequence[float]
    seconds: Sequence[float]
    stopped: bool = False


class Options(Strict):
    n_initial: PositiveInt | None = None
    """Trials before the model takes over: by default 2 (d + 1), and at most a third of the budget."""


class Backend(ABC):
    """A model of the objective. :class:`~hpolab.optimizers.Optimizer` does all that backends share.

    A backend minimises. It sees only finite values, is not asked before it has two, and may use NumPy's global
    generator, which is seeded for each trial.
    """

    options_type: ClassVar[type[Options]] = Options
    supports_rules: ClassVar[bool] = False
    """Whether it honours conditions and forbidden clauses."""
    uses_global_generator: ClassVar[bool] = True
    """Say no if it draws from ``isolation.generator`` only. Draws in other threads then cannot upset it."""
    needs_ordinary_values: ClassVar[bool] = False
    """Whether values of an extreme scale or offset are to be converted for it. See ``units.py``."""
    stops_trials: ClassVar[bool] = False
    """Whether it is asked for :meth:`cutoffs`, and given results through :meth:`observe_curve`."""
    loggers: ClassVar[tuple[str, ...]] = ()
    """Its libraries' loggers, which are kept quiet while it works."""

    def __init__(self, space: Space, name: str, budget: int, seed: int, options: Any) -> None:
        self.space, self.name, self.budget, self.seed, self.options = space, name, budget, seed, options

    def own_start(self) -> list[Config]:
        """Configurations to begin with, in place of the shared initial design."""
        return []

    @abstractmethod
    def observe(self, config: Config, value: float) -> None:
        """Learn a result, which may be of a configuration that this backend never suggested."""

    @abstractmethod
    def suggest(self, pending: list[Config]) -> Suggestion | None:
        """The next configuration, while ``pending`` are in training; ``None`` asks for a random one."""

    def spent(self, config: Config, seconds: float) -> None:  # noqa: B027
        """What a trial cost. It is told before that trial's value."""

    def repeated(self, config: Config, value: float) -> None:  # noqa: B027
        """The last suggestion was a repeat and will not be trained; ``value`` can stand for its result."""

    def observe_curve(self, config: Config, curve: Curve) -> None:
        """Learn a result. An objective that is no generator has one step, and a failed trial ends with infinity."""
        raise NotImplementedError

    def cutoffs(self, config: Config) -> dict[int, float]:
        """By step, from 1: the highest value with which the trial of ``config`` shall go on."""
        raise NotImplementedError


@contextmanager
def placeholder_module(name: str, **attributes: Any) -> Iterator[None]:
    """Let a library import a module that no longer exists, and that it hardly uses."""
    if name in sys.modules or importlib.util.find_spec(name):
        yield
        return
    sys.modules[name] = module = ModuleType(name)
    vars(module).update(attributes)
    try:
        yield
    finally:
        del sys.modules[name]
