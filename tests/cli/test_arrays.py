"""Decks with indexed states, functions and starts, against SciPy."""

import numpy as np
import pytest
from conftest import INPUTS, essence, long_case, needs_cpu, on_ranks, settings
from scipy.integrate import solve_ivp

RING = ["run", INPUTS / "ring.toml", *settings("ensemble.samples=30", "values.t_end=2")]


def elements(row, name, indices):
    return np.array([float(row[f"{name}[{i}]"]) for i in indices])


def test_a_ring_of_oscillators(covey):
    row = covey.rows(*RING, *settings("solver.rtol=1e-10", "solver.atol=1e-10"))[-1]
    w = elements(row, "w", range(50))
    assert w[0] == 1
    assert len(set(w)) == 50

    def derivative(_, y):
        th = y[:50]
        return [*(w + float(row["K"]) * np.sin(np.roll(th, -1) - th)), np.cos(th - th[0]).mean() - y[50]]

    expected = solve_ivp(derivative, (0, 2), [*np.arange(50) / 50, 0], rtol=1e-11, atol=1e-11).y[:, -1]
    np.testing.assert_allclose([*elements(row, "th", range(50)), float(row["order"])], expected, atol=1e-8)


@on_ranks(2)
def test_ranks_files_and_a_checkpoint_change_nothing(covey, ranks):
    expected = essence(covey.report(*RING, "--output", "results.csv"))
    assert (
        essence(covey.report(*RING, "--checkpoint", "saved", "--variant", "masked", ranks=ranks)) == expected
    )
    covey("compare", *RING[1:], ranks=ranks)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("values.th=0", "has a value, and also a start"),
        ('values."th[3]"=0', "has a value, and also a start"),
        ('values."w[50]"=0', "unknown value 'w[50]'"),
        ("values.w=[1, 2]", "2 numbers for 50 elements"),
        ("values.w={ grid = [0, 1, 30] }", "a grid is for one value"),
    ],
)
def test_a_mistaken_value_is_refused(covey, setting, message):
    assert message in covey.refusal(*RING, "--set", setting)


def test_a_sparse_stiff_model_and_its_sensitivities(covey):
    def final_state(b):
        def derivative(_, y):
            u, v = y[:32], y[32:]
            du, dv = (0.02 * 33**2 * np.diff([end, *x, end], 2) for x, end in ((u, 1), (v, 3)))
            return [*(1 + u * u * v - (b + 1) * u + du), *(b * u - u * u * v + dv)]

        start = [*(1 + np.sin(2 * np.pi * np.arange(1, 33) / 33)), *[3] * 32]
        return solve_ivp(derivative, (0, 2), start, "DOP853", rtol=1e-12, atol=1e-12).y[:32, -1]

    changes = settings("ensemble.samples=1", "values.B=3", "values.t_end=2", 'output.sensitivities=["B"]')
    (row,) = covey.rows("run", INPUTS / "brusselator.toml", *changes)
    np.testing.assert_allclose(elements(row, "u", range(1, 33)), final_state(3), atol=1e-5)
    by_b = [float(row[f"du[{i}]/dB"]) for i in range(1, 33)]
    np.testing.assert_allclose(by_b, (final_state(3.0001) - final_state(2.9999)) / 0.0002, atol=1e-4)


@needs_cpu
def test_a_step_that_makes_the_pivots_vanish_is_still_right(covey):
    """Pairs that spiral, with 1 / (gamma h) on the Jacobian's diagonal. One pair alone has a dense LU."""
    rows = []
    for last in (0, 9):
        equations = f"x[i in 0..{last}]' = 4 * x[i] + w * y[i]; y[i in 0..{last}]' = 4 * y[i] - w * x[i]"
        covey.write(
            "deck.toml",
            f'[model]\nequations = "{equations}"\n[ensemble]\nsamples = 1\n[values]\nx = 1\ny = 2\nw = 30\n'
            't_end = 1\n[solver]\nmethod = "rodas4"\ndt = 1\natol = 1e3\n',
        )
        rows += covey.rows("run", "deck.toml")
    dense, sparse = rows
    assert (sparse["steps"], sparse["rejected"]) == ("1", "0")
    assert float(sparse["x[9]"]) == pytest.approx(float(dense["x[0]"]), rel=1e-12)


@needs_cpu
@long_case
@pytest.mark.parametrize("method", ["rk4", "dopri5", "rodas4"])
def test_the_largest_model_decays_as_its_first_mode(covey, method):
    covey.write(
        "deck.toml",
        '[model]\nequations = """\nn = 4096; u[0] = 0; u[n + 1] = 0\n'
        "u[i in 1..n]' = k * (u[i - 1] - 2 * u[i] + u[i + 1])\n"
        'u[i in 1..n](t0) = sin(1000 * pi * i / (n + 1))\n"""\n'
        f'[ensemble]\nsamples = 2\n[values]\nk = 1\nt_end = 1\n[solver]\ndt = 0.02\nmethod = "{method}"\n',
    )
    row = covey.rows("run", "deck.toml")[1]
    angle = 1000 * np.pi / 4097
    expected = np.exp(2 * np.cos(angle) - 2) * np.sin(angle * np.arange(1, 4097))
    np.testing.assert_allclose(elements(row, "u", range(1, 4097)), expected, atol=1e-6)
