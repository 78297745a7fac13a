"""FLAML's cost-aware searchers, behind the two calls of hpolab's optimizers."""

import itertools
import warnings

from hpolab.optimizers.backend import Suggestion

SEARCHERS = {"blendsearch": "BlendSearch", "cfo": "CFO"}
HINTED = [f"{name}-hinted" for name in SEARCHERS]
"""These are told the task's cheap settings, as FLAML's manual advises. No other method knows anything of a task."""


class Flaml:
    """FLAML has no ordinal type, so it searches each dimension's positions. It is told the costs."""

    def __init__(self, name, task, seed):
        with warnings.catch_warnings(action="ignore"):  # It misses the libraries of its AutoML.
            import flaml
        import optuna

        flaml.logger.setLevel("ERROR")
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.levels = {dimension.name: dimension.levels() for dimension in task.space.dimensions}
        space = {
            d.name: flaml.tune.choice(list(range(d.size))) if d.categorical else flaml.tune.randint(0, int(d.size))
            for d in task.space.dimensions
        }
        cheap = {parameter: self.levels[parameter].index(value) for parameter, value in task.cheap.items()}
        hint = {"low_cost_partial_config": cheap} if name in HINTED else {}
        searcher = getattr(flaml, SEARCHERS[name.removesuffix("-hinted")])
        self.searcher = searcher(metric="value", mode="min", space=space, cost_attr="seconds", seed=seed, **hint)
        self.ids = map(str, itertools.count())

    def ask(self):
        """It answers ``None`` in place of a repeat. After as many of those as FLAML's own runner bears, it is done."""
        for trial in itertools.islice(self.ids, 100):
            if (positions := self.searcher.suggest(trial)) is not None:
                self.asked = trial, positions
                return Suggestion({name: self.levels[name][place] for name, place in positions.items()}, "model")
        return None

    def tell(self, config, value, seconds):
        trial, positions = self.asked
        self.searcher.on_trial_complete(trial, {"value": value, "seconds": seconds, "config": positions})
