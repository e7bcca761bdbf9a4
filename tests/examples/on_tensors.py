"""The C interface through ctypes, on PyTorch's own memory. Usage: on_tensors.py PATH/libcovey_c.so"""

import ctypes
import sys

import torch

FLOAT64, HOST = 0, -1
covey = ctypes.CDLL(sys.argv[1])
covey.covey_message.restype = ctypes.c_char_p


def check(code):
    if code != 0:
        raise RuntimeError(covey.covey_message().decode())


def bind(function, name, tensor):
    check(
        function(plan, name, ctypes.c_void_p(tensor.data_ptr()), ctypes.c_int64(len(tensor)), FLOAT64, HOST)
    )


omega = torch.linspace(1, 10, 1000, dtype=torch.float64)
x = torch.ones_like(omega)

plan = ctypes.c_void_p()
check(covey.covey_create(b"x' = v; v' = -omega^2 * x - 2 * zeta * omega * v", None, 0, ctypes.byref(plan)))
check(covey.covey_set(plan, b"solver.dt", b"0.001"))
bind(covey.covey_input, b"omega", omega)
bind(covey.covey_input, b"x", x)
bind(covey.covey_output, b"x", x)
for name, value in {b"v": 0, b"zeta": 0, b"t_end": 1}.items():
    check(covey.covey_constant(plan, name, ctypes.c_double(value)))
check(covey.covey_run(plan, ctypes.c_int64(len(x)), None, None, None))
covey.covey_destroy(plan)
print(f"largest error {(x - torch.cos(omega)).abs().max():.0e}")
