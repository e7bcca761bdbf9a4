import json
import math

import pytest
from conftest import essence, needs_hdf5, needs_mpi, settings

BY_OMEGA_AND_X = settings('output.sensitivities=["omega", "x"]')

# Its second state has the name of the HDF5 group of its first.
DROP = """\
[model]
equations = "x' = dx; dx' = -g"

[[stop]]
name = "ground"
crossing = "x"

[[stop]]
name = "fast"
when = "dx < -12"

[ensemble]
samples = 50

[values]
x = { linspace = [1, 20, 50] }
dx = 0
g = 10
t_end = 10

[solver]
dt = 0.125

[output]
times = [0.25]
sensitivities = ["g"]
"""


def test_a_built_in_model_matches_its_closed_form_and_keeps_its_bits(covey):
    undamped = ["run", "deck.toml", *settings("values.zeta=0", "solver.dt=0.001")]
    plain = covey.rows(*undamped)
    rows = covey.rows(*undamped, *BY_OMEGA_AND_X)
    assert list(rows[0])[-4:] == ["dx/domega", "dv/domega", "dx/dx", "dv/dx"]
    assert [{name: row[name] for name in plain[0]} for row in rows] == plain
    for row in rows:
        omega, t, v = (float(row[name]) for name in ("omega", "t", "v"))
        assert float(row["dx/dx"]) == pytest.approx(math.cos(omega * t), abs=1e-9)
        assert float(row["dx/domega"]) == pytest.approx(v * t / omega, abs=1e-9)


def test_the_report_has_their_statistics_and_the_same_checksum(covey):
    report = covey.report("run", "deck.toml", *BY_OMEGA_AND_X)
    assert report["checksum"] == covey.report("run", "deck.toml")["checksum"]
    assert report["verification"]["passed"]
    assert report["statistics"]["dv/domega"]["count"] == 100
    assert report["deck"]["output"] == {"sensitivities": ["omega", "x"]}


def test_a_stop_of_either_kind_shifts(covey):
    covey.write("drop.toml", DROP)
    rows = covey.rows("run", "drop.toml")
    assert {row["stop"] for row in rows} == {"ground", "fast"}
    for row in rows:
        t = float(row["t"])
        expected = [0, -t / 2, -t / 20] if row["stop"] == "ground" else [t * t / 2, 0, -t / 10]
        assert [float(row[name]) for name in ("dx/dg", "ddx/dg", "dt/dg")] == pytest.approx(
            expected, abs=1e-12
        )


@needs_hdf5
def test_hdf5_has_the_same_columns(covey):
    h5py = pytest.importorskip("h5py")
    covey.write("drop.toml", DROP)
    rows = covey.rows("run", "drop.toml")
    covey("run", "drop.toml", "--output", "results.h5")
    with h5py.File(covey.folder / "results.h5") as file:
        for path, column in [("d(x)/dg", "dx/dg"), ("ddx/dg", "ddx/dg"), ("dt/dg", "dt/dg"), ("dx", "dx")]:
            assert file[path][:].tolist() == [float(row[column]) for row in rows]


@needs_mpi
@needs_hdf5
def test_ranks_batches_and_a_checkpoint_change_nothing(covey):
    covey.write("drop.toml", DROP)
    alone = covey.report("run", "drop.toml", "--output", "alone.h5")
    options = ["--output", "shared.h5", "--checkpoint", "saved", *settings("loop.batch_size=7")]
    assert essence(covey.report("run", "drop.toml", *options, ranks=2)) == essence(alone)
    assert covey.read_bytes("shared.h5") == covey.read_bytes("alone.h5")
    other = settings('output.sensitivities=["x"]')
    assert "output.sensitivities was" in covey.refusal("run", "drop.toml", "--checkpoint", "saved", *other)


def test_report_keeps_such_runs_apart(covey):
    covey.write("drop.toml", DROP)
    covey.write("typed.json", json.dumps(covey.report("run", "drop.toml")))
    assert "typed with sensitivities to g" in covey("report", "typed.json", "report.json").stdout


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ('["omgea"]', "did you mean 'omega'"),
        ('["steps"]', "unknown state or parameter 'steps'"),
        ('["x", "x"]', "'x' stands twice"),
        ('"x"', "a list of names"),
        ("[1]", "a list of names"),
        (json.dumps(["x"] * 16385), "limit of 32768"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_names_are_refused(covey, value, cause):
    covey.write("bad.toml", f"{covey.read('deck.toml')}[output]\nsensitivities = {value}\n")
    message = covey.refusal("run", "bad.toml")
    assert "bad.toml:17" in message
    assert cause in message
