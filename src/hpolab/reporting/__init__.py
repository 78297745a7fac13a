"""The style of pages and figures, and figures of any table of trials. Nothing here knows an experiment."""
