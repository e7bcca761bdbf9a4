import errno
import json
import os
import resource
import subprocess

import pytest
from conftest import (
    BUILD,
    FIXTURES,
    HAS_HDF5,
    cached,
    essence,
    messages,
    needs_hdf5,
    needs_mpi,
    on_ranks,
    settings,
)

h5py = pytest.importorskip("h5py")
np = pytest.importorskip("numpy")

RUN = ["run", "deck.toml"]
FROM_FILE = '[model]\nname = "oscillator"\n[ensemble]\nfile = "samples.h5"\n[solver]\ndt = 0.01\n'

FALLOCATE_FAILS = """
#include <errno.h>
extern "C" int fallocate(int, int, long, long) { errno = ANSWER; return -1; }
extern "C" int fallocate64(int, int, long, long) { errno = ANSWER; return -1; }
"""

# FOLDER seems to be on NFS, and a process that writes more than a page there leaves a file to say so.
ON_NFS = """
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>
#define REAL(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

static ssize_t noted(int descriptor, ssize_t bytes) {
  char name[64], target[4096] = "";
  snprintf(name, sizeof name, "/proc/self/fd/%d", descriptor);
  if (bytes > 4096 && readlink(name, target, sizeof target - 1) > 0 && strstr(target, FOLDER)) {
    snprintf(name, sizeof name, "writer-%d", getpid());
    close(creat(name, 0600));
  }
  return bytes;
}
int statfs(const char* path, struct statfs* about) noexcept {
  const int outcome = REAL(statfs)(path, about);
  if (strstr(path, FOLDER)) about->f_type = NFS_SUPER_MAGIC;
  return outcome;
}
ssize_t write(int to, const void* data, size_t size) { return noted(to, REAL(write)(to, data, size)); }
ssize_t pwrite(int to, const void* data, size_t size, off_t at) {
  return noted(to, REAL(pwrite)(to, data, size, at));
}
ssize_t pwritev(int to, const iovec* parts, int count, off_t at) {
  return noted(to, REAL(pwritev)(to, parts, count, at));
}
"""


def preload(covey, source, definition):
    """From here on, these functions replace the C library's in covey."""
    library = covey.folder / "shim.so"
    command = [cached("CMAKE_CXX_COMPILER"), "-shared", "-fPIC", f"-D{definition}", "-o", library]
    covey.write("shim.cpp", source)
    subprocess.run([*command, covey.folder / "shim.cpp", "-ldl"], check=True)
    variables = f'LD_PRELOAD="{library}" ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0"'
    covey.write("preloaded", f'#!/bin/sh\n{variables} exec "{covey.program}" "$@"\n')
    covey.program = covey.folder / "preloaded"
    covey.program.chmod(0o755)


def write_samples(covey, count=100, **changes):
    ramp = np.linspace(0, 1, count)
    columns = {"x": ramp, "v": -ramp, "omega": 1 + ramp, "zeta": ramp / 4, "steps": np.arange(count) % 30}
    columns = {name: values for name, values in {**columns, **changes}.items() if values is not None}
    covey.write("file.toml", FROM_FILE)
    with h5py.File(covey.folder / "samples.h5", "w") as file:
        for name, values in columns.items():
            file[name] = values
    return columns


@needs_hdf5
@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_results_hold_the_columns_of_the_csv(covey, precision):
    deck = [*RUN, *settings(f"solver.precision={precision}", "ensemble.first=7", "solver.max_steps=50")]
    rows = covey.rows(*deck)
    covey(*deck, "--output", "results.h5")
    with h5py.File(covey.folder / "results.h5") as file:
        assert sorted(file) == sorted(rows[0])
        assert (file.attrs["format"], file["x"].dtype) == (1, precision)
        assert json.loads(file.attrs["deck"])["ensemble"]["first"] == 7
        codes = h5py.check_enum_dtype(file["status"].dtype)
        for name, dataset in file.items():
            cells = [codes[row[name]] if name == "status" else row[name] for row in rows]
            assert (dataset[:] == np.array(cells, dtype=dataset.dtype)).all(), name


@needs_hdf5
@needs_mpi
@pytest.mark.parametrize(("samples", "ranks", "batch"), [(0, 2, 9), (2, 3, 9), (100_001, 3, 30_000)])
def test_the_file_has_the_same_bytes_on_any_ranks(covey, samples, ranks, batch):
    deck = [*RUN, *settings(f"ensemble.samples={samples}")]
    covey(*deck, "--output", "alone.h5")
    covey(*deck, *settings(f"loop.batch_size={batch}"), "--output", "shared.h5", ranks=ranks)
    assert covey.read_bytes("shared.h5") == covey.read_bytes("alone.h5")
    assert covey.files() == ["alone.h5", "deck.toml", "shared.h5"]


@needs_hdf5
@on_ranks(3)
def test_samples_read_the_same_as_from_csv(covey, ranks):
    # More numbers than a CSV file keeps in memory.
    count = 220_000
    columns = write_samples(covey, count)
    np.savetxt(covey.folder / "samples.csv", np.array(list(columns.values())).T, header=" ".join(columns))
    deck = ["run", "file.toml", *settings("ensemble.first=5", "loop.batch_size=50000")]
    expected = essence(covey.report(*deck, *settings("ensemble.file=samples.csv")))
    assert expected["sample_steps"] == columns["steps"][5:].sum()

    as_others_write = {"x": columns["x"].reshape(1, -1), "v": columns["v"].astype(">f8").reshape(-1, 1)}
    write_samples(covey, count, **as_others_write, omega=None, Omega=columns["omega"], notes=["a", "b"])
    assert essence(covey.report(*deck, ranks=ranks)) == expected


@needs_hdf5
@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"x": np.zeros(99)}, "dataset 'x' has 99 numbers, but 'omega' has 100"),
        ({"x": np.zeros((50, 2))}, "dataset 'x': its shape is (50, 2)"),
        ({"x": 1.0}, "under [values]"),
        ({"x": ["a"] * 100}, "dataset 'x': it must hold"),
        ({"x": h5py.SoftLink("/nowhere")}, "samples.h5"),
        ({"X": np.zeros(100)}, "two datasets give 'x'"),
        ({"steps": 42 - np.arange(100)}, "dataset 'steps', index 43: a step count is 0 or more, not -1"),
        ({"zeta": None, "zetta": np.zeros(100)}, "the nearest unused one is 'zetta'"),
    ],
)
def test_bad_datasets(covey, changes, words):
    write_samples(covey, **changes)
    assert words in covey.refusal("run", "file.toml")


@needs_hdf5
@on_ranks(2)
def test_a_file_cut_short_is_refused(covey, ranks):
    write_samples(covey)
    covey.write("samples.h5", covey.read_bytes("samples.h5")[:3000])
    (message,) = messages(covey("run", "file.toml", ranks=ranks, status=2))
    assert "samples.h5: cannot read it as HDF5" in message


@needs_hdf5
@on_ranks(2)
def test_a_failed_write_leaves_the_older_file(covey, ranks):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, 10**7))

    covey.write("results.h5", "older")
    large = [*RUN, *settings("ensemble.samples=1e6"), "--output", "results.h5"]
    (message,) = messages(covey(*large, ranks=ranks, status=1, preexec_fn=limit_file_size))
    assert "results.h5: cannot write it: File too large" in message
    assert (covey.read("results.h5"), covey.files()) == ("older", ["deck.toml", "results.h5"])


@needs_hdf5
@pytest.mark.parametrize("answer", [524, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL, errno.EPERM])
def test_a_file_system_need_not_reserve_space(covey, answer):
    covey(*RUN, "--output", "reserved.h5")
    preload(covey, FALLOCATE_FAILS, f"ANSWER={answer}")
    covey(*RUN, "--output", "results.h5")
    assert covey.read_bytes("results.h5") == covey.read_bytes("reserved.h5")


@needs_hdf5
@pytest.mark.parametrize("answer", [errno.ENOSPC, errno.EDQUOT])
def test_space_that_cannot_be_reserved_ends_the_run(covey, answer):
    preload(covey, FALLOCATE_FAILS, f"ANSWER={answer}")
    (message,) = messages(covey(*RUN, "--output", "results.h5", status=1))
    assert f"results.h5: cannot write it: {os.strerror(answer)}" in message
    assert "results.h5" not in covey.files()


@needs_hdf5
@needs_mpi
@pytest.mark.parametrize("component", ["^ompio", "ompio"], ids=["ROMIO", "OMPIO"])
@pytest.mark.parametrize("samples", [3000, 200_000])
def test_one_rank_writes_all_the_data_on_nfs(covey, component, samples):
    deck = [*RUN, *settings(f"ensemble.samples={samples}")]
    covey(*deck, "--output", "alone.h5")
    (covey.folder / "mounted").mkdir()
    # By default each node has a rank that writes. These settings give the same on one node.
    covey.write("hints", "cb_config_list *:*\n")
    as_on_three_nodes = {"ROMIO_HINTS": "hints", "OMPI_MCA_io_ompio_num_aggregators": "3"}
    preload(covey, ON_NFS, 'FOLDER="/mounted"')
    variables = os.environ | as_on_three_nodes | {"OMPI_MCA_io": component}
    covey(*deck, "--output", "mounted/shared.h5", ranks=3, env=variables)
    assert covey.read_bytes("mounted/shared.h5") == covey.read_bytes("alone.h5")
    assert len(list(covey.folder.glob("writer-*"))) == 1


@pytest.mark.parametrize("name", ["results.csv", pytest.param("results.h5", marks=needs_hdf5)])
def test_results_of_format_1_open_as_samples(covey, name):
    covey.write("file.toml", FROM_FILE)
    rows = covey.rows(
        "run", "file.toml", *settings(f"ensemble.file={FIXTURES / 'format1' / name}", "values.steps=0")
    )
    with h5py.File(FIXTURES / "format1/results.h5") as file:
        for column in ("x", "v", "omega", "zeta"):
            assert [float(row[column]) for row in rows] == list(file[column])


@needs_hdf5
def test_results_of_a_later_format_are_refused(covey):
    covey(*RUN, "--output", "samples.h5")
    with h5py.File(covey.folder / "samples.h5", "r+") as file:
        file.attrs["format"] = 99
    covey.write("file.toml", FROM_FILE)
    assert "its format is 99" in covey.refusal("run", "file.toml")


def test_a_build_without_hdf5_says_so(covey):
    if HAS_HDF5:
        covey.program = BUILD / "bin/covey_without_hdf5"
        if not covey.program.exists():
            pytest.skip("a static covey has no such command")
    write_samples(covey)
    assert "built without HDF5" in covey.refusal("run", "file.toml")
    assert "built without HDF5" in covey.refusal(*RUN, "--output", "results.h5")
