"""A linear solver of three unknowns for Diffrax, which XLA can fuse where it cannot fuse a call to LAPACK."""

import jax.numpy as jnp
import lineax
from problem import Value


class Cramer(lineax.AbstractLinearSolver):  # type: ignore[misc]
    """Its state is the inverse of the matrix."""

    def init(self, operator: Value, options: Value) -> Value:
        a, b, c = operator.as_matrix().T
        adjugate = jnp.stack((jnp.cross(b, c), jnp.cross(c, a), jnp.cross(a, b)))
        return adjugate / (adjugate[0] * a).sum()

    def compute(self, state: Value, vector: Value, options: Value) -> Value:
        return (state * vector).sum(axis=1), lineax.RESULTS.successful, {}

    def transpose(self, state: Value, options: Value) -> Value:
        return state.T, options

    def conj(self, state: Value, options: Value) -> Value:
        return state, options

    def assume_full_rank(self) -> bool:
        return True
