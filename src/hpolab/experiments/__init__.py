"""Per experiment: its settings, its scoring, and what the paper reports and claims."""
