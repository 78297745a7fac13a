"""What can be predicted. A new kind of target is a file here, and a name in ``AnyTarget``."""

from hpolab.tuning.targets.classes import Classes
from hpolab.tuning.targets.number import Number
from hpolab.tuning.targets.remaining_life import RemainingLife

__all__ = ["AnyTarget", "Classes", "Number"]

AnyTarget = Number | Classes | RemainingLife
