"""The one search loop, its journal, and running many studies at once."""
