"""Rules under a dense covariance, large enough for the blocked algebra, against their formulas in NumPy."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import riskcurve, rows
from scipy import integrate, linalg, special, stats

P = 270
SIGMA = 2 * linalg.toeplitz(0.6 ** np.arange(P))
MODEL = f"model = {{ p = {P}, covariance = {{ ar1 = 0.6, scale = 2 }} }}"
X = 3 * np.random.default_rng(1).standard_normal(2 * P)


def estimated(model, rule, x):
    Path("study.toml").write_text(f"{model}\nestimator.rule = {rule}")
    np.savetxt("x.csv", x)
    table = rows(riskcurve("estimate", "study.toml", "--data", "x.csv").stdout)
    return np.array([float(row["value"]) for row in table if row["quantity"] == "estimate"])


def simulated(study):
    Path("study.toml").write_text(study)
    riskcurve("run", "study.toml", "--out", "out", "--table-only")
    return rows(Path("out/risk.csv").read_text())


def test_pooling():
    second = np.linspace(1, 3, P)
    model = MODEL.replace(
        "covariance", f"kind = 'two-sample', covariance2 = {json.dumps(second.tolist())}, covariance1"
    )
    u = np.linalg.solve(SIGMA + np.diag(second), X[:P] - X[P:])
    expected = X - (P - 2) / (u @ (X[:P] - X[P:])) * np.concatenate([SIGMA @ u, -second * u])
    assert estimated(model, "{ kind = 'james-stein' }", X) == pytest.approx(expected, abs=1e-10)


def test_berger():
    x, n = X[:P], P / 2 - 1
    u = np.linalg.solve((SIGMA + 5 * np.eye(P)) * (P - 2) / P, x)
    factor = 2 * n / (u @ x) * special.gammainc(n + 1, u @ x / 2) / special.gammainc(n, u @ x / 2)
    assert estimated(MODEL, "{ kind = 'berger', prior_covariance = 5 }", x) == pytest.approx(x - factor * SIGMA @ u)


def test_hierarchical():
    d, vectors = np.linalg.eigh(SIGMA)
    y, v = vectors.T @ X[:P], np.linspace(0, 40, 4001)[:, None]
    weights = special.softmax(stats.norm.logpdf(y, scale=np.sqrt(d + v)).sum(axis=1))
    expected = vectors @ (y * (weights @ (v / (d + v))))
    assert estimated(MODEL, "{ kind = 'hierarchical', toward = 0 }", X[:P]) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("method", ["plain", "auto"])
def test_a_linear_rules_risk(method):
    shrink = SIGMA @ np.linalg.inv(SIGMA + 3 * np.eye(P))
    keep, bias = np.eye(P) - shrink, shrink[:, 0] * 9
    moments = keep @ SIGMA @ keep.T + np.outer(bias, bias)
    expected = {"squared": np.trace(moments), "own": np.trace(np.linalg.solve(SIGMA, moments))}
    table = simulated(f"""{MODEL}
        theta.norm = [9]
        estimator.rule = {{ kind = 'linear', prior_covariance = 3 }}
        loss = {{ squared.kind = 'quadratic', own = {{ kind = 'quadratic', weights = 'precision' }} }}
        run = {{ method = '{method}', replications = 20_000, measures = ['risk', 'sure'] }}""")
    assert len(table) == 4
    for row in table:
        assert abs(float(row["value"]) - expected[row["loss"]]) < 5 * float(row["se"]) + 1e-9


@pytest.mark.parametrize("kind", ["hierarchical", "empirical-bayes", "harmonic"])
def test_a_loss_is_the_same_whichever_coordinates_it_is_found_in(kind):
    """Weights a hair from I and from Σ⁻¹ have no short cut, and see the same draws."""
    np.savetxt("near-squared.csv", np.eye(P) + 1e-9)
    np.savetxt("near-own.csv", np.linalg.inv(SIGMA) + 1e-9)
    table = simulated(f"""{MODEL}
        theta.norm = [3, 30]
        estimator.rule = {{ kind = '{kind}', toward = 'trend' }}
        run = {{ method = 'plain', replications = 256, measures = ['risk', 'sure'] }}
        [loss]
        squared.kind = 'quadratic'
        own = {{ kind = 'quadratic', weights = 'precision' }}
        near-squared = {{ kind = 'quadratic', weights.file = 'near-squared.csv' }}
        near-own = {{ kind = 'quadratic', weights.file = 'near-own.csv' }}""")
    values = {(row["point"], row["measure"], row["loss"]): float(row["value"]) for row in table}
    assert len(values) == 16
    for (point, measure, loss), value in values.items():
        assert value == pytest.approx(values[point, measure, loss.removeprefix("near-")], abs=1e-4)


def test_coordinates_in_very_different_units():
    deviations = np.random.default_rng(1).permutation(np.geomspace(1e-4, 1e4, P))
    sigma, x = SIGMA * np.outer(deviations, deviations), X[:P] * deviations
    np.savetxt("sigma.csv", sigma)
    rule = "{ kind = 'hierarchical', toward = 0, variance_prior = '(v > 0.999999e-6) * (v < 1.000001e-6)' }"
    expected = 1e-6 * np.linalg.solve(SIGMA + np.diag(1e-6 / deviations**2), X[:P]) / deviations
    assert estimated("model.covariance.file = 'sigma.csv'", rule, x) / deviations == pytest.approx(
        expected / deviations, abs=1e-5
    )


@pytest.mark.parametrize("kind", ["hierarchical", "empirical-bayes"])
def test_eigenvalues_lost_to_rounding_are_refused(kind):
    deviations = np.random.default_rng(1).permutation(np.geomspace(1e-12, 1e12, P))
    np.savetxt("sigma.csv", SIGMA * np.outer(deviations, deviations))
    Path("study.toml").write_text(
        f"model.covariance.file = 'sigma.csv'\ntheta.norm = 1\nestimator.rule.kind = '{kind}'"
    )
    message = riskcurve("run", "study.toml", status=2).stderr
    assert "study.toml:3: `estimator.rule`" in message and "comparable units" in message


@pytest.mark.parametrize("p", [40, 3000, 100_000])
def test_quadrature_where_p_is_far_above_the_degrees_of_freedom(p):
    """At θ = 0 the positive part's loss is T(B − a(1 − B))₊²/B, with T ~ χ² independent of B ~ Beta(p/2, m/2)."""
    m, a = 10, (p - 2) / 12
    share = stats.beta(m / 2, p / 2)  # of 1 − B
    mean = integrate.quad(lambda u: (1 - u - a * u) ** 2 / (1 - u) * share.pdf(u), 0, 1 / (1 + a), epsrel=1e-12)[0]
    (row,) = simulated(f"""model = {{ kind = 'unknown-variance', p = {p}, df = {m} }}
        theta.norm = [0]
        estimator.rule = {{ kind = 'james-stein', positive_part = true }}
        run.method = 'exact'""")
    assert float(row["value"]) == pytest.approx((p + m) * mean, rel=1e-9)
    assert float(row["se"]) < 1e-9 * p
