"""No output replaces a file that the run reads, and no column of a schedule a parameter."""

import os
import re

import pytest
from conftest import needs_hdf5, settings
from typed_decks import solve, write_deck

FILES = {"doses.csv": "time,amount\n1,100\n", "drag.csv": "a,b\n0,1\n9,1\n", "samples.csv": "x\n0\n"}
DOSE = {"name": "dose", "file": "doses.csv", "at": "time", "do": "x = x + F * amount"}


@pytest.fixture
def deck(covey):
    for name, text in FILES.items():
        covey.write(name, text)
    tables = {"drag": {"file": "drag.csv", "x": "a", "y": "b"}}
    values = {"F": 1, "t_end": 2}
    write_deck(
        covey, "x' = -drag(t) * x", values, event=[DOSE], tables=tables, ensemble={"file": "samples.csv"}
    )
    return "typed.toml"


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "option", ["run --output", "run --report", "run --plot", "compare --csv", "compare --report"]
)
def test_no_option_replaces_a_file_of_the_deck(covey, deck, name, option):
    command, flag = option.split()
    assert "already reads or writes" in covey(command, deck, flag, name, status=2).stderr
    assert covey.read(name) == FILES[name]


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_another_name_of_an_input_is_refused_too(covey, deck, link):
    link(covey.folder / "doses.csv", covey.folder / "other.csv")
    assert "already reads or writes" in covey.refusal("run", deck, "--output", "other.csv")


def test_a_file_that_a_setting_or_a_sweep_names_is_kept(covey, deck):
    covey.write("wind.csv", FILES["drag.csv"])
    assert "already reads" in covey.refusal(
        "run", deck, *settings("tables.drag.file=wind.csv"), "--output", "wind.csv"
    )
    sweep = ["--sweep", "tables.drag.file=drag.csv,wind.csv"]
    assert "already reads" in covey("compare", deck, *sweep, "--csv", "wind.csv", status=2).stderr


def test_a_checkpoints_files_are_kept(covey):
    saving = [
        "run",
        "deck.toml",
        *settings("ensemble.samples=2000", "statistics.subsample=1024"),
        "--checkpoint",
        "saved",
        "--output",
        "results.csv",
    ]
    covey(*saving)
    files = [path for path in (covey.folder / "saved").iterdir() if path.is_file()]
    assert len(files) == 3
    for path in files:
        assert "already reads or writes" in covey.refusal(*saving, "--report", path)


@needs_hdf5
@pytest.mark.parametrize("way", ["virtual", "link", "raw"])
def test_a_file_behind_an_hdf5_dataset_is_kept(covey, deck, way):
    h5py = pytest.importorskip("h5py")
    source = str(covey.folder / "source.h5")
    with h5py.File(source, "w") as file:
        file["x"] = [1.0, 2.0]
    with h5py.File(covey.folder / "front.h5", "w") as file:
        if way == "virtual":
            layout = h5py.VirtualLayout((2,), "f8")
            layout[:] = h5py.VirtualSource(source, "x", (2,))
            file.create_virtual_dataset("x", layout)
        elif way == "link":
            file["x"] = h5py.ExternalLink(source, "x")
        else:
            file.create_dataset("x", (2,), "f8", external=[(source, 0, 16)])
    assert "already reads" in covey.refusal(
        "run", deck, *settings("ensemble.file=front.h5"), "--output", "source.h5"
    )


@pytest.mark.parametrize("is_virtual", [False, True])
@pytest.mark.parametrize("target", ["first.h5", "second.h5", "source.h5"])
def test_each_file_in_a_chain_of_links_is_kept(covey, deck, is_virtual, target):
    h5py = pytest.importorskip("h5py")
    with h5py.File(covey.folder / "source.h5", "w") as file:
        file["x"] = [1.0, 2.0]
    for name, following in [("second.h5", "source.h5"), ("first.h5", "second.h5")]:
        with h5py.File(covey.folder / name, "w") as file:
            file["x"] = h5py.ExternalLink(following, "x")
    with h5py.File(covey.folder / "front.h5", "w") as file:
        if is_virtual:
            layout = h5py.VirtualLayout((2,), "f8")
            layout[:] = h5py.VirtualSource("first.h5", "x", (2,))
            file.create_virtual_dataset("x", layout)
        else:
            file["x"] = h5py.ExternalLink("first.h5", "x")
    message = covey.refusal("run", deck, *settings("ensemble.file=front.h5"), "--output", target)
    assert "already reads" in message


def test_a_column_in_another_case_is_refused_where_a_parameter_has_its_name(covey):
    covey.write("doses.csv", "Time,Amount,f\n1,100,7\n")
    values = {"x": 0, "F": 0.5, "t_end": 2}
    message = covey.refusal(*write_deck(covey, "x' = 0 * F", values, event=[DOSE]))
    assert "the parameter 'F' or the column 'f'" in message
    assert solve(covey, "x' = 0", {"x": 0, "t_end": 2}, event=[DOSE])["x"] == 700


def test_one_title_with_a_unit_beside_plain_ones_is_named(covey):
    covey.write("doses.csv", "time,Amount (mg)\n1,100\n")
    message = covey.refusal(*write_deck(covey, "x' = 0", {"x": 0, "F": 1, "t_end": 2}, event=[DOSE]))
    assert "'Amount (mg)' does not give it" in message
    covey.write("starts.csv", "x [mg],k\n1,2\n")
    message = covey.refusal(*write_deck(covey, "x' = -k", {"t_end": 2}, ensemble={"file": "starts.csv"}))
    assert "'x [mg]' does not give it" in message


@pytest.mark.parametrize("header", ["Time (h),Amount (mg)", "Time (h),amount", "Time [h];Amount [mg]"])
def test_a_schedule_with_units_in_its_titles_names_the_missing_column(covey, header):
    covey.write("doses.csv", header + ("\n1;100\n" if ";" in header else "\n1,100\n"))
    message = covey.refusal(*write_deck(covey, "x' = 0", {"x": 0, "F": 1, "t_end": 2}, event=[DOSE]))
    assert "time" in message and re.search("no (such )?column", message)
