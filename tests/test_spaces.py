"""Any space that ConfigSpace can express gives valid, distinct trials. ConfigSpace itself judges what is valid."""

import ConfigSpace as cs
import pytest
from hypothesis import HealthCheck, Phase, given, reject, settings
from hypothesis import strategies as st
from support import OPTIMIZERS

from hpolab import search
from hpolab.optimizers import backend_class

BUDGET = 8
CHOICES = ["a", "b", None, 0.5, 3, True, [8], [8, 8], (1, 2), {0: 1, 1: 5}, {2: 1, 10: 2}, {"a": 1, 0: [2]}, abs]


@st.composite
def parameters(draw, name):
    kind = draw(st.sampled_from(["real", "integer", "categorical", "ordinal", "constant"]))
    if kind == "constant":
        return cs.Constant(name, draw(st.sampled_from(["on", 0, 2.5])))
    if kind in ("real", "integer"):
        low = draw(st.sampled_from([-7, 0, 1, 1000] if kind == "integer" else [-1e6, 0.0, 1e-5, 3.0]))
        high = low + draw(st.sampled_from([1, 4, 5000]))
        shape = draw(st.sampled_from([None, None, cs.Normal((low + high) / 2, (high - low) / 3), cs.Beta(2, 2)]))
        log = low > 0 and shape is None and draw(st.booleans())
        return (cs.Integer if kind == "integer" else cs.Float)(name, (low, high), distribution=shape, log=log)
    choices = draw(st.lists(st.sampled_from(CHOICES), min_size=1, max_size=4, unique_by=repr))
    if kind == "ordinal":
        return cs.OrdinalHyperparameter(name, choices)
    weights = [1, *draw(st.lists(st.sampled_from([0, 1, 3]), min_size=len(choices) - 1, max_size=len(choices) - 1))]
    return cs.CategoricalHyperparameter(name, choices, weights=draw(st.none() | st.permutations(weights)))


def listed(parameter):
    if isinstance(parameter, cs.Constant):
        return [parameter.value]
    return list(getattr(parameter, "choices", None) or getattr(parameter, "sequence", []))


@st.composite
def spaces(draw, with_rules):
    space = cs.ConfigurationSpace()
    try:
        space.add([draw(parameters(name)) for name in "abcd"[: draw(st.integers(1, 4))]])
        parents = [parameter for parameter in space.values() if listed(parameter)]
        for child in list(space.values()) if with_rules else []:
            if (earlier := [parent for parent in parents if parent.name < child.name]) and draw(st.booleans()):
                parent = draw(st.sampled_from(earlier))
                kind = draw(st.sampled_from([cs.EqualsCondition, cs.NotEqualsCondition]))
                space.add(kind(child, parent, draw(st.sampled_from(listed(parent)))))
        if with_rules and len(parents) > 1 and draw(st.booleans()):
            clauses = [cs.ForbiddenEqualsClause(parent, listed(parent)[-1]) for parent in parents[-2:]]
            space.add(cs.ForbiddenAndConjunction(*clauses))
        space.seed(0)
        for configuration in space.sample_configuration(20):
            cs.Configuration(space, values=dict(configuration))
    except ValueError, TypeError:  # ConfigSpace refuses it, or cannot read its own samples of it.
        reject()
    return space


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@settings(
    max_examples=20,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(data=st.data())
def test_any_space_gives_valid_distinct_trials(optimizer, data, tmp_path_factory, caplog):
    space = data.draw(spaces(backend_class(optimizer).supports_rules))
    seen = []
    caplog.clear()

    def objective(config):
        seen.append(config)
        return {"value": len(repr(config)) % 7, "train_seconds": 1}

    arguments = {"journal": tmp_path_factory.mktemp("journal"), "options": {"n_initial": 2}, "version": "1"}
    search(objective, space, optimizer, BUDGET - 2, **arguments)
    trials = search(objective, space, optimizer, BUDGET, **arguments).trials
    assert len(trials) == len(seen) == len(set(map(repr, seen))) and not caplog.records
    for config in seen:
        cs.Configuration(space, values=config)
        for name, value in config.items():
            if weights := getattr(space[name], "weights", None):
                assert weights[listed(space[name]).index(value)] > 0
    if len(seen) < BUDGET:
        assert all(dict(configuration) in seen for configuration in space.sample_configuration(50))
