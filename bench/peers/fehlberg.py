"""One step of Fehlberg's 7(8) pair, on lists of numbers or of traced values."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce

from problem import Value

# Each row is a denominator, and the numerators by the stage that they weigh.
Row = tuple[int, dict[int, int]]
STAGES: tuple[Row, ...] = (
    (27, {0: 2}),
    (36, {0: 1, 1: 3}),
    (24, {0: 1, 2: 3}),
    (48, {0: 20, 2: -75, 3: 75}),
    (20, {0: 1, 3: 5, 4: 4}),
    (108, {0: -25, 3: 125, 4: -260, 5: 250}),
    (900, {0: 93, 4: 244, 5: -200, 6: 13}),
    (90, {0: 180, 3: -795, 4: 1408, 5: -1070, 6: 67, 7: 270}),
    (540, {0: -455, 3: 115, 4: -3904, 5: 3110, 6: -171, 7: 1530, 8: -45}),
    (4100, {0: 2383, 3: -8525, 4: 17984, 5: -15050, 6: 2133, 7: 2250, 8: 1125, 9: 1800}),
    (205, {0: 3, 5: -30, 6: -3, 7: -15, 8: 15, 9: 30}),
    (4100, {0: -1777, 3: -8525, 4: 17984, 5: -14450, 6: 2193, 7: 2550, 8: 825, 9: 1200, 11: 4100}),
)
EIGHTH_ORDER: Row = (840, {5: 272, 6: 216, 7: 216, 8: 27, 9: 27, 11: 41, 12: 41})


def fehlberg_step(
    derivative: Callable[[Sequence[Value]], Sequence[Value]], y: Sequence[Value], h: Value
) -> tuple[list[Value], list[Value]]:
    """Returns the eighth-order state and its difference from the seventh-order one."""
    rates = [derivative(y)]

    def advance(denominator: int, numerators: dict[int, int]) -> list[Value]:
        return [
            start + h * reduce(operator.add, (n / denominator * rates[j][i] for j, n in numerators.items()))
            for i, start in enumerate(y)
        ]

    for row in STAGES:
        rates.append(derivative(advance(*row)))
    errors = [41 / 840 * h * (k[0] + k[10] - k[11] - k[12]) for k in zip(*rates, strict=True)]
    return advance(*EIGHTH_ORDER), errors
