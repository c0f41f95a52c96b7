"""Each method and command through each interface, and what threads, saving, plug-ins and NumPy rules cost.

Every time is the least of several, and a command's is that of its whole process.
"""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from common import BUILD, ROOT, print_table, riskcurve

WORKLOADS = sorted(ROOT.glob("tests/benchmarks/workloads/*.toml"))
SPHERICAL = ROOT / "tests/benchmarks/workloads/spherical.toml"
PLAIN = "run.method='plain'"


def best(action, repeats=5):
    def once():
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def command(*arguments):
    subprocess.run([BUILD / "riskcurve", *map(str, arguments)], check=True, capture_output=True)


def run(study, *settings, options=("--table-only",)):
    out = tempfile.mkdtemp(dir=".")
    command("run", study, "--out", out, *options, *(word for setting in settings for word in ("--set", setting)))
    return out


def methods():
    rows = []
    for method, count in [("plain", 4096), ("auto", 100_000), ("exact", 2)]:
        for points in (1, 1000):
            row = [f"`{method}`", points]
            for p in (3, 30, 300, 3000):
                changes = {"model.p": p, "theta.norm.points": points, "run.method": method, "run.replications": count}
                settings = [f"{key}={value!r}" for key, value in changes.items()]
                library = min(
                    json.loads(Path(run(SPHERICAL, *settings), "run.json").read_text())["timing"]["seconds"]
                    for _ in range(3)
                )
                times = [
                    library,
                    best(lambda c=changes: riskcurve.run(SPHERICAL, set=c)),
                    best(lambda s=settings: run(SPHERICAL, *s)),
                ]
                row.append(", ".join(f"{1000 * t:.0f}" for t in times))
            rows.append(row)
    print_table(["Method", "Points", "p = 3", "p = 30", "p = 300", "p = 3,000"], rows)


def commands():
    rows = {}
    for p in (3, 30, 300, 3000):
        study = Path("study.toml")
        study.write_text(f"""
            model = {{ p = {p}, covariance = {{ linspace = [0.5, 2] }} }}
            theta.norm = {{ to = 10, points = 41 }}
            estimator.mle.kind = "mle"
            estimator.rule.kind = "harmonic"
            loss.own = {{ kind = "quadratic", weights = "precision" }}""")
        np.savetxt("x.csv", np.random.default_rng(1).normal(size=p))
        out = run(study)
        for name, operands, keywords in [
            ("compare", [out], None),
            ("check", [study, f"{out}/risk.csv"], None),
            ("estimate", [study, "x.csv"], ["--data"]),
            ("minimax", [study], None),
            ("report", [out], None),
        ]:
            words = [operands[0], *(keywords or []), *operands[1:]]
            times = [best(lambda n=name, o=operands: getattr(riskcurve, n)(*o))] if name != "report" else []
            times.append(best(lambda n=name, w=words: command(n, *w)))
            rows.setdefault(name, [f"`{name}`"]).append(", ".join(f"{1000 * t:.0f}" for t in times))
    print_table(["Command", "p = 3", "p = 30", "p = 300", "p = 3,000"], rows.values())


def damped(x):
    return x * (1 - 6 / (6 + (x * x).sum(axis=1, keepdims=True)))


def own_loop():
    z = np.random.default_rng(1).standard_normal((100_000, 10))
    for theta in np.outer(np.linspace(0, 10, 41), np.eye(1, 10)):
        losses = ((damped(z + theta) - theta) ** 2).sum(axis=1)
        losses.mean(), losses.std()


def ratios():
    def threads(study, *settings):
        one, two = (
            best(lambda n=n: run(study, *settings, options=["--table-only", "--threads", n]), 3) for n in (1, 2)
        )
        return one / two

    def saving(study):
        def timed(save):
            return best(
                lambda: riskcurve.run(
                    study, out=tempfile.mkdtemp(dir=".") if save else None, report=False, set={"run.method": "plain"}
                ),
                1,
            )

        pairs = np.array([[timed(True), timed(False)] for _ in range(20)])
        return np.divide(*pairs.min(axis=0))

    for step in (
        ["--install", BUILD, "--prefix", "prefix"],
        ["-S", ROOT / "docs/plugin", "-B", "plugin", f"-DCMAKE_PREFIX_PATH={os.getcwd()}/prefix"],
        ["--build", "plugin"],
    ):
        subprocess.run(["cmake", *step], check=True, capture_output=True)

    def with_rule(rule):
        return best(
            lambda: run(
                SPHERICAL,
                PLAIN,
                "run.replications=1e7",
                f"estimator={{a={rule}}}",
                options=["--table-only", "--plugin", "plugin/libmine.so"],
            )
        )

    cells = [f"sweep.run.seed={list(range(10_000))}", "theta.norm=[1]", "run.replications=1000"]
    numpy_study = {
        "model": {"p": 10},
        "theta": {"norm": np.linspace(0, 10, 41)},
        "estimator": {"mine": damped},
        "run": {"method": "plain"},
    }
    print_table(
        ["Ratio of times", "Value"],
        [
            [
                "One thread over two: the least of the five workloads",
                min(threads(study, PLAIN, "run.replications=2e6") for study in WORKLOADS),
            ],
            ["The same for a sweep of 10,000 tiny cells, output included", threads(SPHERICAL, *cells)],
            [
                "A run that saves its work and tables over one that does not: the most of the five",
                max(map(saving, WORKLOADS)),
            ],
            [
                "`spherical` by `auto` at p = 1,000,000 over p = 10",
                best(lambda: run(SPHERICAL, "model.p=1e6")) / best(lambda: run(SPHERICAL)),
            ],
            [
                "A scalar plug-in over the built-in `james-stein`",
                with_rule("{kind='damped', c=6}") / with_rule("{kind='james-stein', positive_part=true}"),
            ],
            [
                "A NumPy rule in its author's own loop over the same rule in riskcurve",
                best(own_loop) / best(lambda: riskcurve.run(numpy_study)),
            ],
        ],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for table in (methods, commands, ratios):
            table()
            print()
