"""What threads, saving, plug-ins and NumPy rules cost. Every time is the least of several."""

import os
import subprocess
import tempfile

import numpy as np
from common import BUILD, ROOT, print_table, riskcurve, run_afresh, scratch_folder, seconds_of

WORKLOADS = sorted(ROOT.glob("tests/benchmarks/workloads/*.toml"))
SPHERICAL = ROOT / "tests/benchmarks/workloads/spherical.toml"
PLAIN = "run.method='plain'"


def best(action, repeats=5):
    return min(seconds_of(action) for _ in range(repeats))


def run(study, *settings, options=(), repeats=5):
    words = [word for setting in settings for word in ("--set", setting)]
    return min(run_afresh(study, *options, *words) for _ in range(repeats))


def threads(study, *settings):
    one, two = (run(study, *settings, options=["--threads", n], repeats=7) for n in (1, 2))
    return one / two


def busy_cores(study, *settings):
    before = sum(os.times()[2:4])
    seconds = run(study, *settings, options=["--threads", 2], repeats=1)
    return (sum(os.times()[2:4]) - before) / seconds


def saving(study):
    def timed(out):
        return seconds_of(lambda: riskcurve.run(study, out=out, report=False, set={"run.method": "plain"}))

    pairs = np.array([[timed(tempfile.mkdtemp(dir=".")), timed(None)] for _ in range(20)])
    return np.divide(*pairs.min(axis=0))


def plugin_over_built_in():
    for step in (
        ["--install", BUILD, "--prefix", "prefix"],
        ["-S", ROOT / "docs/plugin", "-B", "plugin", f"-DCMAKE_PREFIX_PATH={os.getcwd()}/prefix"],
        ["--build", "plugin"],
    ):
        subprocess.run(["cmake", *step], check=True, capture_output=True)
    mine, built_in = (
        run(
            SPHERICAL,
            PLAIN,
            "run.replications=1e7",
            f"estimator={{a={rule}}}",
            options=["--plugin", "plugin/libmine.so"],
        )
        for rule in ("{kind='damped', c=6}", "{kind='james-stein', positive_part=true}")
    )
    return mine / built_in


def damped(x):
    return x * (1 - 6 / (6 + (x * x).sum(axis=1, keepdims=True)))


def own_loop():
    z = np.random.default_rng(1).standard_normal((100_000, 10))
    for theta in np.outer(np.linspace(0, 10, 41), np.eye(1, 10)):
        losses = ((damped(z + theta) - theta) ** 2).sum(axis=1)
        losses.mean(), losses.std()


def main():
    cells = [f"sweep.run.seed={list(range(10_000))}", "theta.norm=[1]", "run.replications=1000"]
    numpy_study = {
        "model": {"p": 10},
        "theta": {"norm": np.linspace(0, 10, 41)},
        "estimator": {"mine": damped},
        "run": {"method": "plain"},
    }
    ratios = {
        "One thread over two: the least of the five workloads": min(
            threads(study, PLAIN, "run.replications=2e6") for study in WORKLOADS
        ),
        "The same for a sweep of 10,000 tiny cells, output included": threads(SPHERICAL, *cells),
        "That sweep's CPU time over its elapsed time": busy_cores(SPHERICAL, *cells),
        "A run that saves its work and tables over one that does not: the most of the five": max(
            map(saving, WORKLOADS)
        ),
        "`spherical` by `auto` at p = 1,000,000 over p = 10": run(SPHERICAL, "model.p=1e6") / run(SPHERICAL),
        "A scalar plug-in over the built-in `james-stein`": plugin_over_built_in(),
        "A NumPy rule in its author's own loop over the same rule in riskcurve": best(own_loop)
        / best(lambda: riskcurve.run(numpy_study)),
    }
    print_table(["Ratio of times", "Value"], ratios.items())


if __name__ == "__main__":
    with scratch_folder():
        main()
