import json
import resource
import signal

import pytest
from conftest import DECK, settings

OUTPUTS = ["--output", "results.csv", "--report", "report.json"]


@pytest.fixture
def older(covey):
    """Writes older outputs, and returns a check that they are still whole, with nothing left beside them."""
    covey.write("results.csv", "older")
    covey.write("report.json", "older")

    def check(*new_files):
        assert covey.read("results.csv") == covey.read("report.json") == "older"
        assert covey.files() == sorted(["deck.toml", "report.json", "results.csv", *new_files])

    return check


def test_failed_verification_leaves_older_files(covey, older):
    covey("run", "deck.toml", *OUTPUTS, *settings("verification.tolerance_factor=1e-6"), status=1)
    older("report.failed.json")
    assert json.loads(covey.read("report.failed.json"))["verification"]["passed"] is False


def test_a_failed_write_leaves_older_files(covey, older):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    done = covey("run", "deck.toml", *OUTPUTS, status=1, preexec_fn=limit_file_size)
    assert "results.csv: cannot write it" in done.stderr
    older()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_older_files(covey, older, sent):
    def heed_signal():
        signal.signal(sent, signal.SIG_DFL)

    endless = settings("values.steps=1e9")
    with covey.start("run", "deck.toml", *OUTPUTS, *endless, preexec_fn=heed_signal) as process:
        process.stdout.readline()
        process.send_signal(sent)
    assert process.returncode == -sent
    older()


@pytest.mark.parametrize("option", ["--output", "--report"])
@pytest.mark.parametrize("target", ["absent/out.csv", "folder.csv", "deck.toml/out.csv"])
def test_an_unwritable_target_is_found_before_the_integration(covey, option, target):
    (covey.folder / "folder.csv").mkdir()
    assert f"{target}: cannot write it" in covey.refusal(
        "run", "deck.toml", option, target, *settings("values.steps=1e9")
    )


def test_no_output_replaces_an_input_or_another_output(covey):
    assert "already" in covey.refusal("run", "deck.toml", "--report", "./deck.toml")
    assert "already" in covey.refusal("run", "deck.toml", "--output", "out.csv", "--report", "./out.csv")
    assert covey.read("deck.toml") == DECK
    assert covey.files() == ["deck.toml"]


def test_a_link_stays_a_link_and_a_file_keeps_its_mode(covey):
    covey.write("real.csv", "older")
    (covey.folder / "real.csv").chmod(0o640)
    (covey.folder / "results.csv").symlink_to("real.csv")
    assert len(covey.rows("run", "deck.toml")) == 100
    assert (covey.folder / "results.csv").is_symlink()
    assert (covey.folder / "real.csv").stat().st_mode & 0o777 == 0o640


def test_a_pipe_is_written_directly(covey):
    assert '"checksum"' in covey("run", "deck.toml", "--report", "/dev/stdout").stdout
