"""Each runs in a process of its own, since JAX's threads would trouble the tests that fork."""

import importlib.util

import pytest
from conftest import run_python

pytestmark = pytest.mark.skipif(importlib.util.find_spec("jax") is None, reason="JAX is not installed")

OPENING = """
import jax, jax.numpy as jnp
from covey.jax import solve
plan = covey.Plan("A' = -k * A; C = A / V", events=[covey.event("dose", at="lag", do="A = A + 10")],
                  outputs=["C"], times=[1, 2], rtol=1e-10)

def loss(k, lag, end):
    result = solve(plan, A=0, V=2, k=k, lag=lag, t_end=end)
    return (result["C@t"] ** 2).sum() + result["A"].sum()

def exact(k, lag, end):
    amount = lambda t: 10 * jnp.exp(-k * (t - lag))
    return ((amount(1) / 2) ** 2 + (amount(2) / 2) ** 2 + amount(end)).sum()

def agree(transform, *arguments, rtol):
    both = (jax.tree.leaves(transform(f)(*arguments)) for f in (loss, exact))
    for found, expected in zip(*both, strict=True):
        np.testing.assert_allclose(found, expected, rtol=rtol)
"""


def test_under_grad_jit_and_vmap():
    run_python(
        OPENING
        + """
jax.config.update("jax_enable_x64", True)
k = jnp.linspace(0.5, 1, 6)
everything = lambda f: jax.value_and_grad(f, (0, 1, 2))
agree(everything, k, 0.3, 3.0, rtol=1e-7)
agree(lambda f: jax.jit(everything(f)), k[0], 0.3, 3.0, rtol=1e-7)
mapped = lambda f: jax.jit(jax.vmap(everything(f), (0, None, 0)))
agree(mapped, k.reshape(3, 2), 0.3, jnp.arange(3.0, 6), rtol=1e-7)

ring = covey.Plan("u[i in 0..2]' = -w[i] * u[i]", times=[1], rtol=1e-10)
by_w = jax.jacrev(lambda w: solve(ring, u=1, w=w, t_end=2)["u@t"][0])(k[:3])
np.testing.assert_allclose(by_w, np.diag(-np.exp(-k[:3])), atol=1e-8)
"""
    )


def test_in_single_precision_and_with_failures():
    run_python(
        OPENING
        + """
agree(jax.value_and_grad, jnp.linspace(0.5, 1, 6), 0.3, 3.0, rtol=1e-5)
blow_up = covey.Plan("x' = k * x^2")
by_k = jax.grad(lambda k: jnp.nansum(solve(blow_up, x=1, k=k, t_end=1)["x"]))(jnp.array([0.5, 2]))
np.testing.assert_allclose(by_k, [4, 0], rtol=1e-4)
"""
    )


def test_a_backward_pass_keeps_the_values_of_its_forward_pass():
    run_python(
        OPENING
        + """
size = np.array([2.0])
_, backward = jax.vjp(lambda k: solve(plan, A=0, V=size, k=k, lag=0.5, t_end=1.5)["C"].sum(), 1.0)
size[:] = 4
np.testing.assert_allclose(backward(1.0)[0], -5 / np.e, rtol=1e-5)
"""
    )
