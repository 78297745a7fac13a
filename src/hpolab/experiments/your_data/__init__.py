"""The steps of ``hpolab tune``, one by one. Notebook 07."""
