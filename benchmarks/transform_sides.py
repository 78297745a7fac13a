"""One side of ``benchmarks/transforms.py``, as a script: ``python transform_sides.py SIDE TRANSFORM DATA OUT``.

It imports only what its side needs, since starting up is timed too. aeon's side runs in aeon's environment.
"""

import importlib
import sys
import time

import numpy as np

N_COMPARED = 20
"""Test runs whose features are kept."""
DEFAULT_MINUTES, CORES = 5, 2


def aeon(transform, training, labels, test):
    """aeon's transformer, and then the learner of its classifier or regressor of that name, at their defaults."""
    module, name = ("interval", "QUANTTransformer") if transform == "Quant" else ("convolution", transform)
    transformer = getattr(importlib.import_module(f"aeon.transformations.collection.{module}_based"), name)
    fitted = transformer() if transform == "Quant" else transformer(random_state=0)
    training, test = fitted.fit_transform(training), fitted.transform(test)
    found = {"features_seconds": time.process_time(), "features": test[:N_COMPARED]}
    if transform == "MiniRocket":
        found |= dict(zip(["sizes", "channels", "dilations", "counts", "biases"], fitted.parameters, strict=True))

    from sklearn import ensemble, linear_model, pipeline, preprocessing

    classes = labels.dtype.kind != "f"
    if transform == "Quant":
        trees = ensemble.ExtraTreesClassifier(criterion="entropy") if classes else ensemble.ExtraTreesRegressor()
        learner = trees.set_params(n_estimators=200, max_features=0.1, random_state=0)
    else:
        ridge = (linear_model.RidgeClassifierCV if classes else linear_model.RidgeCV)(np.logspace(-3, 3, 10))
        learner = pipeline.make_pipeline(preprocessing.StandardScaler(with_mean=False), ridge)
    return found | {"predictions": learner.fit(training, labels).predict(test)}


def features(transform, training, labels, test):
    """Our transform alone, at its paper's size."""
    module = importlib.import_module(f"hpolab.models.transforms.{transform.lower()}")
    fitted = getattr(module, transform).fit(training)
    fitted.transform(training)
    return {"features": fitted.transform(test)[:N_COMPARED]}


def family(transform, training, labels, test):
    """The default model on our transform, sized and fitted as ``hpolab tune`` does for the model that it saves."""
    import pandas as pd

    from hpolab.datasets.runs import Runs
    from hpolab.tuning import candidates, validation
    from hpolab.tuning.features import Features
    from hpolab.tuning.job import Job
    from hpolab.tuning.problem import Problem
    from hpolab.tuning.targets import Classes, Number

    def runs_of(series):
        n_runs, n_channels, n_steps = series.shape
        keys = pd.DataFrame({"run": np.arange(n_runs).repeat(n_steps)})
        channels = pd.DataFrame(series.transpose(0, 2, 1).reshape(-1, n_channels)).add_prefix("channel")
        return Runs.from_table(keys, np.tile(np.arange(n_steps, dtype=float), n_runs), channels)

    target = (Number if labels.dtype.kind == "f" else Classes).of("label", labels)
    job = Job(Problem(runs_of(training), labels, target, None, False, []), "random", 0, 60 * DEFAULT_MINUTES * CORES)
    wanted = "trees" if transform == "Quant" else "ridge", transform.lower()
    config = next(one for one in job.candidates.defaults() if (one["model"], candidates.kind_of(one)) == wanted)
    member = validation.fit(config, 0, job.problem, job.features, np.arange(len(labels)), job.final_seconds)
    outputs = member.outputs(target, Features(runs_of(test), job.features.extractors), np.arange(len(test)))
    return {"predictions": target.predictions(outputs)}


if __name__ == "__main__":
    side, transform, data, out = sys.argv[1:]
    with np.load(data) as arrays:
        found = {"aeon": aeon, "features": features, "family": family}[side](transform, **arrays)
    np.savez(out, seconds=time.process_time(), **found)
