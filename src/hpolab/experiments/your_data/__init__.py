"""The steps of ``hpolab tune``, one by one. Notebook 07."""

from hpolab.experiments.your_data.settings import YourDataSettings

__all__ = ["YourDataSettings"]
