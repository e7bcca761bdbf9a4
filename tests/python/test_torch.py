import sys
from pathlib import Path

import pytest
from conftest import OSCILLATOR, ROOT, run, run_python

import covey

torch = pytest.importorskip("torch")


def test_tensors_go_in_and_come_out():
    omega = torch.linspace(1, 10, 200, requires_grad=True)[::2]
    result = covey.solve(
        OSCILLATOR, x=torch.tensor(1), v=0, omega=omega, zeta=0, t_end=1, times=[0.5], rtol=1e-9
    )
    torch.testing.assert_close(result.x, torch.cos(omega.double()), atol=1e-6, rtol=0)
    torch.testing.assert_close(result.saved["x"][0], torch.cos(omega.double() / 2), atol=1e-6, rtol=0)
    assert result.status_counts == {"finished": 100}


def test_a_tensor_is_advanced_in_its_own_memory():
    x, v = torch.ones(2, 10, dtype=torch.float64)
    result = covey.solve(OSCILLATOR, x=x, v=v, omega=0, zeta=0, steps=torch.arange(10), dt=1, in_place=True)
    assert result.x.data_ptr() == x.data_ptr()
    assert x.tolist() == list(range(1, 11))


def test_a_wrong_device_is_named():
    with pytest.raises(ValueError, match="'x' is on the device meta"):
        covey.solve(OSCILLATOR, x=torch.ones(3, device="meta"), v=0, omega=1, zeta=0, t_end=1)


def test_torch_may_come_second():
    run_python("""
values = dict(x=np.ones(1000), v=0, omega=1, zeta=0, steps=100)
before = plan.run(values).x
import torch
torch.set_num_threads(1)
assert (torch.ones(300, 300) @ torch.ones(300, 300)).sum() == 300**3
assert (plan.run(values).x == before).all()
""")


def test_the_ctypes_example():
    library = Path(covey.__file__).with_name("libcovey_c.so")
    done = run(sys.executable, ROOT / "tests/examples/on_tensors.py", library)
    assert float(done.stdout.split()[-1]) < 1e-8


def test_gradcheck():
    from covey.autograd import final_states

    plan = covey.Plan(OSCILLATOR, dt=0.01)
    ends = torch.tensor([0.0, 0.333, -0.5, 1.5])
    torch.manual_seed(1)
    each = [(torch.rand(4, dtype=torch.float64) + 0.5).requires_grad_() for _ in range(3)]
    shared = torch.tensor(0.1, dtype=torch.float64, requires_grad=True)

    def states(x, v, omega, zeta):
        return tuple(final_states(plan, x=x, v=v, omega=omega, zeta=zeta, t_end=ends).values())

    assert torch.autograd.gradcheck(states, [*each, shared])


def test_gradients_reach_scalars_and_tensors_of_another_precision():
    from covey.autograd import final_states

    plan = covey.Plan(OSCILLATOR, dt=0.01)
    for omega in (torch.tensor(2.0, requires_grad=True), torch.tensor([1.0, 2.0], requires_grad=True)):
        final_states(plan, x=1, v=0, omega=omega, zeta=0, steps=100)["x"].sum().backward()
        torch.testing.assert_close(omega.grad, -torch.sin(omega.detach()))


def test_a_loss_can_find_and_leave_out_failed_samples():
    from covey.autograd import final_states

    plan = covey.Plan(OSCILLATOR, dt=0.01, max_steps=100)
    omega = torch.tensor([1.0, 1e9, 1.0], dtype=torch.float64, requires_grad=True)
    x = final_states(plan, x=1, v=0, omega=omega, zeta=0, steps=[100, 100, 101])["x"]
    assert x.isnan().tolist() == [False, True, True]
    x[~x.isnan()].sum().backward()
    assert omega.grad.tolist() == pytest.approx([-torch.tensor(1.0).sin().item(), 0, 0])


def test_what_has_no_gradient_is_refused_before_the_run():
    from covey.autograd import final_states

    tracked = torch.ones(3, requires_grad=True)
    with pytest.raises(ValueError, match="not both"):
        final_states(covey.Plan(OSCILLATOR, sensitivities="x"), x=tracked, v=0, omega=1, zeta=0, t_end=1)
    with pytest.raises(ValueError, match="no gradient by 'steps'"):
        final_states(covey.Plan(OSCILLATOR, dt=0.1), x=1, v=0, omega=1, zeta=0, steps=tracked)


@pytest.mark.parametrize(
    ("method", "mode"), [("dopri5", "reverse"), ("rodas4", "reverse"), ("rkf78", "auto")]
)
def test_gradcheck_with_events_and_saved_times(method, mode):
    from covey.autograd import solve

    plan = covey.Plan(
        "h' = v; v' = -g - 0.1 * v; energy = g * h + v^2 / 2",
        events=[covey.event("bounce", crossing="h", direction="falling", do="v = -e * v", stop_after=3)],
        outputs=["energy"],
        times=[0.3, 0.9],
        method=method,
        rtol=1e-11,
        atol=1e-11,
        gradient_mode=mode,
        accuracy=False,
    )

    def results(h, g, e, t0, t_end):
        return tuple(solve(plan, h=h, v=0, g=g, e=e, t0=t0, t_end=t_end).values())

    values = [[1.0, 1.5], 9.81, 0.8, 0.1, [1.2, 9.0]]
    assert torch.autograd.gradcheck(
        results, [torch.tensor(value, dtype=torch.float64, requires_grad=True) for value in values], atol=1e-4
    )


def test_the_fit_example_finds_its_parameters():
    _, omega, _, zeta = run(sys.executable, ROOT / "tests/examples/fit_oscillator.py").stdout.split()
    assert (float(omega), float(zeta)) == pytest.approx((3, 0.1), abs=0.01)


@pytest.mark.parametrize(
    "change",
    [
        "x.share_memory_()",
        "x.resize_(10**6)",
        "x.untyped_storage().resize_(0)",
        "x.set_(x.clone())",
        "bound.result.v.share_memory_()",
    ],
)
def test_a_bound_tensor_that_has_moved_is_refused(change):
    x = torch.ones(100_000, dtype=torch.float64)
    bound = covey.Plan(OSCILLATOR, dt=0.01).bind(x=x, v=0, omega=1, zeta=0, steps=1)
    bound.run()
    if "untyped" in change and not hasattr(x, "untyped_storage"):
        change = change.replace("untyped_", "")
    eval(change)
    with pytest.raises(ValueError, match="has moved"):
        bound.run()


def test_so_is_one_that_moves_in_the_middle_of_a_run():
    omega = torch.ones(100_000, dtype=torch.float64)
    with pytest.raises(ValueError, match="'omega' has moved"):
        covey.solve(
            OSCILLATOR,
            x=1,
            v=0,
            omega=omega,
            zeta=0,
            steps=1e9,
            dt=0.01,
            progress=lambda _: omega.share_memory_(),
        )


def write_in_place(plan, x):
    return lambda: plan.run(x=x, steps=1, in_place=True)


def write_out(plan, x):
    return lambda: plan.run(x=0, steps=1, out={"x": x})


def write_through_numpy(plan, x):
    return lambda: plan.run(x=x.numpy(), steps=1, in_place=True)


def write_bound(plan, x):
    return plan.bind(x=x, steps=1, in_place=True).run


@pytest.mark.parametrize("writer", [write_in_place, write_out, write_through_numpy, write_bound])
def test_a_stale_backward_pass_raises(writer):
    x, w = torch.ones(3, dtype=torch.float64), torch.ones(3, requires_grad=True)
    write = writer(covey.Plan("x' = 1", dt=1), x)
    for _ in range(2):
        y = (w * x).sum()
        write()
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            y.backward()


def test_only_what_is_written_gets_a_new_version():
    k = torch.ones(3, dtype=torch.float64)
    plan = covey.Plan("x' = k", dt=1, times=[1])
    bound, earlier = plan.bind(x=0, k=k, steps=1), plan.run(x=0, k=k, steps=1)
    watched = [k, bound.result.x, bound.result.saved["x"], earlier.saved["x"]]
    before = [tensor._version for tensor in watched]
    bound.run()
    plan.run(x=0, k=k, steps=1, out=earlier)
    assert [tensor._version > old for tensor, old in zip(watched, before, strict=True)] == [
        False,
        True,
        True,
        True,
    ]


def test_a_tensor_of_inference_mode_may_be_written():
    with torch.inference_mode():
        x = torch.ones(3, dtype=torch.float64)
    assert covey.solve("x' = 1", x=x, dt=1, steps=1, in_place=True).x.tolist() == [2, 2, 2]


def test_a_second_derivative_is_refused():
    from covey.autograd import final_states

    k = torch.tensor(1.0, requires_grad=True)
    x = final_states(covey.Plan("x' = -k * x", dt=0.1), x=1, k=k, t_end=1)["x"]
    (first,) = torch.autograd.grad(x.sum(), k, create_graph=True)
    with pytest.raises(RuntimeError, match="no second derivatives"):
        first.backward()


TRANSFORMS = {
    "grad": lambda func, f: func.grad(lambda k, x: f(k, x).sum(), (0, 1)),
    "jacrev": lambda func, f: func.jacrev(f, (0, 1)),
    "jacrev of scalars": lambda func, f: lambda k, x: func.jacrev(f, (0, 1))(k[0, 0], x[0]),
    "vmap": lambda func, f: func.vmap(f, (0, None)),
    "vmap of another axis": lambda func, f: func.vmap(f, (1, 0)),
    "vmap of vmap": lambda func, f: func.vmap(func.vmap(f), (0, None)),
    "vmap of grad": lambda func, f: func.vmap(func.grad(lambda k, x: f(k, x).sum(), (0, 1)), (0, None)),
    "grad of vmap": lambda func, f: func.grad(lambda k, x: func.vmap(f, (1, 0))(k, x).sum(), (0, 1)),
    "vmap of jacrev": lambda func, f: func.vmap(func.jacrev(f, (0, 1)), (1, 0)),
}


@pytest.mark.skipif(not hasattr(torch, "func"), reason="torch.func came with PyTorch 2")
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_torch_func(transform):
    from covey.autograd import solve

    plan = covey.Plan("x' = -k * x", rtol=1e-10, atol=1e-12, times=[0.25, 0.5])

    def solved(k, x):
        result = solve(plan, x=x, k=k, t_end=1)
        return result["x@t"] + result["x"]

    def exact(k, x):
        return torch.stack([torch.atleast_1d(x * (torch.exp(-k * t) + torch.exp(-k))) for t in plan.times])

    k, x = torch.arange(1.0, 13).double().reshape(4, 3) / 5, torch.arange(1.0, 4).double()
    found, expected = (TRANSFORMS[transform](torch.func, f)(k, x) for f in (solved, exact))
    torch.testing.assert_close(found, expected, rtol=1e-6, atol=1e-8)
