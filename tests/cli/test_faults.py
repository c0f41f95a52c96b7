"""Nothing is lost, and nothing unfinished looks finished."""

import json
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import PROGRAM, riskcurve

# One cell of one point, slow enough to outlast a checkpoint on any machine before it is stopped.
ENDLESS = ["--set", "run.replications=1e10", "--set", "run.method=plain", "--set", "model.p=1000"]
MEDIUM = ["--set", "run.replications=1e7", "--set", "run.method=plain", "--threads", "1"]
LOG = Path("out/riskcurve-work/progress.bin")
RUN = ["run", "study.toml", "--table-only", "--out", "out"]


@pytest.fixture(autouse=True)
def study(starter):
    return starter


def started(*options, log_size=0):
    process = subprocess.Popen([PROGRAM, *RUN, *options], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    while not (LOG.exists() and LOG.stat().st_size > log_size):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    return process


def uninterrupted(*options):
    riskcurve("run", "study.toml", "--table-only", "--out", "whole", *options)
    return Path("whole/risk.csv").read_bytes()


def resumed(*options):
    riskcurve(*RUN, *options)
    return Path("out/risk.csv").read_bytes()


def reused():
    return json.loads(Path("out/run.json").read_text())["timing"]["reused"]


def looks_unfinished():
    return "unfinished" in riskcurve("compare", "out", status=2).stderr and not Path("out/risk.csv").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_ends_with_the_same_table(stop):
    options = [*MEDIUM, "--set", "sweep.model.p=[5, 6, 7]"]
    process = started(*options, log_size=100)
    process.send_signal(stop)
    assert process.wait() == (-stop if stop == signal.SIGKILL else 130)
    assert looks_unfinished()
    assert resumed(*options) == uninterrupted(*options)
    assert reused() > 0


def test_a_cell_that_was_stopped_midway_goes_on_exactly():
    for _ in range(2):
        process = started(*MEDIUM)
        time.sleep(0.03)
        process.terminate()
        process.wait()
    assert resumed(*MEDIUM) == uninterrupted(*MEDIUM)


def test_a_long_cell_saves_as_it_goes_and_holds_its_folder():
    riskcurve(*RUN)
    process = started(*ENDLESS, log_size=LOG.stat().st_size)
    try:
        assert "in use" in riskcurve(*RUN, status=2).stderr
        assert looks_unfinished()
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize("room", [0, 50_000])
def test_a_full_disk(room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert "File too large" in riskcurve(*RUN, status=3, preexec_fn=limit).stderr
    assert looks_unfinished()
    assert resumed() == uninterrupted()


@pytest.mark.parametrize("damage", [lambda log: log[: len(log) // 2], lambda log: b"\xff" * 999, lambda log: b""])
def test_a_torn_checkpoint(damage):
    riskcurve(*RUN)
    LOG.write_bytes(damage(LOG.read_bytes()))
    assert resumed() == uninterrupted()


def test_an_edited_study_computes_only_what_is_new():
    riskcurve(*RUN)
    added = ["--set", "estimator.new.kind=harmonic"]
    assert resumed(*added) == uninterrupted(*added)
    assert reused() == 3 / 4
    changed = ["--set", "estimator.js.c=7"]
    assert resumed(*changed) == uninterrupted(*changed)
    assert reused() == 2 / 3


def test_an_edited_input_file_is_noticed():
    options = ["--set", "model.covariance={file='variances.csv'}"]
    for last in (2, 3):
        Path("variances.csv").write_text("1\n" * 9 + f"{last}\n")
        assert resumed(*options) == uninterrupted(*options)
        assert reused() == 0


@pytest.mark.parametrize("name", ["risk.csv", "run.json", "report.html"])
@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_file_of_the_users_is_never_overwritten(name, after_a_run):
    Path("out").mkdir()
    if after_a_run:
        riskcurve(*RUN)
    Path("out", name).write_text("mine")
    assert name in riskcurve("run", "study.toml", "--out", "out", status=2).stderr
    assert Path("out", name).read_text() == "mine"


def test_bad_input_leaves_the_last_results():
    table = resumed()
    riskcurve(*RUN, "--set", "model.p=0", status=2)
    assert Path("out/risk.csv").read_bytes() == table
