"""Each workload as a vectorised function, for NumPy and JAX, and as a loop fused by hand, for Numba."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
import numba as nb
import numpy as np
from scipy import special

Array = Any
CORES = len(os.sched_getaffinity(0))
STEP = 1 / 64
GRID = np.maximum(np.arange(0, 2048, STEP), 1e-3)
BLOCK = 256
SCRAMBLES = 32
jit = nb.njit(fastmath=True, nogil=True, error_model="numpy")


@dataclass
class Workload:
    """`batch(xp, z, theta)` gives one array per row; `loop(z, thetas, out)` adds sums and squares for a block."""

    normals: int
    thetas: Array
    rows: list[str]
    batch: Callable[..., list[Array]]
    loop: Callable[..., None]
    chunk: int = 4096
    maps: Array | None = None  # multiplies z once, ahead of `batch`


def ray(direction: Array, stop: float, points: int) -> Array:
    unit = np.asarray(direction, float) / np.linalg.norm(direction)
    return np.linspace(0, stop, points)[:, None] * unit


def moment(m: float, order: int) -> Array:
    """E[λ^order] on GRID when λ has density ∝ λ^(m/2−1) exp(−λv/2) on (0, 1)."""
    a = m / 2
    return (
        special.poch(a, order)
        * (2 / GRID) ** order
        * special.gammainc(a + order, GRID / 2)
        / special.gammainc(a, GRID / 2)
    )


def look(xp: Any, table: Array, v: Array) -> Array:
    at = v / STEP
    i = at.astype(xp.int32)
    table = xp.asarray(table)
    return table[i] + (at - i) * (table[i + 1] - table[i])


@jit
def look1(table: Array, v: float) -> float:
    at = v / STEP
    i = np.uint32(at)
    return table[i] + (at - i) * (table[i + 1] - table[i])


@jit
def exp1(x: float) -> float:
    """exp for −700 < x < 700 in a form that vectorises: Numba calls the scalar C library's otherwise."""
    x = max(x, -700.0)
    n = np.floor(x * 1.4426950408889634 + 0.5)
    r, series = x - n * 0.6931471805599453, 1.0
    for k in range(11, 0, -1):
        series = 1 + series * r * (1 / k)
    return series * np.int64((np.int64(n) + 1023) << 52).view(np.float64)


@jit
def add(out: Array, values: Array) -> None:
    for k in range(values.shape[0]):
        total = squares = 0.0
        for r in range(BLOCK):
            total += values[k, r]
            squares += values[k, r] ** 2
        out[0, k] += total
        out[1, k] += squares


def square(xp: Any, x: Array) -> Array:
    return xp.einsum("ir,ir->r", x, x) if xp is np else (x * x).sum(0)


def spherical() -> Workload:
    p, h = 10, moment(8, 1)

    def batch(xp: Any, z: Array, theta: Array) -> list[Array]:
        x = z + theta[:, None]
        s = square(xp, x)
        shrink = [xp.minimum(1, (p - 2) / s), look(xp, h, s)]
        squared = [square(xp, z)] + [square(xp, z - b * x) for b in shrink]
        return squared + [4 * (1 - xp.exp(-d / 8)) for d in squared]

    @jit
    def loop(z: Array, thetas: Array, out: Array) -> None:
        v = np.empty((6, BLOCK))
        for t in range(len(thetas)):
            for r in range(BLOCK):
                s = 0.0
                for i in range(p):
                    s += (z[i, r] + thetas[t, i]) ** 2
                b1, b2 = min(1.0, (p - 2) / s), look1(h, s)
                d0 = d1 = d2 = 0.0
                for i in range(p):
                    x = z[i, r] + thetas[t, i]
                    d0 += z[i, r] ** 2
                    d1 += (z[i, r] - b1 * x) ** 2
                    d2 += (z[i, r] - b2 * x) ** 2
                v[0, r], v[1, r], v[2, r] = d0, d1, d2
            for k in range(3):
                for r in range(BLOCK):
                    v[3 + k, r] = 4 * (1 - exp1(-v[k, r] / 8))
            add(out[t], v)

    rows = [f"{e},{loss},risk" for loss in ("squared", "hellinger") for e in ("mle", "js", "harmonic")]
    return Workload(p, ray(np.ones(p), 10, 41), rows, batch, loop)


def dense() -> Workload:
    p, k = 50, 49
    sigma = 0.6 ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    root, precision = np.linalg.cholesky(sigma), np.linalg.inv(sigma)
    residual = np.eye(p) - np.outer(np.ones(p), precision.sum(0)) / precision.sum()
    c_inverse = np.linalg.inv((sigma + 2 * np.eye(p)) * (p - 2) / p)
    # x, then for each rule the metric's image of x and the direction of shrinkage: one product serves every θ.
    maps = np.vstack([np.eye(p), precision @ residual, residual, c_inverse, sigma @ c_inverse])
    noise_maps, thetas = maps @ root, ray(np.arange(p) < 10, 20, 41) @ maps.T
    total, js_trace, berger_trace = np.trace(sigma), np.trace(residual @ sigma), np.trace(sigma @ c_inverse @ sigma)
    h = moment(p - 2, 1)
    g = moment(p - 2, 2) - h**2

    def batch(xp: Any, z: Array, theta: Array) -> list[Array]:
        x, mx, u, cx, w = (z + theta[:, None]).reshape(5, p, -1)
        s, v, uu, ww = (x * mx).sum(0), (x * cx).sum(0), square(xp, u), square(xp, w)
        b, hv = xp.minimum(1, (k - 2) / s), look(xp, h, v)
        slope = xp.where(b < 1, b / s, 0)
        return [
            square(xp, z[:p] - b * u),
            square(xp, z[:p] - hv * w),
            total - 2 * b * js_trace + (b * b + 4 * slope) * uu,
            total - 2 * hv * berger_trace + (hv * hv + 2 * look(xp, g, v)) * ww,
        ]

    @jit
    def loop(z: Array, thetas: Array, out: Array) -> None:
        y, v, a = noise_maps @ z, np.empty((4, BLOCK)), np.empty((7, BLOCK))
        for t in range(len(thetas)):
            a[:] = 0
            for i in range(p):
                t0, t1, t2, t3, t4 = thetas[t, i::p]
                for r in range(BLOCK):
                    e, u, w = y[i, r], y[2 * p + i, r] + t2, y[4 * p + i, r] + t4
                    a[0, r] += (e + t0) * (y[p + i, r] + t1)
                    a[1, r] += (e + t0) * (y[3 * p + i, r] + t3)
                    a[2, r] += u * u
                    a[3, r] += w * w
                    a[4, r] += e * u
                    a[5, r] += e * w
                    a[6, r] += e * e
            for r in range(BLOCK):
                b, hv = min(1.0, (k - 2) / a[0, r]), look1(h, a[1, r])
                slope = b / a[0, r] if b < 1 else 0.0
                v[0, r] = a[6, r] - 2 * b * a[4, r] + b * b * a[2, r]
                v[1, r] = a[6, r] - 2 * hv * a[5, r] + hv * hv * a[3, r]
                v[2, r] = total - 2 * b * js_trace + (b * b + 4 * slope) * a[2, r]
                v[3, r] = total - 2 * hv * berger_trace + (hv * hv + 2 * look1(g, a[1, r])) * a[3, r]
            add(out[t], v)

    rows = [f"{e},squared,{m}" for m in ("risk", "sure") for e in ("js", "berger")]
    return Workload(p, thetas, rows, batch, loop, chunk=512, maps=noise_maps)


def hierarchical() -> Workload:
    p, nodes = 8, 32
    variance = np.array([225.0, 100, 256, 121, 81, 121, 100, 324])
    u, weight = special.roots_sh_legendre(nodes)  # σ_π² = 150 (1/u² − 1)
    w = 1 / (variance + 150 * (1 / u[:, None] ** 2 - 1))
    pool, shrink = w.sum(1), variance * w
    base = np.log(weight / u**3) + 0.5 * np.log(w).sum(1) - 0.5 * np.log(pool)
    spread = (variance * (1 - shrink) + shrink**2 / pool[:, None]).sum(1)
    total = variance.sum()

    def batch(xp: Any, z: Array, theta: Array) -> list[Array]:
        e = np.sqrt(variance)[:, None] * z
        x = e + theta[:, None]
        mean = (w / pool[:, None]) @ x
        post = xp.exp(base[:, None] - 0.5 * (w @ (x * x) - pool[:, None] * mean**2))
        post = post / post.sum(0)
        move = x * (shrink.T @ post) - shrink.T @ (post * mean)
        second = shrink**2 @ (x * x) - 2 * mean * (shrink**2 @ x) + mean**2 * (shrink**2).sum(1)[:, None]
        moved = square(xp, move)
        rho = (post * (spread[:, None] + second)).sum(0) - moved
        return [square(xp, e - move), 2 * rho - total + moved, rho]

    @jit
    def loop(z: Array, thetas: Array, out: Array) -> None:
        v, x, move = np.empty((3, BLOCK)), np.empty((p, BLOCK)), np.empty((p, BLOCK))
        a, sums = np.empty((3, BLOCK)), np.empty((2, BLOCK))
        for t in range(len(thetas)):
            for i in range(p):
                for r in range(BLOCK):
                    x[i, r] = np.sqrt(variance[i]) * z[i, r] + thetas[t, i]
            move[:] = 0
            sums[:] = 0
            for n in range(nodes):
                for r in range(BLOCK):
                    m = q = second = 0.0
                    for i in range(p):
                        m += w[n, i] * x[i, r]
                    m /= pool[n]
                    for i in range(p):
                        q += w[n, i] * (x[i, r] - m) ** 2
                        second += (shrink[n, i] * (x[i, r] - m)) ** 2
                    a[0, r], a[1, r], a[2, r] = m, base[n] - q / 2, second
                for r in range(BLOCK):
                    a[1, r] = exp1(a[1, r])
                for r in range(BLOCK):
                    sums[0, r] += a[1, r]
                    sums[1, r] += a[1, r] * (spread[n] + a[2, r])
                for i in range(p):
                    for r in range(BLOCK):
                        move[i, r] += a[1, r] * shrink[n, i] * (x[i, r] - a[0, r])
            for r in range(BLOCK):
                loss = moved = 0.0
                for i in range(p):
                    d = move[i, r] / sums[0, r]
                    loss += (x[i, r] - thetas[t, i] - d) ** 2
                    moved += d * d
                rho = sums[1, r] / sums[0, r] - moved
                v[0, r], v[1, r], v[2, r] = loss, 2 * rho - total + moved, rho
            add(out[t], v)

    rows = [f"hb,squared,{m}" for m in ("risk", "sure", "posterior_loss")]
    return Workload(p, ray([3, 0, -2, 0, -1, -1, 2, -1], 100, 21), rows, batch, loop, chunk=1024)


def prediction() -> Workload:
    p, vy = 5, 0.2
    vw, wide = vy / (1 + vy), 1 + vy
    log_marginal = np.log(special.gammainc(p / 2 - 1, GRID / 2)) - (p / 2 - 1) * np.log(GRID)
    flat = p / 2 * np.log(wide / vy) + (p / 2 - 1) * np.log(vw)
    spread = p / 2 * (np.log(wide / vy) + vy / wide - 1)

    def batch(xp: Any, z: Array, theta: Array) -> list[Array]:
        x = z[:p] + theta[:, None]
        w = vw * (z[:p] + z[p:] / np.sqrt(vy)) + theta[:, None]
        s = square(xp, x)
        d = square(xp, z[:p] - xp.minimum(1, (p - 2) / s) * x)
        gain = look(xp, log_marginal, square(xp, w) / vw) - look(xp, log_marginal, s)
        return [d / (2 * vy), spread + d / (2 * wide), flat - gain]

    @jit
    def loop(z: Array, thetas: Array, out: Array) -> None:
        v = np.empty((3, BLOCK))
        for t in range(len(thetas)):
            for r in range(BLOCK):
                s = sw = d = 0.0
                for i in range(p):
                    s += (z[i, r] + thetas[t, i]) ** 2
                    sw += (vw * (z[i, r] + z[p + i, r] / np.sqrt(vy)) + thetas[t, i]) ** 2
                b = min(1.0, (p - 2) / s)
                for i in range(p):
                    d += (z[i, r] - b * (z[i, r] + thetas[t, i])) ** 2
                v[0, r], v[1, r] = d / (2 * vy), spread + d / (2 * wide)
                v[2, r] = flat - look1(log_marginal, sw / vw) + look1(log_marginal, s)
            add(out[t], v)

    return Workload(
        2 * p, ray(np.ones(p), 8, 41), [f"{e},kl,risk" for e in ("plug", "inflated", "komaki")], batch, loop
    )


def wide() -> Workload:
    p, c = 1000, 0.002 * 0.998
    cut = np.sqrt(2 * np.log(p))

    def batch(xp: Any, z: Array, theta: Array) -> list[Array]:
        x = z + theta[:, None]
        squared = [square(xp, z - xp.clip(x, -cut, cut)), square(xp, xp.where(xp.abs(x) > cut, z, theta[:, None]))]
        return squared + [(1 - xp.exp(-c * d / 2)) / c for d in squared]

    @jit
    def loop(z: Array, thetas: Array, out: Array) -> None:
        v = np.zeros((4, BLOCK))
        for i in range(p):
            theta = thetas[0, i]
            for r in range(BLOCK):
                x = z[i, r] + theta
                v[0, r] += (z[i, r] - max(-cut, min(cut, x))) ** 2
                v[1, r] += (z[i, r] if abs(x) > cut else theta) ** 2
        v[2:] = (1 - np.exp(-c * v[:2] / 2)) / c
        add(out[0], v)

    rows = [f"{e},{loss},risk" for loss in ("squared", "near-kl") for e in ("soft", "hard")]
    return Workload(p, ray(np.arange(p) < 50, 28, 2)[1:], rows, batch, loop, chunk=64)
