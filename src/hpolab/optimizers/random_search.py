"""Random search: it has no model, so every trial is the optimizer's random choice."""

from hpolab.optimizers.backend import Backend
from hpolab.optimizers.space import Config


class RandomSearch(Backend):
    supports_rules = True
    uses_global_generator = False

    def observe(self, config: Config, value: float) -> None:
        pass

    def suggest(self, pending: list[Config]) -> None:
        return None
