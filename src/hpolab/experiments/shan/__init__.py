"""Shan: MARS against Gaussian processes. Notebooks 03 and 04."""
