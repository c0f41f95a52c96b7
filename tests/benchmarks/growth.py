"""How time and memory grow at ten times the size, against how the count of operations does. 1 is in step with it."""

import argparse
import itertools
import shutil
from collections import defaultdict

import numpy as np
from common import command, least, library_cost, print_table, run_afresh, scratch_folder, write_study
from kinds import CASES

RULE = {"kind": "james-stein", "positive_part": True}
BASE = {
    "model": {"p": 10},
    "theta": {"norm": [1, 2]},
    "estimator": {"mle": {"kind": "mle"}, "rule": RULE},
    "run": {"method": "plain", "replications": 512, "baseline": "mle", "measures": ["risk", "sure_bias"]},
}
# A size, and the part of the study that has it.
SIZES = {
    "points": (1000, lambda n: {"theta": {"norm": {"to": 5, "points": n}}}),
    "listed points": (1000, lambda n: {"theta": {"points": np.random.default_rng(1).random((n, 10)).tolist()}}),
    "cells": (500, lambda n: {"sweep": {"run.seed": list(range(n))}}),
    "rules": (500, lambda n: {"estimator": BASE["estimator"] | {f"c{i}": RULE | {"c": 1 + i / n} for i in range(n)}}),
    "losses": (500, lambda n: {"loss": {f"q{i}": {"kind": "quadratic", "weights": 1 + i} for i in range(n)}}),
    "entries": (500, lambda n: {"model": {"p": n}, "loss": {"m": {"kind": "matrix", "diagonal": True}}}),
}


def kinds(names):
    """Yields what grew, for what, and the growth of its time and memory over that of its operations and its data."""
    for case, method in itertools.product((CASES[name] for name in names), ("plain", "auto")):
        p, square = (10 if case.weight > 1 else 100), case.name == "unknown-covariance"

        def measured(p=p, dense=False, points=4, draws=4096, case=case, method=method):
            return library_cost("run", write_study(case.study(p, dense, points, method=method, replications=draws)))

        base, name = measured(), f"`{case.name}` by `{method}`"
        yield "p, with a diagonal Σ", name, measured(p=10 * p) / base / (100 if square else 10)
        yield "Points", name, measured(points=40) / base / 10
        yield "Replications", name, measured(draws=40960 if method == "plain" else 32768) / base / [10, 1]
        if case.allows(p, True):
            operations = [size**2 * (4096 + size) for size in (p, 10 * p)]
            yield (
                "p, with a dense Σ",
                name,
                measured(10 * p, True) / measured(p, True) / [operations[1] / operations[0], 100],
            )


def commands():
    for what, (size, part) in SIZES.items():
        costs = defaultdict(list)
        for n in (size, 10 * size):
            study = write_study(BASE | part(n))
            costs["run"].append([least(lambda s=study: run_afresh(s)), library_cost("run", study)[1]])
            for shard in "12":
                shutil.rmtree(shard, ignore_errors=True)
                command("run", study, "--shard", f"{shard}/2", "--out", shard)
            np.savetxt("x.csv", np.random.default_rng(1).normal(size=(3, n if what == "entries" else 10)))
            operands = {
                "compare": ["out"],
                "check": [study, "out/risk.csv"],
                "report": ["out"],
                "merge": ["merged", "1", "2"],
                "estimate": [study, "x.csv"],
            } | ({} if what == "entries" else {"minimax": [study]})
            for name, words in operands.items():
                costs[name].append(library_cost(name, *words))
        for name, (small, large) in costs.items():
            yield f"Commands, by {what}", f"`{name}`", np.divide(large, small) / 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*CASES, "commands"])
    parser.add_argument("--all", action="store_true", help="print every case")
    arguments = parser.parse_args()
    growths = defaultdict(dict)
    for what, name, growth in itertools.chain(
        kinds(name for name in arguments.names if name != "commands"),
        commands() if "commands" in arguments.names else (),
    ):
        growths[what][name] = growth
        if arguments.all:
            print(f"{what:28} {name:36} time {growth[0]:6.2f} memory {growth[1]:6.2f}", flush=True)
    rows = []
    for what, of_names in growths.items():
        worst = [max(of_names, key=lambda name, i=i, of=of_names: of[name][i]) for i in (0, 1)]
        rows.append([what, *(f"{of_names[name][i]:.2g} ({name})" for i, name in enumerate(worst))])
    print_table(["Ten times the", "Time: the worst", "Memory: the worst"], rows)


if __name__ == "__main__":
    with scratch_folder():
        main()
