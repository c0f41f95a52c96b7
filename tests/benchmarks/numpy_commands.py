"""Each command as a short NumPy and pandas script on the same files, for the MLE and the harmonic rule."""

import numpy as np
import pandas as pd
from kinds import CASES, covariance
from numpy_rules import harmonic_tau
from scipy import linalg, stats

FINDING = [
    "estimator",
    "loss",
    "verdict",
    "min_gap",
    "reason",
    "witness",
    "minimax_risk",
    "bound",
    "theta",
    "risk",
    "se",
]


def compare(folder):
    table, batches = pd.read_csv(f"{folder}/risk.csv"), np.load(f"{folder}/batches.npy")
    gaps = batches[table.estimator == "rule"] - batches[table.estimator == "mle"]
    band = stats.t.isf(0.005 / len(gaps), gaps.shape[1] - 1) * gaps.std(axis=1) / np.sqrt(gaps.shape[1])
    mean, norms = gaps.mean(axis=1), table.norm.unique()
    better, worse = (mean < -band).sum(), (mean > band).sum()
    verdict = {"estimator": ["rule"], "baseline": "mle", "better": better, "worse": worse}
    extremes = {"gain": -mean.min(), "gain_norm": norms[mean.argmin()], "loss": mean.max(), "at": norms[mean.argmax()]}
    return pd.DataFrame(verdict | extremes)


def check(file):
    """All but the rerun."""
    table = pd.read_csv(file)
    both = table.merge(table, on=["point", "estimator", "loss", "measure"])
    return abs(both.value_x - both.value_y) <= stats.norm.isf(1e-4 / len(both)) * np.hypot(both.se_x, both.se_y)


def rerun_seconds(p, dense, points, draws):
    set_up, shared, each = CASES["harmonic"].numpy_seconds(p, dense, draws)
    return set_up + shared + each * points


def estimate(file, p, dense):
    """Estimates, intervals and the diagonals of both error matrices, as one long table."""
    x, sigma = pd.read_csv(file, header=None).to_numpy(), covariance(p, dense)
    u = linalg.cho_solve(linalg.cho_factor(sigma), x.T).T if dense else x / sigma
    s = (u * x).sum(1, keepdims=True)
    g = harmonic_tau(s, p) / s
    slope = (harmonic_tau(1.0001 * s, p) / (1.0001 * s) - g) / (0.0001 * s)
    variances = np.diag(sigma) if dense else sigma
    tables = []
    for name, shift, reduction in (("mle", 0 * x, 0 * x), ("rule", g * x, g * variances + 2 * slope * x * x)):
        delta, posterior = x - shift, variances - reduction
        reach = 1.96 * np.sqrt(abs(posterior))
        values = np.stack([delta, delta - reach, delta + reach, posterior, posterior - reduction + shift**2])
        quantity, row, i = np.indices(values.shape).reshape(3, -1)
        names = pd.Series(["estimate", "lower", "upper", "posterior_covariance", "unbiased_mse"]).take(quantity).array
        columns = {"row": row, "estimator": name, "loss": "", "quantity": names, "i": i, "j": i}
        tables.append(pd.DataFrame(columns | {"value": values.ravel(), "label": ""}))
    return pd.concat(tables)


def minimax(p, dense):
    """The theorem's condition. If it fails: the worst θ along the top eigenvector, and its risk from fresh draws."""
    sigma, random = covariance(p, dense), np.random.default_rng(1)
    values = linalg.eigh(sigma, driver="evd")[0] if dense else sigma
    if values.sum() / values.max() >= p / 2 + 1:
        return pd.DataFrame(dict.fromkeys(FINDING, ["", "proved"]))

    def losses(norm, z):  # whitened, in the eigenvectors
        x = z + norm * np.eye(1, p, p - 1)
        s = (x * x).sum(1, keepdims=True)
        return (z - harmonic_tau(s, p) / s * x) ** 2 @ values

    z = random.standard_normal((1024, p))
    worst = max(1.5 ** np.arange(15), key=lambda norm: losses(norm, z).mean())
    fresh = np.concatenate([losses(worst, random.standard_normal((4096, p))) for _ in range(16)])
    return pd.DataFrame(dict.fromkeys(FINDING, ["", "refuted"]) | {"risk": fresh.mean(), "se": fresh.std() / 256})
