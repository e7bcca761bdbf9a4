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
