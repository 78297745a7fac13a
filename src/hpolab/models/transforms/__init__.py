"""Features of whole runs that need no labels. Each transform is plain arrays and numbers, so it is saved without code.

``Stretch`` turns runs into *series*: one array of runs × channels × steps. The other transforms take series.
"""
