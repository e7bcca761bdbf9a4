"""covey.trace, against SciPy on the same function."""

import functools
import math
import random
from math import cos

import numpy as np
import pytest
from scipy import special
from scipy.integrate import solve_ivp

import covey

MATRIX = np.array([[-1.0, 0.5, 0], [0, -2, 0.25], [0.125, 0, -0.5]])


def uptake(substrate):
    return math.sqrt(substrate) / (1 + math.exp(-substrate))


def filled_in(t, y):
    dy = np.zeros(len(y))
    dy[0] = -uptake(y[0]) * cos(t) ** 2
    dy[1:] += np.diff(y)
    dy *= math.log(2 + y[1] ** 2, 10)
    return dy


def line_of_cells(t, u):
    padded = np.concatenate(([0], u, [np.sin(t)]))
    du = np.empty_like(u)
    du[:] = padded[2:] - 2 * u + padded[:-2] + 0.1 * np.roll(u, 1) - u.mean() * np.sum(u**2)
    return du


def orbit(t, y):
    position = np.array([y[0], y[1], 1.0], dtype=float)
    return np.cross(position, [0, 0, 1]) - position / np.linalg.norm(position) ** 3 * np.exp(-position)


def switched(t, y):
    valve = np.where((y > 0.6) & ~(y > 2) | (t > 0.9), -y, -2 * y) - 3
    return (
        valve
        + np.clip(y, 0.5, np.inf)
        - np.maximum(y, 0.7)
        + max(y[0], 0.4)
        - min(y)
        + np.max(y) * np.heaviside(t - 0.5, 1)
    )


def with_masses(t, y):
    masses = np.eye(3) * 2
    masses[0, 1] = masses[1, 0] = np.cos(y[0] - y[1])
    return (
        np.linalg.solve(masses, -y)
        + np.linalg.solve(np.eye(3) - MATRIX, y)
        + np.linalg.inv(np.eye(3) * 4) @ y
    )


def precedence(t, y):
    a, b, c = y
    return [
        -(a**2) + (-a) ** 2 * 0.5 - (b - c) / (a * (b + 2)),
        2**-b - (2**b) ** -c - -c,
        t % 0.3 - t // 0.4 - abs(-c) * ((a < b) < c),
    ]


class Tank:
    leak = 0.3

    def __call__(self, t, y):
        return -self.leak * np.array([math.tanh(level) for level in y])


FUNCTIONS = [
    lambda t, y: MATRIX @ y,
    lambda t, y: MATRIX.dot(y) + np.dot(y, y) * np.outer(y, y).reshape(9)[::4] * -0.1,
    lambda t, y: (
        special.erf(y[0]) - special.expit(y[1]),
        np.arctan2(y[0], y[2]),
        -special.gamma(1 + y[2] ** 2) / 9,
    ),
    lambda t, y: [1, -0.5, np.polyval([1, 0, -1], t)],
    functools.partial(lambda t, y, rate, n: [-rate * y[k] for k in range(n)], rate=2, n=3),
    lambda t, y: -y * np.sum(y > 0) * (1 if np.isscalar(t) and isinstance(t, float) else 2),
    lambda t, y: np.select([t < 0.3, t < 0.6], [1, 2], 3) * -y,
    filled_in,
    line_of_cells,
    orbit,
    switched,
    with_masses,
    precedence,
    Tank(),
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_traced_function_has_scipy_s_solution(function):
    start = [1.0, 0.5, 0.8]
    expected = solve_ivp(function, (0, 1), start, rtol=1e-11, atol=1e-12).y[:, -1]
    result = covey.solve(
        covey.trace(function, ["p", "q", "r"]),
        dict(zip("pqr", start, strict=True)),
        t_end=1,
        rtol=1e-10,
        atol=1e-12,
    )
    assert [result.p[0], result.q[0], result.r[0]] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    "function",
    [
        lambda t, z: (MATRIX * (1 + 0.5j)) @ z + 1j * np.exp(1j * t),
        lambda t, z: -1j * np.abs(z) ** 2 * z
        + z.conj() ** 3 / (3 + z)
        - z**-2 * 0.1
        + np.exp(-z).real * z.imag,
        lambda t, z: np.where(t < 0.5, 1j * z, np.real(z)) / np.linalg.norm(z),
    ],
)
def test_complex_states_become_their_two_parts(function):
    start = np.array([1 + 0.5j, 0.5 - 1j, 0.8j])
    expected = solve_ivp(function, (0, 1), start, rtol=1e-11, atol=1e-12).y[:, -1]
    text = covey.trace(function, 3, dtype=complex)
    result = covey.solve(text, z_re=start.real[None], z_im=start.imag[None], t_end=1, rtol=1e-10, atol=1e-12)
    assert result.z_re[0] + 1j * result.z_im[0] == pytest.approx(expected, abs=1e-7)


def test_the_text_is_as_a_person_would_type_it():
    def lotka(t, y, a, b):
        return [a * y[0] - y[0] * y[1], y[0] * y[1] - b * np.sqrt(y[1])]

    assert covey.trace(lotka, states=["prey", "hunter"]) == (
        "prey' = a * prey - prey * hunter\nhunter' = prey * hunter - b * sqrt(hunter)\n"
    )
    assert (
        covey.trace(lambda t, y: MATRIX[1:, 1:].T @ y, 2)
        == "y[0]' = -2 * y[0]\ny[1]' = 0.25 * y[0] + -0.5 * y[1]\n"
    )


def test_arguments_become_parameters_unless_they_have_defaults():
    def decay(t, y, p, k, scale=2.0, *, term1=3.0):
        a, b = p
        shared = a * y
        return -scale * term1 * k * (shared + b * shared)

    text = covey.trace(decay, 2, parameters={"p": ["a", "b"], "k": 2, "term1": "term1"})
    result = covey.solve(text, y=1, a=0.5, b=0.25, k=np.array([[1.0, 2.0]]), term1=0.1, t_end=1)
    assert result.y[0] == pytest.approx(np.exp(-0.125 * np.array([1, 2])), rel=1e-4)


def test_odeint_s_order_is_known_by_the_name_of_the_time():
    assert covey.trace(lambda y, t, b: -b * y * t, "x") == "x' = -b * x * t\n"
    assert covey.trace(lambda y, tau: -y * tau, "x", tfirst=False) == "x' = -x * t\n"


def test_a_matrix_parameter_is_an_array_by_rows():
    text = covey.trace(lambda t, y, a: a @ y, ["x", "v"], parameters={"a": (2, 2)})
    assert text == "x' = a[0] * x + a[1] * v\nv' = a[2] * x + a[3] * v\n"


def guarded(t, y):
    try:
        return [float(y[0])]
    except Exception:
        return [0.0]


def test_a_long_chain_stays_within_the_parser_s_depth():
    def nested(t, y):
        value = y[0]
        for _ in range(3000):
            value = np.sin(value)
        return [-value]

    expected = solve_ivp(nested, (0, 1), [1.0]).y[0, -1]
    assert covey.solve(covey.trace(nested, "x"), x=1, t_end=1, method="rk4", dt=0.25).x[0] == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("function", "states", "words"),
    [
        (lambda t, y: [1 if y[0] > 0 else 0], ["x"], r"depends on x.*np\.where"),
        (lambda t, y: [float(y[0])], ["x"], "a plain number is needed where x"),
        (lambda t, y: 1j * y, ["x"], "dtype=complex"),
        (lambda t, y: special.j0(y), ["x"], "j0 cannot be traced"),
        (lambda t, y: np.interp(t, [0, 1], [0, 1]), ["x"], "tables="),
        (lambda t, y: y * random.random(), ["x"], "other equations at its second call"),
        (lambda t, y: [y[0]], ["x", "v"], "1 derivatives for 2 states"),
        (lambda t, y: None, ["x"], "returned None"),
        (lambda t, y, p: p[0] * y, ["x"], "p is one number"),
        (lambda t, y, n: [0] * len(range(n)), ["x"], "functools.partial"),
        (lambda t, y, pi: pi * y, ["x"], "'pi' is taken"),
        (lambda t, y, x: x * y, ["x"], "names two"),
        (lambda t, y: y, ["x' = 1; v"], "cannot name a state"),
        (lambda u, tau: u, ["x"], "tfirst=False"),
        (guarded, ["x"], "a plain number is needed"),
        (lambda t, y, k: y * {1: 5}.get(k, 1), ["x"], "k is looked up"),
        (lambda t, y: (y > 0) + (y > 1), ["x"], "two tests are added"),
        (lambda t, y: np.array([y[0]], dtype=int), ["x"], "integers"),
        (lambda t, y: np.nan_to_num(y), ["x"], "nan_to_num"),
        (lambda t, y: y[y < 0], ["x"], "a mask"),
        (lambda y: y, ["x"], "the time and the states first"),
    ],
)
def test_what_cannot_be_traced_is_refused_with_its_cause(function, states, words):
    with pytest.raises((TypeError, ValueError), match=words):
        covey.trace(function, states)
