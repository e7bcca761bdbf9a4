"""Fits omega and zeta to noisy positions, by gradients through an ensemble. Needs covey and PyTorch."""

import torch

import covey
from covey.autograd import final_states

plan = covey.Plan("x' = v; v' = -omega^2 * x - 2 * zeta * omega * v", dt=0.01)
times = torch.linspace(0, 4, 2000, dtype=torch.float64)


def positions(omega, zeta):
    """Each measurement is a sample of its own, and all share the two parameters."""
    return final_states(plan, x=1, v=0, omega=omega, zeta=zeta, t_end=times)["x"]


torch.manual_seed(1)
measured = positions(3.0, 0.1) + 0.05 * torch.randn_like(times)

guess = torch.tensor([2.6, 0.3], dtype=torch.float64, requires_grad=True)
optimiser = torch.optim.LBFGS([guess], max_iter=50, line_search_fn="strong_wolfe")


def loss():
    optimiser.zero_grad()
    error = (positions(*guess) - measured).square().mean()
    error.backward()
    return error


optimiser.step(loss)
print("omega {:.3f} zeta {:.3f}".format(*guess.tolist()))
