"""Which peers there are, where each is written, and which problem it solves."""

PYTHON_PEERS = {
    "eagle": ("eagle_peer", "Eagle"),
    "numba": ("numba_peer", "Numba"),
    "jax": ("jax_peer", "Jax"),
    "jax-sharded": ("jax_peer", "ShardedJax"),
    "warp": ("warp_peer", "Warp"),
    "torch": ("torch_peer", "Torch"),
    "torch-graph": ("torch_peer", "GraphTorch"),
    "torch-compile": ("torch_peer", "CompiledTorch"),
    "cupy": ("cupy_peer", "Cupy"),
    "numpy": ("numpy_peer", "Numpy"),
    "numpy-multiprocessing": ("numpy_peer", "MultiprocessingNumpy"),
    "python": ("python_peer", "Python"),
    "eagle-rkf78": ("eagle_rkf78_peer", "EagleRkf78"),
    "heyoka": ("heyoka_peer", "Heyoka"),
    "diffrax": ("diffrax_peer", "Dopri8"),
    "diffrax-kvaerno5": ("diffrax_peer", "Kvaerno5"),
}
COMPILED_PEERS = {
    "openmp": "covey_peer_openmp",
    "cuda": "covey_peer_cuda",
    "kokkos": "covey_peer_kokkos",
    "kokkos-ode": "covey_peer_kokkos_ode",
    "odeint": "covey_peer_odeint",
    "odeint-rkf78": "covey_peer_odeint_rkf78",
    "cvode": "covey_peer_cvode",
}
PROBLEM_OF = (
    dict.fromkeys((*PYTHON_PEERS, *COMPILED_PEERS), "oscillator")
    | dict.fromkeys(("eagle-rkf78", "heyoka", "diffrax", "odeint-rkf78"), "kepler")
    | dict.fromkeys(("diffrax-kvaerno5", "cvode"), "robertson")
)


def peers_of(problem: str) -> list[str]:
    return [name for name, solved in PROBLEM_OF.items() if solved == problem]
