"""Statistics, importance and verdicts: tables in, tables out."""
