"""Each rival against a direct computation from its definition."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import riskcurve, rows
from scipy import integrate, optimize, stats

VARIANCES = np.array([0.5, 1, 2, 0.3, 4, 1.5, 0.8, 2.5])
X = np.array([0.3, -2.5, 6, 1.1, 3, -0.2, 0.1, 9])
TREND = np.column_stack([np.ones(8), np.arange(1.0, 9)])


def estimated(rule, x=X, variances=VARIANCES):
    Path("study.toml").write_text(
        f"model.covariance = {json.dumps(variances.tolist())}\nestimator.rule = {rule}\n"
        "estimator.zero = { kind = 'linear', prior_covariance = 0 }"
    )
    np.savetxt("x.csv", x)
    result = {}
    for row in rows(riskcurve("estimate", "study.toml", "--data", "x.csv").stdout):
        if row["estimator"] == "rule":
            result.setdefault(row["quantity"], []).append(float(row["value"]))
    return {quantity: np.array(values) for quantity, values in result.items()}


def fitted(fit, x, d=VARIANCES):
    def parts(v):
        w = np.diag(1 / (d + v))
        information = TREND.T @ w @ TREND
        return w - w @ TREND @ np.linalg.solve(information, TREND.T @ w), information

    def objective(v):
        k, information = parts(v)
        if fit == "sure":
            return np.sum((d * (k @ x)) ** 2) - 2 * np.sum(d * d * np.diag(k))
        return np.log(d + v).sum() + x @ k @ x + (fit == "reml") * np.linalg.slogdet(information)[1]

    def slope(v):
        return 6 - x @ parts(v)[0] @ x if fit == "moments" else objective(v * 1.0001) - objective(v * 0.9999)

    v = optimize.brentq(slope, 1, 100, xtol=1e-13)
    return v, x - d * (parts(v)[0] @ x)


@pytest.mark.parametrize("fit", ["reml", "ml", "moments", "sure"])
@pytest.mark.parametrize("unit", [1, 1e-7, 1e6])
def test_empirical_bayes(fit, unit):
    rule = f"{{ kind = 'empirical-bayes', toward = 'trend', fit = '{fit}' }}"
    v, estimate = fitted(fit, X)
    ours = estimated(rule, unit * X, unit**2 * VARIANCES)
    assert ours["prior_variance"] / unit**2 == pytest.approx([v], rel=1e-6)
    assert ours["estimate"] / unit == pytest.approx(estimate, abs=1e-6)
    assert estimated(rule, unit * X / 100, unit**2 * VARIANCES)["prior_variance"] == 0


def test_prasad_rao():
    v, _ = fitted("reml", X)
    b, w = VARIANCES / (VARIANCES + v), 1 / (VARIANCES + v)
    leverage = np.diag(TREND @ np.linalg.solve(TREND.T * w @ TREND, TREND.T))
    expected = v * b + b**2 * leverage + 4 * b**2 * w / np.sum(w**2)
    assert estimated("{ kind = 'empirical-bayes', toward = 'trend' }")["mse"] == pytest.approx(expected, rel=1e-6)


def test_sure_includes_the_fit():
    steps = 1e-4 * np.eye(8)
    slopes = [(fitted("moments", X + h)[1] - fitted("moments", X - h)[1]) @ h / 2e-8 for h in steps]
    sure = np.sum((fitted("moments", X)[1] - X) ** 2) + 2 * VARIANCES @ slopes - VARIANCES.sum()
    assert estimated("{ kind = 'empirical-bayes', toward = 'trend', fit = 'moments' }")["sure"] == pytest.approx(
        [sure], rel=1e-6
    )


def test_horseshoe():
    def kept(z):
        def weight(angle, power):
            variance = (0.3 * np.tan(angle)) ** 2
            return stats.norm.pdf(z, scale=np.sqrt(1 + variance)) * (variance / (1 + variance)) ** power

        return np.divide(
            *(integrate.quad(weight, 0, np.pi / 2, args=(power,), epsrel=1e-11, epsabs=0)[0] for power in (1, 0))
        )

    expected = X * [kept(z) for z in X / np.sqrt(VARIANCES)]
    assert estimated("{ kind = 'horseshoe', scale = 0.3 }")["estimate"] == pytest.approx(expected, rel=1e-8)


def test_npmle():
    grid = np.linspace(X.min(), X.max(), 1000)
    likelihood, weights = stats.norm.pdf(X[:, None], grid, np.sqrt(VARIANCES)[:, None]), np.full(1000, 1e-3)
    for _ in range(30_000):
        weights = np.maximum(weights * (likelihood.T @ (1 / (likelihood @ weights))) / 8, 1e-100)
    expected = likelihood @ (weights * grid) / (likelihood @ weights)
    assert estimated("{ kind = 'npmle' }")["estimate"] == pytest.approx(expected, abs=0.03)


def test_limited_translation_and_coordinatewise():
    sd = np.sqrt(VARIANCES)
    limited = estimated("{ kind = 'limited-translation', estimator = 'zero', limit = 1.5 }")
    assert limited["estimate"] == pytest.approx(np.clip(0, X - 1.5 * sd, X + 1.5 * sd), abs=1e-12)
    z = X / sd
    assert estimated("{ kind = 'coordinatewise', rule = 'z^3 / (1 + z^2)' }")["estimate"] == pytest.approx(
        sd * z**3 / (1 + z**2)
    )


def test_multiple_shrinkage():
    numerator, denominator = 0, 0
    for weight, residual, nu in [(1, X - 2, 3), (3, X - np.average(X, weights=1 / VARIANCES), 2.5)]:
        s = residual @ (residual / VARIANCES)
        mass, first = (
            nu * integrate.quad(lambda t, n=n, s=s: t ** (n - 1) * np.exp(-t * s / 2), 0, 1, epsabs=0)[0]
            for n in (nu, nu + 1)
        )
        numerator, denominator = numerator + weight * (mass * X - first * residual), denominator + weight * mass
    ours = estimated("{ kind = 'multiple-shrinkage', targets = [2, 'mean'], weights = [1, 3] }")
    assert ours["estimate"] == pytest.approx(numerator / denominator, rel=1e-8)
