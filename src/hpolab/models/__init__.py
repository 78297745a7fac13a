"""Block decomposition and the models, as scikit-learn estimators."""
