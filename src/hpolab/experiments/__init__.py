"""A folder per experiment, with its settings, scoring, claims and figures. Its notebook shows the rest."""
