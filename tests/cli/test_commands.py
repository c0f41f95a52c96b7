import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, ROOT, call, need, riskcurve, rows

AWKWARD = "a`touch pwned`\"$(touch pwned)' <script>_% θ&#x41;\\n"
AWKWARD_RULE = ["--set", "estimator.'" + AWKWARD.replace("'", "") + "'.kind=harmonic"]


def commands():
    return re.findall(r"^  ([a-z]+)  +[A-Z]", riskcurve("--help").stdout, re.MULTILINE)


def test_every_command_has_help_and_is_in_the_man_page():
    assert len(commands()) == 11
    for command in commands():
        assert f"  riskcurve {command}" in riskcurve(command, "--help").stdout
        assert re.search(rf"^\.B[IR]? {command}\b", (ROOT / "docs/riskcurve.1").read_text(), re.MULTILINE)


def test_every_kind_and_key_is_in_the_reference():
    reference = (ROOT / "docs/studies.md").read_text() + (ROOT / "docs/kinds.md").read_text()
    for name in re.findall(r"^(?:  | {6})([a-z][\w-]*)", riskcurve("list").stdout, re.MULTILINE):
        assert f"`{name}`" in reference


def test_completion():
    script = f"source {ROOT}/simulators/cli/completion.bash\n"
    script += "COMP_WORDS=(riskcurve $2); COMP_CWORD=$3; _riskcurve $1; echo $COMPREPLY"
    assert call("bash", "-c", script, "-", PROGRAM, "mini", 1).stdout == "minimax\n"
    assert call("bash", "-c", script, "-", PROGRAM, "run --tab", 2).stdout == "--table-only\n"


def test_mistakes_are_named(starter):
    assert "`compare`" in riskcurve("compar", status=2).stderr
    assert "`--threads`" in riskcurve("run", starter, "--thread", "2", status=2).stderr
    assert "I/N" in riskcurve("run", starter, "--shard", "3/2", status=2).stderr
    assert "absent.toml" in riskcurve("run", "absent.toml", status=2).stderr
    assert "exists" in riskcurve("init", status=2).stderr
    assert "plug-in" in riskcurve("list", "--plugin", starter, status=2).stderr


def test_check_exits_1_and_names_what_moved(starter):
    riskcurve("check", starter, "table.csv", "--update")
    assert re.search(
        r"moved .* js squared .* se\)",
        riskcurve("check", starter, "table.csv", "--set", "estimator.js.c=8.16", status=1).stdout,
    )


def test_batch_means_are_a_numpy_file(starter):
    riskcurve("run", starter, "--table-only", "--out", "out")
    values = [float(row["value"]) for row in rows(Path("out/risk.csv").read_text())]
    assert np.load("out/batches.npy").mean(axis=1) == pytest.approx(values, rel=1e-12)


def test_without_gnuplot_the_table_is_still_written(starter):
    assert "apt install gnuplot" in riskcurve("run", starter, env={**os.environ, "PATH": "/nonexistent"}).stderr
    assert len(rows(Path("runs/study/risk.csv").read_text())) == 205


def test_a_terminal_gets_curves_and_a_progress_bar(starter):
    need("gnuplot")
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 100, 0, 0))

    def shown_until(text, *options):
        with subprocess.Popen([PROGRAM, "run", starter, *options], stdout=theirs, stderr=theirs) as process:
            shown = b""
            while text not in shown:
                shown += os.read(ours, 65536)
            process.terminate()
        return shown.decode(errors="replace")

    assert "minimax" in shown_until(b"Report:")
    assert re.search(r"\[#* *\] +\d+%  \d.* left", shown_until(b" left", "--set", "run.replications=1e9"))


def test_awkward_text_stays_text(starter):
    need("gnuplot")
    name = AWKWARD.replace("'", "")
    riskcurve(
        "run",
        starter,
        "--out",
        "out",
        *AWKWARD_RULE,
        "--set",
        f"loss.'../{name}'.kind=quadratic",
        "--set",
        f"title='{name}'",
    )
    riskcurve("report", "out")
    assert name in {row["estimator"] for row in rows(Path("out/risk.csv").read_text())}
    assert name in {text.text for text in ElementTree.parse("out/risk-squared.svg").iter()}
    assert "<script" not in Path("out/report.html").read_text()
    assert r"\_\% \ensuremath{\theta}\&\#x41" in Path("out/risk.tex").read_text()
    assert sorted(path.name for path in Path().iterdir()) == ["out", "study.toml"]


def test_areas_by_name_with_one_that_has_no_observation():
    Path("areas.csv").write_text("name;y;se;income\n=A;1,5;1;1\nB;7;2;2\nLost;;;3\nC;-2;1;4\nD;12;0,5;6\n")
    Path("areas.toml").write_text("""
        model.covariance = { sd = { file = "areas.csv", column = "se" } }
        [estimator.fh]
        kind = "empirical-bayes"
        toward = { regressors = { file = "areas.csv", columns = ["income"] }, intercept = true }""")
    table = rows(riskcurve("estimate", "areas.toml", "--data", "areas.csv", "--column", "y", "--label", "name").stdout)
    estimates = {row["label"]: float(row["value"]) for row in table if row["quantity"] == "estimate"}
    intercept, slope = (float(row["value"]) for row in table if row["quantity"] == "coefficient")
    assert list(estimates) == ["'=A", "B", "C", "D", "Lost"]
    assert estimates["Lost"] == pytest.approx(intercept + 3 * slope)
    assert sum(row["quantity"] == "lower" for row in table) == 5
