"""Each rule as a short NumPy function of a block of draws, with its set-up done once. They are yardsticks of cost."""

import numpy as np
from scipy import linalg, special


def scalar(tau):
    def make(sigma, white):
        return lambda x: x * (1 - tau(s := (white(x) ** 2).sum(1, keepdims=True), x.shape[1]) / s)

    return make


def harmonic_tau(s, p):
    return (p - 2) * special.gammainc(p / 2, s / 2) / np.maximum(special.gammainc(p / 2 - 1, s / 2), 1e-300)


def coordinatewise(rule):
    def make(sigma, white):
        sd = np.sqrt(sigma if sigma.ndim == 1 else np.diag(sigma))
        return lambda x: sd * rule(x / sd)

    return make


def rotated(rule):
    """For a rule that works in Σ's eigenvectors."""

    def make(sigma, white):
        if sigma.ndim == 1:
            return lambda x: rule(x, sigma)
        d, vectors = linalg.eigh(sigma, driver="evd")
        return lambda x: rule(x @ vectors, d) @ vectors.T

    return make


def linear(sigma, white):
    gain = 1 / (1 + sigma) if sigma.ndim == 1 else linalg.inv(sigma + np.eye(len(sigma)))
    return lambda x: x * gain if sigma.ndim == 1 else x @ gain


def berger(sigma, white):
    inverse = 1 / (9 + sigma) if sigma.ndim == 1 else linalg.inv(sigma + 9 * np.eye(len(sigma)))

    def rule(x):
        u = x * inverse if sigma.ndim == 1 else x @ inverse
        s = (u * x).sum(1, keepdims=True)
        return x - harmonic_tau(s, x.shape[1]) / s * (x - 9 * u)

    return rule


def hierarchical(x, d):
    variances = np.geomspace(1e-3, 1e3, 32)
    w = 1 / (d + variances[:, None])
    logs = (np.log(w).sum(1) - (x * x) @ w.T) / 2 + np.log(variances)
    return x - d * x * (special.softmax(logs, axis=1) @ w)


def empirical_bayes(x, d):
    v = np.ones((len(x), 1))
    for _ in range(12):  # Fisher scoring
        w = 1 / (d + v)
        v = np.maximum(0, (w * w * (x * x - d)).sum(1, keepdims=True) / (w * w).sum(1, keepdims=True))
    return x * v / (d + v)


def soft(z, cut=2.0):
    return z - np.clip(z, -cut, cut)


def sure_threshold(z):
    p, squares = z.shape[1], np.sort(z * z, axis=1)
    sure = np.cumsum(squares, axis=1) + squares * np.arange(p - 1, -1, -1) - 2 * np.arange(1, p + 1)
    return soft(z, np.sqrt(np.take_along_axis(squares, sure.argmin(1)[:, None], 1)))


def npmle(z):
    grid = np.linspace(-6, 6, 100)
    likelihood, weights = np.exp(-((z[..., None] - grid) ** 2) / 2) + 1e-100, np.full((len(z), 100, 1), 0.01)
    for _ in range(200):  # EM, far short of convergence
        weights *= likelihood.swapaxes(1, 2) @ (1 / (likelihood @ weights)) / z.shape[1]
    return ((likelihood @ (weights * grid[:, None])) / (likelihood @ weights))[..., 0]


def multiple(sigma, white):
    one = scalar(harmonic_tau)(sigma, white)
    return lambda x: (one(x) + one(x - 1) + 1) / 2


def limited(sigma, white):
    inner = PLUS(sigma, white)
    return lambda x: np.clip(inner(x), x - 1, x + 1)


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


def pooled(sigma, white):
    """For a second sample with the covariance I."""
    p, dense = len(sigma), sigma.ndim == 2
    root = linalg.cho_factor(sigma + np.eye(p)) if dense else None

    def rule(x):
        gap = x[:, :p] - x[:, p:]
        u = linalg.cho_solve(root, gap.T, check_finite=False).T if dense else gap / (sigma + 1)
        return x - np.minimum(1, (p - 2) / (u * gap).sum(1, keepdims=True)) * np.hstack([gap - u, -u])

    return rule


GRID = np.linspace(-20, 20, 2001)
PLUS = scalar(lambda s, p: np.minimum(s, p - 2))
RULES = {
    "mle": ({}, lambda sigma, white: lambda x: x),
    "linear": ({"prior_covariance": 1}, linear),
    "james-stein": ({"positive_part": True}, PLUS),
    "baranchik": ({"tau": "(k - 2) * S / (S + 2)"}, scalar(lambda s, p: (p - 2) * s / (s + 2))),
    "strawderman": ({"a": 0.5}, scalar(harmonic_tau)),
    "harmonic": ({}, scalar(harmonic_tau)),
    "berger": ({"prior_covariance": 9}, berger),
    "hierarchical": ({"toward": 0}, rotated(hierarchical)),
    "soft-threshold": ({}, coordinatewise(soft)),
    "hard-threshold": ({}, coordinatewise(lambda z: z * (abs(z) > 2))),
    "sure-threshold": ({}, coordinatewise(sure_threshold)),
    "coordinatewise": ({"rule": "z^3 / (1 + z^2)"}, coordinatewise(lambda z: z * z * z / (1 + z * z))),
    "horseshoe": ({}, coordinatewise(lambda z: np.interp(z, GRID, GRID))),
    "empirical-bayes": ({"toward": 0}, rotated(empirical_bayes)),
    "npmle": ({}, coordinatewise(npmle)),
    "limited-translation": ({"estimator": "inner"}, limited),
    "multiple-shrinkage": ({"targets": [0, 1]}, multiple),
}
