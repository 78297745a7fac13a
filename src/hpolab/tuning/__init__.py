"""Tune the project's models on a user's own sensor files, and predict with the result."""
