"""Steps within a trust region and within bounds, for many points at once. The first axis is the points.

Within one unit of the bound that its gradient leads to, a coordinate's share of the region shrinks with the
root of the distance, as in Coleman and Li's scaling. That keeps early steps off the bounds, where models are
often flat.
"""

from typing import Any, NamedTuple

import numpy as np

# A step goes at most this share of the way to a bound.
SHARE_TO_BOUND = 0.95
NEWTON_ITERATIONS = 12
BOUNDED_PASSES = 2


class Step(NamedTuple):
    move: Any
    length: Any  # in the scaled coordinates, as the radius is
    decrease: Any  # what the quadratic model promises


def dot(first: Any, second: Any) -> Any:
    return (first * second).sum(-1)


def times(matrices: Any, vectors: Any) -> Any:
    return (matrices @ vectors[..., None])[..., 0]


def decrease_of(gradient: Any, hessian: Any, move: Any) -> Any:
    return -dot(gradient + times(hessian, move) / 2, move)


def step_within(gradient: Any, hessian: Any, radius: Any, below: Any, above: Any) -> Step:
    """`below` and `above` are the distances to the bounds. A coordinate is fixed where both are 0."""
    scale = np.sqrt(np.minimum(np.where(gradient < 0, above, below), 1))
    has_room = scale > 0
    divisor = np.where(has_room, scale, 1)
    least, most = -SHARE_TO_BOUND * below / divisor, SHARE_TO_BOUND * above / divisor
    scaled_gradient = scale * gradient
    scaled = hessian * scale[:, :, None] * scale[:, None, :]

    move = _within_ball(scaled_gradient, scaled, radius) * has_room
    best = np.clip(move, least, most)
    rows = np.flatnonzero((best != move).any(-1))
    if len(rows):
        problem = (part[rows] for part in (scaled_gradient, scaled, radius, least, most, has_room, move))
        best[rows] = _within_box(*problem)
    return Step(scale * best, np.sqrt(dot(best, best)), decrease_of(gradient, hessian, scale * best))


def _within_box(
    gradient: Any, hessian: Any, radius: Any, least: Any, most: Any, is_free: Any, move: Any
) -> Any:
    """The best of some ways to mend a move that passes a bound.

    They are to shorten it, to go down the gradient, and to hold what passes at its bound and solve for the
    rest.
    """
    norm = np.sqrt(dot(gradient, gradient))
    bending = dot(gradient, times(hessian, gradient))
    descent = -gradient * np.minimum(radius / norm, np.where(bending > 0, norm**2 / bending, np.inf))[:, None]
    candidates = [_shortened(move, least, most), _shortened(descent, least, most), np.clip(move, least, most)]
    for _ in range(BOUNDED_PASSES):
        if (candidates[-1] == move).all():
            break
        is_free = is_free & (candidates[-1] == move)
        held = np.where(is_free, 0, candidates[-1])
        rest = np.sqrt(np.maximum(radius**2 - dot(held, held), (radius / 10) ** 2))
        reduced = hessian * (is_free[:, :, None] & is_free[:, None, :])
        move = held + _within_ball((gradient + times(hessian, held)) * is_free, reduced, rest) * is_free
        candidates.append(np.clip(move, least, most))
    decreases = np.nan_to_num([decrease_of(gradient, hessian, one) for one in candidates], nan=-np.inf)
    return np.array(candidates)[decreases.argmax(0), np.arange(len(move))]


def _shortened(move: Any, least: Any, most: Any) -> Any:
    shares = np.where(move > most, most / move, np.where(move < least, least / move, 1))
    return move * shares.min(-1, keepdims=True)


def _within_ball(gradient: Any, hessian: Any, radius: Any) -> Any:
    """The quadratic's least point within the radius, by Newton's method on the secular equation."""
    values, vectors = np.linalg.eigh(hessian)
    parts = times(vectors.swapaxes(1, 2), gradient)
    # Eigenvalues within the rounding of the largest are noise, which must not steer the move.
    rounding = 1e-15 * abs(values).max(-1, keepdims=True) + 1e-150
    values = values + np.maximum(-values[:, :1], 0) + rounding
    # No single part may exceed the radius, and from that shift on Newton's iterates rise to the root.
    shift = np.maximum((abs(parts) / radius[:, None] - values).max(-1), 0)
    for _ in range(NEWTON_ITERATIONS):
        shifted = values + shift[:, None]
        squares = (parts / shifted) ** 2
        square = squares.sum(-1)
        excess = np.sqrt(square) / radius - 1
        if not (is_long := excess > 1e-2).any():
            break
        shift = np.where(is_long, shift + excess * square / (squares / shifted).sum(-1), shift)
    return -times(vectors, parts / (values + shift[:, None]))
