"""Minimise a cheap score over a space, by scoring whole batches of valid points."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from hpolab.optimizers.isolation import generator
from hpolab.optimizers.space import Space, Vector

RANDOM_POINTS, PARENTS, CHILDREN = 500, 5, 40
STEPS = (0.2, 0.1, 0.05, 0.01, 0.002)
"""One round of mutation each, as a share of a dimension's range."""
INACTIVE = -1.0
"""Stands for NaN, which equals nothing."""


def climb(
    space: Space,
    score: Callable[[Vector], Vector],
    starts: Vector,
    taken: Vector,
    random_points: int = RANDOM_POINTS,
    steps: tuple[float, ...] = STEPS,
) -> Vector | None:
    """The lowest-scoring vector found, from random points and from near ``starts``, that is not ``taken``.

    An inactive hyper-parameter is NaN in all that is given, scored and returned.
    """
    starts, taken = (np.nan_to_num(vectors, nan=INACTIVE) for vectors in (starts, taken))
    points = np.vstack([_uniform(space, random_points), _mutate(space, starts, steps[0])])
    best, best_scores, tree = points[:0], np.empty(0), KDTree(taken, balanced_tree=False)
    for step in (*steps, None):
        points = _distinct(np.nan_to_num(space.obeying_rules(points), nan=INACTIVE))
        for known in (tree, KDTree(best)):
            points = points[np.isinf(known.query(points, distance_upper_bound=1e-6)[0])]
        if len(points):
            pool, scores = np.vstack([best, points]), np.concatenate([best_scores, score(_with_gaps(points))])
            order = np.lexsort((generator.random(len(scores)), scores))[:PARENTS]
            best, best_scores = pool[order], scores[order]
        if not len(best):
            return None
        if step:
            points = _mutate(space, best, step)
    return _with_gaps(best[0])


def _distinct(points: Vector) -> Vector:
    """As ``np.unique(points, axis=0)``, which is several times slower."""
    points = points[np.lexsort(points.T[::-1])]
    return np.delete(points, np.flatnonzero((points[1:] == points[:-1]).all(axis=1)), axis=0)


def _with_gaps(vectors: Vector) -> Vector:
    return np.where(vectors == INACTIVE, np.nan, vectors)


def _uniform(space: Space, count: int) -> Vector:
    columns = [
        generator.randint(int(d.size), size=count) if d.choices else generator.random(count) for d in space.dimensions
    ]
    return _snap(space, np.column_stack(columns).astype(float))


def _mutate(space: Space, parents: Vector, step: float) -> Vector:
    """Change one or two dimensions of each child, as a rule."""
    children = np.repeat(parents, CHILDREN, axis=0)
    if not space.is_box:  # A change may wake an inactive dimension, which then needs a value.
        children = np.where(children == INACTIVE, _uniform(space, len(children)), children)
    spans = np.array([d.size - 1 if d.choices else 1.0 for d in space.dimensions])
    least = np.array([1 / d.size for d in space.dimensions])
    moved = children + generator.standard_normal(children.shape) * spans * np.maximum(step, least)
    moved = np.where([d.categorical for d in space.dimensions], _uniform(space, len(children)), moved)
    draw = generator.random(children.shape)
    changed = (draw < 1 / len(spans)) | (draw == draw.max(axis=1, keepdims=True))
    return _snap(space, np.where(changed, np.clip(moved, 0, spans), children))


def _snap(space: Space, vectors: Vector) -> Vector:
    for column, dimension in enumerate(space.dimensions):
        if dimension.choices:
            vectors[:, column] = vectors[:, column].round()
        elif dimension.integer:
            vectors[:, column] = dimension.parameter.to_vector(dimension.parameter.to_value(vectors[:, column]))
    return vectors
