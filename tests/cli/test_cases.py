"""The reference cases in tests/cases."""

import math
from pathlib import Path

import pytest
from conftest import ROOT, riskcurve, rows

ANSWERS = {"value", "se", "tolerance", "verdict", "min_gap"}
NO_EXACT_FORM = {
    "run-hb-bayes-risk",
    "run-hb-berger-trend",
    "run-hb-exchangeable",
    "run-hb-iq",
    "run-hb-matrix-loss",
    "run-hb-paper",
    "run-predict-general",
    "run-stein-bayes-general",
    "run-sure-tuned",
}


def cases(command):
    return pytest.mark.parametrize("case", sorted(ROOT.glob(f"tests/cases/{command}-*.toml")), ids=lambda c: c.stem)


def beside_answers(case, text):
    def normal(cell):
        return float(cell) if cell.lstrip("-").replace(".", "").isdigit() else cell

    answers = rows(case.with_suffix(".csv").read_text())
    keys = [key for key in answers[0] if key not in ANSWERS]
    ours = {tuple(normal(row[key]) for key in keys): row for row in rows(text)}
    return [(ours[tuple(normal(answer[key]) for key in keys)], answer) for answer in answers]


@cases("run")
@pytest.mark.parametrize("method", ["auto", "plain", "exact"])
def test_run(case, method):
    command = ["run", case, "--table-only", "--out", "out", "--set", f"run.method={method}"]
    if method == "exact" and case.stem in NO_EXACT_FORM:
        assert "no low-dimensional form" in riskcurve(*command, status=2).stderr
        return
    riskcurve(*command)
    pairs = beside_answers(case, Path("out/risk.csv").read_text())
    size = max(abs(float(answer["value"])) for _, answer in pairs)
    for row, answer in pairs:
        if row["df"] != "0":
            error = 6 * math.hypot(float(row["se"]), float(answer["se"])) + 1e-9 * size
            assert float(row["value"]) == pytest.approx(float(answer["value"]), abs=error, rel=1e-7), row
            assert float(row["se"]) <= (1e-8 if method == "exact" else 0.05) * size, row


@cases("run")
def test_check_takes_the_answers_as_a_table(case):
    assert "passed" in riskcurve("check", case, case.with_suffix(".csv")).stdout


@cases("estimate")
def test_estimate(case):
    for row, answer in beside_answers(
        case, riskcurve("estimate", case, "--data", case.with_suffix(".data.csv")).stdout
    ):
        tolerance = float(answer.get("tolerance", 1e-6))
        assert float(row["value"]) == pytest.approx(float(answer["value"]), rel=1e-6, abs=tolerance), row


@cases("minimax")
def test_minimax(case):
    for row, answer in beside_answers(case, riskcurve("minimax", case).stdout):
        assert row["verdict"] in answer["verdict"].split("|")
        assert float(row["min_gap"]) == pytest.approx(float(answer["min_gap"]), rel=1e-4)


@cases("refuse")
def test_refuse(case):
    key = case.read_text().splitlines()[0].split(":")[1].strip()
    message = riskcurve("run", case, "--out", "out", status=2).stderr
    assert f"{case}:" in message and key in message.replace(str(case), "")
    assert not Path("out").exists()


@pytest.mark.parametrize("config", sorted(ROOT.glob("configs/*.toml")), ids=lambda c: c.stem)
def test_each_config_gives_its_stored_table(config):
    assert "passed" in riskcurve("check", config, ROOT / f"results/{config.stem}.csv", "--set", "run.seed=2").stdout
