import shutil

import numpy as np
import pytest
from conftest import PROGRAM, ROOT, run

import covey

FIXTURES = ROOT / "tests/fixtures/format1"


def test_files_of_format_1_open_and_agree():
    pytest.importorskip("h5py")
    text, binary = covey.load(FIXTURES / "results.csv"), covey.load(FIXTURES / "results.h5")
    assert sorted(text) == sorted(binary)
    for name in text:
        np.testing.assert_array_equal(text[name], binary[name])
    assert binary.deck["model"] == {"name": "oscillator"}


@pytest.mark.parametrize("name", ["results.csv", "results.h5"])
def test_a_deck_and_solve_give_the_same_bits(tmp_path, name):
    if name.endswith(".h5"):
        pytest.importorskip("h5py")
        if "with HDF5" not in run(PROGRAM, "--version").stdout:
            pytest.skip("covey was built without HDF5")
    (tmp_path / "deck.toml").write_text(
        """
        model.equations = "y' = -1"
        stop = [{ name = "=a,b", crossing = "y", direction = "falling" },
                { name = "full", when = "y >= most" }]
        ensemble.samples = 10
        values = { y = { linspace = [0.5, 9.5, 10] }, most = 9, t_end = 4 }
        output.times = [1, 2, 10]
        """
    )
    run(PROGRAM, "run", "deck.toml", "--output", name, cwd=tmp_path)
    loaded = covey.load(tmp_path / name)
    stops = [covey.crossing("=a,b", "y", "falling"), covey.when("full", "y >= most")]
    solved = covey.solve("y' = -1", y=np.arange(10) + 0.5, most=9, t_end=4, stops=stops, times=[1, 2, 10])
    for column in solved:
        np.testing.assert_array_equal(loaded[column], solved[column])
    assert (loaded.times, loaded.stop_names) == (solved.times, solved.stop_names)
    np.testing.assert_array_equal(loaded.saved["y"], solved.saved["y"])


def test_other_files_are_refused(tmp_path):
    with pytest.raises(ValueError, match="no results of covey"):
        covey.load(ROOT / "inputs/from_csv.csv")
    (tmp_path / "cut.csv").write_text((FIXTURES / "results.csv").read_text()[:-50])
    with pytest.raises(ValueError, match="does not have"):
        covey.load(tmp_path / "cut.csv")
    h5py = pytest.importorskip("h5py")
    with h5py.File(shutil.copy(FIXTURES / "results.h5", tmp_path), "r+") as file:
        file.attrs["format"] = 2
    with pytest.raises(ValueError, match="its format is 2"):
        covey.load(tmp_path / "results.h5")


def test_hdf5_is_read_in_parts_between_which_ctrl_c_is_answered(monkeypatch):
    h5py = pytest.importorskip("h5py")
    whole = covey.load(FIXTURES / "results.h5")
    lengths, read = [], h5py.Dataset.read_direct

    def counting(dataset, column, source, target):
        lengths.append(len(column[target]))
        read(dataset, column, source, target)

    monkeypatch.setattr(h5py.Dataset, "read_direct", counting)
    monkeypatch.setattr("covey._load.VALUES_AT_A_TIME", 3)
    in_parts = covey.load(FIXTURES / "results.h5")
    assert max(lengths) == 3
    for name in whole:
        np.testing.assert_array_equal(in_parts[name], whole[name])


def test_a_table_that_pandas_wrote_keeps_its_stops(tmp_path):
    pytest.importorskip("pandas")
    result = covey.solve(
        "x' = -k * x", x=1, k=[0.1, 1, 2], t_end=1, stops=[covey.crossing("half", "x - 0.5")]
    )
    result.to_pandas().to_csv(tmp_path / "table.csv")
    loaded = covey.load(tmp_path / "table.csv")
    assert (list(loaded.stop), loaded.stop_names) == ([0, 1, 1], ("none", "half"))
    assert list(loaded.x) == list(result.x)
