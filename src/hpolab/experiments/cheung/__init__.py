"""Cheung et al.: forests and networks for wafer polishing. Notebooks 01 and 02."""
