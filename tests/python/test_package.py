import os
import signal
import threading

import numpy as np
import pandas as pd
import pytest
import riskcurve
from conftest import ROOT

STUDY = {
    "model": {"p": 10},
    "theta": {"norm": np.array([0, 3.0])},
    "estimator": {"mle": {"kind": "mle"}, "js": {"kind": "james-stein", "positive_part": True}},
}


def positive_part(x, s=1):
    return x * np.maximum(0, 1 - 8 * s / (x * x).sum(axis=1, keepdims=True))


def values(table, **where):
    return table.loc[(table[list(where)] == pd.Series(where)).all(axis=1), "value"].to_numpy()


def test_a_file_gives_the_table_that_is_saved():
    table = riskcurve.run(ROOT / "configs/bayes-risk.toml", out="out", report=False, set={"model.p": 5}, threads=1)
    pd.testing.assert_frame_equal(table, pd.read_csv("out/risk.csv", float_precision="round_trip"), check_dtype=False)
    pd.testing.assert_frame_equal(riskcurve.compare("out"), riskcurve.compare(table))


@pytest.mark.parametrize("model", [{"p": 10}, {"kind": "unknown-variance", "p": 10, "df": 7, "variance": 3}])
def test_a_function_matches_the_built_in_on_the_same_draws(model):
    table = riskcurve.run({**STUDY, "model": model, "run": {"method": "plain"}}, estimators={"mine": positive_part})
    assert values(table, estimator="mine") == pytest.approx(values(table, estimator="js"), rel=1e-11)


def test_a_function_gets_the_sample_covariance():
    def hotelling(x, covariance):
        s = 30 * np.einsum("ni,ni->n", x, np.linalg.solve(covariance, x[..., None])[..., 0])
        return x * np.maximum(0, 1 - 8 * 29 / 22 / s)[:, None]

    model = {"kind": "unknown-covariance", "p": 10, "n": 30, "covariance": {"ar1": 0.5}}
    table = riskcurve.run(
        {**STUDY, "model": model, "run": {"method": "plain", "replications": 2000}}, estimators={"mine": hotelling}
    )
    assert values(table, estimator="mine") == pytest.approx(values(table, estimator="js"), rel=1e-9)


def test_a_function_gets_sure_and_a_loss_can_be_a_function():
    study = {**STUDY, "loss": {"squared": {"kind": "quadratic"}, "l1": lambda d, t: abs(d - t).sum(axis=1)}}
    table = riskcurve.run(
        study, estimators={"mine": positive_part}, set={"run.measures": ["sure"], "run.method": "plain"}
    )
    assert values(table, estimator="mine", measure="sure") == pytest.approx(
        values(table, estimator="js", measure="sure"), rel=1e-4
    )
    row = table.query("estimator == 'mle' and loss == 'l1'").iloc[0]
    assert abs(row.value - 10 * np.sqrt(2 / np.pi)) < 5 * row.se


def test_the_other_commands():
    table = riskcurve.run(STUDY)
    assert riskcurve.compare(STUDY, "js").verdict.tolist() == ["dominated"]
    assert riskcurve.check(STUDY, table, set={"run.seed": 2}).attrs["passed"]
    assert "moved" in riskcurve.check(STUDY, table, set={"estimator.js.c": 7}).status.tolist()
    x = pd.Series(np.arange(10.0), index=list("abcdefghij"))
    estimates = riskcurve.estimate(STUDY, x).query("estimator == 'js' and quantity == 'estimate'")
    assert estimates.value.to_numpy() == pytest.approx(x.to_numpy() * (1 - 8 / 285))
    assert estimates.label.tolist() == list(x.index)
    smooth = riskcurve.Estimator(lambda x: x * (1 - 8 / (8 + (x * x).sum(axis=1, keepdims=True))), continuous=True)
    assert riskcurve.minimax(STUDY, estimators={"mine": smooth}).verdict.tolist() == ["proved", "proved", "verified"]


def test_a_large_array():
    covariance = np.eye(120) + 0.5
    assert values(riskcurve.run({**STUDY, "model": {"covariance": covariance}}), estimator="mle") == pytest.approx(180)


def test_a_large_array_gives_the_same_table_saved_or_not():
    rows = np.random.default_rng(1).standard_normal((300, 120))
    study = {
        **STUDY,
        "model": {"covariance": np.cov(rows.T).T},
        "theta": {"points": np.arange(12_000).reshape(100, 120)},
    }
    saved = riskcurve.run(study, out="out", report=False)
    pd.testing.assert_frame_equal(saved, riskcurve.run(study), check_exact=True)
    assert saved.norm[0] == pytest.approx(np.linalg.norm(np.arange(120)))
    study["model"]["covariance"][5, 5] = np.nan
    with pytest.raises(riskcurve.InputError, match="`model.covariance`.*finite"):
        riskcurve.run(study)


def test_errors_are_passed_on():
    with pytest.raises(ZeroDivisionError):
        riskcurve.run(STUDY, estimators={"mine": lambda x: 1 / 0})
    with pytest.raises(ValueError, match="`mine` must return"):
        riskcurve.run(STUDY, estimators={"mine": lambda x: x.T})
    with pytest.raises(riskcurve.RunError, match="`mine` gives NaN"):
        riskcurve.run(STUDY, estimators={"mine": lambda x: np.where(x > 3, np.nan, x)})
    with pytest.raises(riskcurve.InputError, match="did you mean `covariance`"):
        riskcurve.run({**STUDY, "model": {"p": 10, "covarience": 1}})
    with pytest.warns(UserWarning, match="infinite variance"):
        riskcurve.run(STUDY, set={"model.p": 3, "run.method": "plain", "estimator.js.positive_part": False})


def test_a_changed_function_is_never_resumed():
    risks = [
        values(
            riskcurve.run(STUDY, out="out", report=False, estimators={"mine": lambda x, c=c: c * x}), estimator="mine"
        )
        for c in (0, 1)
    ]
    assert risks[0] == pytest.approx([0, 9], abs=1e-9) and risks[1] == pytest.approx([10, 10], rel=1e-3)


def test_another_thread_runs_meanwhile_and_ctrl_c_stops_the_work():
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        riskcurve.run(STUDY, set={"run.replications": 10**10, "run.method": "plain", "model.p": 1000})
