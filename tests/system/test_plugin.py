"""The manual's plug-in, built out of tree against the installed library."""

import shutil
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, call, rows

STUDY = """
model.p = 8
theta.norm = [0, 3]
estimator.plugin = { kind = "damped", c = 1 }
estimator.formula = { kind = "baranchik", tau = "6 * S / (6 + S)" }
loss.squared.kind = "quadratic"
loss.l1.kind = "absolute"
sweep."estimator.plugin.c" = [6]
"""


def test_plugin():
    call("cmake", "--install", BUILD, "--prefix", "prefix")
    shutil.copytree(ROOT / "docs/plugin", "plugin")
    call("cmake", "-S", "plugin", "-B", "plugin/build", f"-DCMAKE_PREFIX_PATH={Path('prefix').resolve()}")
    call("cmake", "--build", "plugin/build")
    Path("study.toml").write_text(STUDY)
    Path("x.csv").write_text("1,1,1,1,1,1,0,0\n")

    def with_plugin(*arguments, **options):
        return call("prefix/bin/riskcurve", *arguments, "--plugin", "plugin/build/libmine.so", **options)

    assert with_plugin("contract").stdout.count("ok") == 3
    with_plugin("run", "study.toml", "--table-only", "--out", "out")
    table = rows(Path("out/risk.csv").read_text())
    ours, formula = ([row for row in table if row["estimator"] == name] for name in ("plugin", "formula"))
    assert [float(row["value"]) for row in ours] == pytest.approx([float(row["value"]) for row in formula], rel=1e-9)
    assert ours[0]["method"] == "sobol-radial"
    assert rows(with_plugin("minimax", "study.toml").stdout)[0]["verdict"] == "proved"
    assert rows(with_plugin("estimate", "study.toml", "--data", "x.csv").stdout)[0]["value"] == "0.5"
    assert "`estimator.plugin.kind`" in call("prefix/bin/riskcurve", "run", "study.toml", status=2).stderr

    Path("old.c").write_text('const char* riskcurve_plugin_version() { return "0.0.1"; }')
    call("cc", "-shared", "-fPIC", "old.c", "-o", "old.so")
    assert "built for riskcurve version 0.0.1" in with_plugin("list", "--plugin", "old.so", status=2).stderr
