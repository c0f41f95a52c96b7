"""A case for each kind of estimator, predictor, loss and model: its study, and the same work in NumPy."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy_rules import PLUS, RULES, harmonic_tau, pooled, scalar, wishart
from scipy import linalg

JS = {"kind": "james-stein", "positive_part": True}
RHO = 0.98  # no entry of an AR(1) matrix of 3,000 rows is then small enough to drop


def squared(error, white):
    return (error * error).sum(1)


def whitened(error, white):
    return squared(white(error), white)


def covariance(p, dense):
    return linalg.toeplitz(RHO ** np.arange(p)) if dense else np.linspace(0.5, 2, p)


@dataclass
class Case:
    name: str
    changes: dict
    rule: Callable = PLUS
    loss: Callable = squared
    weight: float = 1  # a heavier case gets fewer draws

    def allows(self, p, dense):
        most = {"npmle": 0 if dense else 3000, "unknown-covariance": 300}
        return p <= most.get(self.name, 10_000 if dense else 10_000_000)

    def work(self, p, dense):
        """A rough count of the operations for one draw at one point."""
        return p * (1 + p / 100 * dense) * self.weight * (p / 3 if self.name == "unknown-covariance" else 1)

    def study(self, p, dense, points, **run):
        key = "covariance1" if self.name == "two-sample" else "covariance"
        model = {"p": p, key: {"ar1": RHO} if dense else {"linspace": [0.5, 2]}} | self.changes.get("model", {})
        if self.name == "unknown-covariance":
            model["n"] = 2 * p
        theta = {"norm": {"from": 1, "to": 5, "points": points}}
        return {"theta": theta, "estimator": {"rule": JS}, "run": run} | self.changes | {"model": model}

    def numpy_seconds(self, p, dense, draws):
        """Of the set-up from the matrix on, of the draws, which all points share, and of each point."""
        start = time.perf_counter()
        sigma = covariance(p, dense)
        root = linalg.cholesky(sigma, lower=True, check_finite=False) if dense else np.sqrt(sigma)

        def white(x):
            return linalg.solve_triangular(root, x.T, lower=True, check_finite=False).T if dense else x / root

        rule = self.rule(sigma, white)
        bound = time.perf_counter()
        random = np.random.default_rng(1)
        noise = random.standard_normal((draws, p))
        noise = noise @ root.T if dense else noise * root
        if self.name == "two-sample":
            noise = np.hstack([noise, random.standard_normal((draws, p))])
        drawn, each = time.perf_counter(), []
        while len(each) < 3 and (len(each) < 2 or sum(each) < 0.5):
            begun = time.perf_counter()
            theta = (1 + 2 * len(each)) * np.eye(1, noise.shape[1])
            losses = self.loss(rule(noise + theta) - theta, white)
            losses.mean(axis=0), losses.std(axis=0)
            each.append(time.perf_counter() - begun)
        return bound - start, drawn - bound + each[0] - min(each), min(each)


def all_cases():
    for kind, (keys, rule) in RULES.items():
        inner = {"inner": JS} if "estimator" in keys else {}
        weight = {"npmle": 300, "empirical-bayes": 10}.get(kind, 1)
        yield Case(kind, {"estimator": {**inner, "rule": {"kind": kind, **keys}}}, rule, weight=weight)
    for kind in ("plug-in", "inflated", "bayes"):
        changes = {
            "estimator": {"rule": {"kind": "harmonic"}},
            "predictor": {"y": {"kind": kind, "estimator": "rule"}},
            "loss": {"kl": {"kind": "divergence", "beta": 0}},
        }
        yield Case(kind, changes, scalar(harmonic_tau), whitened)
    hellinger = {"h": {"kind": "divergence", "beta": 0.5}}
    yield Case("divergence", {"loss": hellinger}, loss=lambda e, white: np.expm1(-whitened(e, white) / 8))
    yield Case("matrix", {"loss": {"m": {"kind": "matrix", "diagonal": True}}}, loss=lambda e, white: e * e)
    yield Case("unknown-variance", {"model": {"kind": "unknown-variance", "df": 10}})
    yield Case("two-sample", {"model": {"kind": "two-sample", "df": 10}}, pooled)
    yield Case("unknown-covariance", {"model": {"kind": "unknown-covariance"}}, wishart, weight=10)


CASES = {case.name: case for case in all_cases()}
