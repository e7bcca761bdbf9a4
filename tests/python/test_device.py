"""Arrays that lie where covey runs."""

import os

import numpy as np
import pytest
from conftest import DEVICE, OSCILLATOR, needs_gpu, run_python

import covey

torch = pytest.importorskip("torch")
OMEGA = np.linspace(1, 10, 300_000)
REST = {"v": 0, "zeta": 0, "steps": 100}


@pytest.fixture(scope="module")
def plan():
    return covey.Plan(OSCILLATOR, dt=0.01)


@pytest.fixture(scope="module")
def from_host(plan):
    x = plan.run({"x": 1, "omega": OMEGA, **REST}).x
    np.testing.assert_allclose(x, np.cos(OMEGA), atol=1e-4)
    return x


def test_tensors_stay_on_their_device(plan, from_host):
    result = plan.run({"x": 1, "omega": torch.tensor(OMEGA, device=DEVICE), **REST})
    assert result.x.device.type == DEVICE
    assert (result.x.cpu().numpy() == from_host).all()
    assert result.status_counts == {"finished": len(OMEGA)}


def test_work_that_torch_has_queued_comes_first(plan, from_host):
    x = torch.zeros(len(OMEGA), dtype=torch.float64, device=DEVICE)
    v = torch.zeros_like(x)
    omega = torch.tensor(OMEGA, device=DEVICE)
    plan.run({"x": x, "omega": omega, **REST})
    for _ in range(1024):
        x += 1 / 1024
    result = plan.run({**REST, "x": x, "v": v, "omega": omega}, in_place=True)
    assert result.x.data_ptr() == x.data_ptr()
    assert (x.cpu().numpy() == from_host).all()


def test_a_gradient_stays_on_its_device(plan):
    from covey.autograd import final_states

    omega = torch.linspace(1, 3, 500, dtype=torch.float64, device=DEVICE, requires_grad=True)
    final_states(plan, x=1, omega=omega, **REST)["x"].sum().backward()
    torch.testing.assert_close(omega.grad, -torch.sin(omega.detach()), atol=1e-6, rtol=0)


@needs_gpu
def test_work_on_another_stream_comes_first(plan, from_host):
    x = torch.zeros(len(OMEGA), dtype=torch.float64, device=DEVICE)
    omega = torch.tensor(OMEGA, device=DEVICE)
    run = plan.bind({"x": x, "omega": omega, **REST}).run
    run()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        x += 1
        result = run()
    assert (result.x.cpu().numpy() == from_host).all()


@needs_gpu
def test_cupy_arrays_go_in(plan, from_host):
    cupy = pytest.importorskip("cupy")
    result = plan.run({"x": 1, "omega": cupy.asarray(OMEGA), **REST})
    assert (cupy.asnumpy(result.x) == from_host).all()


def test_the_report_says_what_shape_was_used():
    loop = {"variant": "plain", "policy": "team", "vector_length": 4, "chunk_size": 512}
    report = covey.solve(OSCILLATOR, x=1, omega=OMEGA[:2000], dt=0.01, loop=loop, **REST).report
    assert (report.variant, report.vector_length, report.chunk_size) == ("plain", 4, 512)


@needs_gpu
@pytest.mark.parametrize(
    ("prelude", "variables", "current"),
    [("torch.cuda.set_device(1)", {}, 1), ("", {"LOCAL_RANK": "1"}, 0)],
    ids=["current device", "LOCAL_RANK"],
)
def test_covey_takes_the_callers_gpu_and_leaves_it_current(prelude, variables, current):
    if torch.cuda.device_count() < 2:
        pytest.skip("it needs two GPUs")
    code = f"""
import torch
{prelude}
plan.run(x=1, omega=1, **{REST})
on_second = plan.run(x=torch.ones(8, dtype=torch.float64, device="cuda:1"), omega=1, **{REST})
print(on_second.x.device, torch.cuda.current_device())
"""
    assert run_python(code, env=os.environ | variables).stdout == f"cuda:1 {current}\n"
