"""Remaining life. A *unit* is a thing that wears, and a run is its record. See docs/remaining-life.md."""
