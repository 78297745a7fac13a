"""Figures, tables, running notebooks, and HTML."""
