"""How often value ± t·se covers the true risk, over 500 seeds. The truth is from SciPy's quadrature."""

import sys

import numpy as np
from common import print_table, riskcurve
from scipy import integrate, special, stats

SEEDS = list(range(1, 501))


def spherical(tau, breaks=()):
    def risk(p, mu):
        def mean(df, power):
            law = stats.ncx2(df, mu * mu) if mu else stats.chi2(df)
            edges = sorted({0, 1, *breaks, law.mean(), law.isf(1e-20)})
            pieces = zip(edges, edges[1:], strict=False)
            return sum(
                integrate.quad(lambda s: (tau(s, p) / s) ** power * law.pdf(s), *ends, epsabs=1e-14, epsrel=1e-13)[0]
                for ends in pieces
            )

        near, far = ([mean(df, power) for power in (1, 2)] for df in (p + 2, p + 4))
        return p * (1 - 2 * near[0] + near[1]) + mu * mu * (far[1] - 2 * far[0] + 2 * near[0])

    return risk


def threshold(soft, cut=2.0):
    def one(z):
        inside, left, right = (
            stats.norm.cdf(cut - z) - stats.norm.cdf(-cut - z),
            stats.norm.pdf(cut + z),
            stats.norm.pdf(cut - z),
        )
        if soft:
            return 1 + cut**2 + (z * z - cut**2 - 1) * inside - (cut - z) * left - (cut + z) * right
        return 1 + (z * z - 1) * inside + (cut - z) * right + (cut + z) * left

    return lambda p, mu: one(mu) + (p - 1) * one(0)


HARMONIC = spherical(lambda s, p: (p - 2) * special.gammainc(p / 2, s / 2) / special.gammainc(p / 2 - 1, s / 2))
PLUS = spherical(lambda s, p: min(s, p - 2), [6])
PRETEST = spherical(lambda s, p: s * (s < 15), [15])
STEIN = spherical(lambda s, p: p - 2)

# A limit that never binds hides a rule's shape, so that it takes the route of a user's own function.
RULES = [
    ("smooth: harmonic", 8, {"kind": "harmonic"}, HARMONIC, False),
    ("smooth: hierarchical", 8, {"kind": "hierarchical", "toward": 0}, HARMONIC, False),
    ("kinked: positive part", 8, {"kind": "james-stein", "positive_part": True}, PLUS, False),
    ("kinked: positive part", 8, {"kind": "james-stein", "positive_part": True}, PLUS, True),
    ("kinked: soft threshold", 8, {"kind": "soft-threshold", "lambda": 2}, threshold(True), False),
    ("jumping: pre-test", 8, {"kind": "baranchik", "tau": "S * (S < 15)"}, PRETEST, False),
    ("jumping: pre-test", 8, {"kind": "baranchik", "tau": "S * (S < 15)"}, PRETEST, True),
    ("jumping: hard threshold", 8, {"kind": "hard-threshold", "lambda": 2}, threshold(False), False),
    ("jumping: hard threshold", 8, {"kind": "hard-threshold", "lambda": 2}, threshold(False), True),
    ("heavy: James–Stein, p = 3", 3, {"kind": "james-stein"}, STEIN, False),
    ("heavy: `tau = 2`, p = 4", 4, {"kind": "baranchik", "tau": "2"}, STEIN, False),
]
NORMS = [0, 1.5, 4, 7, 20]


def coverage(p, rule, truth, hidden, run):
    estimators = {"rule": rule}
    if hidden:
        estimators = {"inner": rule, "rule": {"kind": "limited-translation", "estimator": "inner", "limit": 1e9}}
    study = {
        "model": {"p": p},
        "theta": {"norm": NORMS},
        "estimator": estimators,
        "run": run,
        "sweep": {"run.seed": SEEDS},
    }
    table = riskcurve.run(study).query("estimator == 'rule'")
    error = table.value - table.norm.map({mu: truth(p, mu) for mu in NORMS})
    covered = np.abs(error) <= stats.t.ppf(0.975, table.df) * table.se
    return table.method.iloc[0], (100 * covered).groupby(table.norm).mean().tolist()


if __name__ == "__main__":
    rows = []
    for name, p, rule, truth, hidden in RULES:
        (method, fixed), (_, doubling) = (
            coverage(p, rule, truth, hidden, run) for run in ({}, {"tolerance": 2e-3 if hidden else 1e-4})
        )
        rows.append(
            [
                name,
                f"`{method}`",
                *(f"{a:.1f}, {b:.1f}" for a, b in zip(fixed, doubling, strict=True)),
                min(fixed + doubling),
            ]
        )
    print_table(["Rule", "Method", *(f"‖θ‖ = {mu}" for mu in NORMS)], [row[:-1] for row in rows])
    sys.exit(min(row[-1] for row in rows) < 92)
