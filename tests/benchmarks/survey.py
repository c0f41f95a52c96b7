"""NumPy's time over riskcurve's, for every kind, at several p, with diagonal and dense Σ, and 1 and 1,000 points.

    survey.py [NAME ...] [--p P ...] [--all]

Both sides use `plain`, the same number of draws, and the same set-up from the matrix on. NumPy shares its draws between
points, and is timed on up to three of them. The heaviest cases have fewer than 1,000 points, but at least 10.
--all also prints every case.
"""

import argparse
import itertools
import time

import numpy as np
from common import print_table, riskcurve
from numpy_rules import PLUS, RULES, harmonic_tau, scalar
from scipy import linalg

JS = {"kind": "james-stein", "positive_part": True}
KL = {"kl": {"kind": "divergence", "beta": 0}}
SLOW = {"npmle": 300, "unknown-covariance": 10, "empirical-bayes": 10}  # these get fewer draws


def squared(error, white):
    return (error * error).sum(1)


def whitened(error, white):
    return squared(white(error), white)


def wishart(sigma, white):
    def rule(x):
        z, p = white(x), x.shape[1]
        if not factors:  # drawn once, and shared between points like X's noise
            factors.append(np.tril(np.random.default_rng(2).standard_normal((len(x), p, p))) + p * np.eye(p))
        for i in range(p):
            z[:, i] = (z[:, i] - np.einsum("nj,nj->n", factors[0][:, i, :i], z[:, :i])) / factors[0][:, i, i]
        return x * np.maximum(0, 1 - (p - 2) / (z * z).sum(1, keepdims=True))

    factors = []
    return rule


def cases(p):
    """Each name's changes to the study, NumPy rule and NumPy loss."""
    for kind, (keys, rule) in RULES.items():
        inner = {"inner": JS} if "estimator" in keys else {}
        yield kind, {"estimator": {**inner, "rule": {"kind": kind, **keys}}}, rule, squared
    for kind in ("plug-in", "inflated", "bayes"):
        study = {
            "estimator": {"rule": {"kind": "harmonic"}},
            "predictor": {"y": {"kind": kind, "estimator": "rule"}},
            "loss": KL,
        }
        yield kind, study, scalar(harmonic_tau), whitened
    yield (
        "divergence",
        {"loss": {"h": {"kind": "divergence", "beta": 0.5}}},
        PLUS,
        lambda e, w: np.expm1(-whitened(e, w) / 8),
    )
    yield "matrix", {"loss": {"m": {"kind": "matrix", "diagonal": True}}}, PLUS, lambda e, w: e * e
    yield "unknown-variance", {"model": {"kind": "unknown-variance", "df": 10}}, PLUS, squared
    yield "two-sample", {"model": {"kind": "two-sample", "df": 10}}, PLUS, squared
    if p <= 300:
        yield "unknown-covariance", {"model": {"kind": "unknown-covariance", "n": 2 * p}}, wishart, squared


def numpy_seconds(make_rule, loss, p, dense, points, draws):
    start = time.perf_counter()
    sigma = linalg.toeplitz(0.5 ** np.arange(p) * (np.arange(p) < 130)) if dense else np.linspace(0.5, 2, p)
    root = linalg.cholesky(sigma, lower=True) if dense else np.sqrt(sigma)
    rule = make_rule(
        sigma,
        white := lambda x: linalg.solve_triangular(root, x.T, lower=True, check_finite=False).T if dense else x / root,
    )
    z = np.random.default_rng(1).standard_normal((draws, p))
    noise, shared, timed = z @ root.T if dense else z * root, time.perf_counter(), min(points, 3)
    for theta in np.outer(np.linspace(1, 5, timed), np.eye(1, p)):
        losses = loss(rule(noise + theta) - theta, white)
        losses.mean(axis=0), losses.std(axis=0)
    return shared - start + (time.perf_counter() - shared) * points / timed


def measure(name, changes, rule, loss, p, dense, points):
    work = p * (1 + p / 100 * dense) * SLOW.get(name, 1) * (p / 3 if name == "unknown-covariance" else 1)
    draws = int(np.clip(1e7 / (work * (points + 5)), 64 if name == "npmle" else 512, 1e6))
    points = int(np.clip(2e8 / (work * draws), min(points, 10), points))
    model = {
        "p": p,
        "covariance1" if name == "two-sample" else "covariance": {"ar1": 0.5} if dense else {"linspace": [0.5, 2]},
    }
    study = {
        "theta": {"norm": np.linspace(1, 5, points)},
        "estimator": {"rule": JS},
        "run": {"method": "plain", "replications": draws},
    }
    start = time.perf_counter()
    riskcurve.run({**study, **changes, "model": model | changes.get("model", {})})
    ours = time.perf_counter() - start
    return draws, ours, numpy_seconds(rule, loss, p * (2 if name == "two-sample" else 1), dense, points, draws) / ours


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--p", type=int, nargs="+", default=[3, 30, 300, 3000])
    parser.add_argument("--all", action="store_true")
    arguments = parser.parse_args()
    ratios = {}
    for p in arguments.p:
        for (name, *case), dense, points in itertools.product(cases(p), (False, True), (1, 1000)):
            if (arguments.names and name not in arguments.names) or (name == "npmle" and (dense or p * points > 1e6)):
                continue
            draws, seconds, ratio = measure(name, *case, p, dense, points)
            ratios.setdefault(name, {}).setdefault(p, []).append(ratio)
            if arguments.all:
                print(
                    f"{name:20} p={p:<5} {'dense' if dense else 'diagonal':9} {points:4} points",
                    f"{draws:8} draws {seconds:7.3f} s {ratio:8.2f}x",
                    flush=True,
                )
    spans = [
        [f"`{name}`", *(f"{min(at[p]):.2g}–{max(at[p]):.0f}" if p in at else "" for p in arguments.p)]
        for name, at in ratios.items()
    ]
    print_table(["Kind", *(f"p = {p}" for p in arguments.p)], spans)
