"""A ConfigSpace seen three ways: plain Python values, the backends' vectors, and JSON for journals."""

import copy
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from ConfigSpace import Configuration, ConfigurationSpace
from ConfigSpace import hyperparameters as hp
from numpy.typing import NDArray

from hpolab.errors import InputError, unknown
from hpolab.fingerprint import fingerprint

Config = dict[str, Any]
Vector = NDArray[np.float64]
RULES = "(rules)"


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def key(value: Any) -> str:
    """JSON that tells configurations apart, ``1`` from ``1.0`` included."""
    try:
        return json.dumps(value, sort_keys=True, default=_stand_for)
    except TypeError:  # A dict among the choices has keys that JSON lacks, or that cannot be sorted.
        return json.dumps(_with_text_keys(value), sort_keys=True, default=_stand_for)


def _with_text_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {name if isinstance(name, str) else key(name): _with_text_keys(item) for name, item in value.items()}
    return list(map(_with_text_keys, value)) if isinstance(value, list | tuple) else value


def same_in_json(first: Any, second: Any) -> bool:
    """JSON gives a dict's keys back as text, which sorts in another order than numbers do."""
    return key(_with_text_keys(first)) == key(_with_text_keys(second))


def _stand_for(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return f"{getattr(value, '__name__', type(value).__name__)}#{fingerprint(value)}"


class Dimension:
    """One hyper-parameter. In a vector, a choice is its position and a number lies in [0, 1]."""

    def __init__(self, parameter: Any) -> None:
        self.parameter, self.name = parameter, str(parameter.name)
        self.categorical = isinstance(parameter, hp.CategoricalHyperparameter)
        self.all_choices: list[Any] = []
        if self.categorical or isinstance(parameter, hp.OrdinalHyperparameter):
            self.all_choices = list(map(_plain, parameter.choices if self.categorical else parameter.sequence))
        elif isinstance(parameter, hp.Constant):
            self.all_choices = [_plain(parameter.value)]
        weights = getattr(parameter, "weights", None)
        positions = [place for place in range(len(self.all_choices)) if weights is None or weights[place] > 0]
        self.choices = [self.all_choices[place] for place in positions]
        """Those that a search may choose: all but the ones of weight zero."""
        self._is_constant = isinstance(parameter, hp.Constant)
        self._codes = np.array([1] if self._is_constant else positions, dtype=float)
        """What stands for each of them in ConfigSpace's own vectors."""
        self.integer = isinstance(parameter, hp.IntegerHyperparameter)
        self.size: float = len(self.choices) or parameter.size

    def levels(self) -> Sequence[Any]:
        """Every value of a dimension that is not real."""
        return self.choices or range(self.parameter.lower, self.parameter.upper + 1)

    def value(self, coordinate: float) -> Any:
        if self.choices:
            return self.choices[round(coordinate) if self.size > 1 else 0]
        number = self.parameter.to_value(np.clip(coordinate, 0.0, 1.0))
        return (int if self.integer else float)(np.clip(number, self.parameter.lower, self.parameter.upper))

    def coordinate(self, value: Any) -> float:
        return float(self.choices.index(value) if self.choices else self.parameter.to_vector(value))

    def to_configspace(self, coordinates: Vector) -> Vector:
        """ConfigSpace counts the choices of weight zero too, and writes a constant as 1."""
        if not self.choices:
            return coordinates
        codes = self._codes[np.nan_to_num(coordinates).round().astype(int).clip(0, len(self.choices) - 1)]
        return np.asarray(np.where(np.isnan(coordinates), np.nan, codes))

    def from_configspace(self, code: float) -> Any:
        return self.all_choices[0 if self._is_constant else round(code)] if self.choices else self.value(code)

    def accept(self, given: Any) -> Any:
        """The value in this dimension that ``given``, typed by a user or read from JSON, stands for."""
        given = _plain(given)
        if self.choices:
            if any(choice is given for choice in self.all_choices):
                return given
            for choice in self.all_choices:
                if same_in_json(choice, given) or (isinstance(given, int | float) and choice == given):
                    return choice
        elif isinstance(given, int | float) and self.parameter.lower <= given <= self.parameter.upper:
            if not self.integer:
                return float(given)
            if given == int(given):
                return int(given)
        raise InputError(f"{self.name} = {given!r} lies outside the space, which has {self.describe()}.")

    def describe(self) -> str:
        if self.choices:
            return "{" + ", ".join(map(str, self.choices)) + "}"
        kind = "integers" if self.integer else "reals"
        scale = ", log scale" if self.parameter.log else ""
        return f"{kind} from {self.parameter.lower:.10g} to {self.parameter.upper:.10g}{scale}"


class Space:
    def __init__(self, configspace: ConfigurationSpace) -> None:
        if not isinstance(configspace, ConfigurationSpace) or not len(configspace):
            raise InputError("space must be a ConfigSpace.ConfigurationSpace with at least one hyper-parameter.")
        self.configspace = copy.deepcopy(configspace)  # Sampling moves its generator; the caller's stays put.
        self.dimensions = [Dimension(parameter) for parameter in self.configspace.values()]
        self.by_name = {dimension.name: dimension for dimension in self.dimensions}
        self._with_zero_weights = [d for d in self.dimensions if len(d.choices) < len(d.all_choices)]
        self.is_box = not (configspace.conditions or configspace.forbidden_clauses)

    @classmethod
    def from_description(cls, described: Mapping[str, Any]) -> Self:
        """The ranges and choices of a described space, without its rules, weights and distributions."""
        configspace = ConfigurationSpace()
        for name, shape in described.items():
            if name == RULES:
                continue
            if "choices" in shape:
                ordered = shape["type"] == "Ordinal"
                configspace.add(
                    (hp.OrdinalHyperparameter if ordered else hp.CategoricalHyperparameter)(name, shape["choices"])
                )
            else:
                uniform = (
                    hp.UniformIntegerHyperparameter if "Integer" in shape["type"] else hp.UniformFloatHyperparameter
                )
                configspace.add(uniform(name, shape["lower"], shape["upper"], log=shape["log"]))
        return cls(configspace)

    @property
    def size(self) -> float:
        return float(np.prod([float(dimension.size) for dimension in self.dimensions]))

    def config(self, vector: Vector) -> Config:
        """Inactive hyper-parameters are left out."""
        pairs = zip(self.dimensions, vector, strict=True)
        return {dimension.name: dimension.value(x) for dimension, x in pairs if not np.isnan(x)}

    def vector(self, config: Config) -> Vector:
        return np.array([d.coordinate(config[d.name]) if d.name in config else np.nan for d in self.dimensions])

    def obeying_rules(self, vectors: Vector) -> Vector:
        """The rows that are not forbidden, with NaN for each inactive hyper-parameter."""
        if self.is_box:
            return vectors.copy()
        columns = np.array([d.to_configspace(column) for d, column in zip(self.dimensions, vectors.T, strict=True)])
        for column, dimension in zip(columns, self.dimensions, strict=True):  # Parents come before their children.
            for condition in self.configspace.parent_conditions_of[dimension.name]:
                column[~condition.satisfied_by_vector_array(columns)] = np.nan
        allowed = np.ones(len(vectors), dtype=bool)
        for clause in self.configspace.forbidden_clauses:
            allowed &= ~clause.is_forbidden_vector_array(columns)
        return np.where(np.isnan(columns.T), np.nan, vectors)[allowed]

    def to_configspace(self, config: Config) -> Vector:
        return np.hstack([d.to_configspace(x) for d, x in zip(self.dimensions, self.vector(config), strict=True)])

    def from_configspace(self, configuration: Configuration) -> Config:
        pairs = zip(self.dimensions, configuration.get_array(), strict=True)
        return {dimension.name: dimension.from_configspace(code) for dimension, code in pairs if not np.isnan(code)}

    def searches(self, config: Config) -> bool:
        """Whether a search may choose it. A choice of weight zero is trained only if the caller gives it."""
        return all(config[d.name] in d.choices for d in self._with_zero_weights if d.name in config)

    def accept(self, given: Mapping[str, Any]) -> Config:
        for name in given:
            if name not in self.by_name:
                raise unknown("hyper-parameter", name, self.by_name)
        config = {d.name: d.accept(given[d.name]) for d in self.dimensions if d.name in given}
        if self.is_box and (missing := [name for name in self.by_name if name not in config]):
            raise InputError(f"The configuration {dict(given)} lacks {', '.join(missing)}.")
        if not self.is_box:
            try:
                Configuration(self.configspace, values=config)
            except ValueError as error:
                raise InputError(f"The configuration {config} lies outside the space: {error}") from None
        return config

    def fitting(self, given: Mapping[str, Any]) -> Config | None:
        """A configuration of another space as one of this, if a search of this space could choose it."""
        try:
            config = self.accept(given)
        except InputError:
            return None
        return config if self.searches(config) else None

    def candidates(self, seed: int) -> Iterator[Config]:
        """Random configurations; then, of a finite space, every one, so that none is overlooked."""
        self.configspace.seed(seed)
        for _ in range(200):
            yield self.from_configspace(self.configspace.sample_configuration())
        if np.isfinite(self.size):
            for values in itertools.product(*(dimension.levels() for dimension in self.dimensions)):
                config = dict(zip(self.by_name, values, strict=True))
                if self.is_box:
                    yield config
                else:
                    yield from map(self.config, self.obeying_rules(self.vector(config)[None]))

    def describe(self) -> dict[str, Any]:
        """What a journal keeps, to know its own space again."""
        described: dict[str, Any] = {}
        for dimension in self.dimensions:
            parameter = dimension.parameter
            shape = ("lower", "upper", "log", "weights", "mu", "sigma", "alpha", "beta")
            described[dimension.name] = {
                "type": type(parameter).__name__.removesuffix("Hyperparameter"),
                **({"choices": dimension.all_choices} if dimension.choices else {}),
                **{name: value for name in shape if (value := getattr(parameter, name, None)) is not None},
            }
        if not self.is_box:
            rules = [*self.configspace.conditions, *self.configspace.forbidden_clauses]
            described[RULES] = sorted(map(str, rules))
        return dict(json.loads(key(described)))
