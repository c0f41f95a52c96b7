"""NumPy's time over riskcurve's, for each command through each interface. docs/performance.md gives the method."""

import argparse
import itertools
from collections import defaultdict

import numpy as np
import numpy_commands
from common import (
    INTERFACES,
    command,
    interpreter_start,
    least,
    library,
    print_table,
    riskcurve,
    run_afresh,
    scratch_folder,
    seconds_of,
    span,
    write_study,
)
from kinds import CASES

DRAWS = 4096
BUDGET = 1.5  # seconds, so that a large table is also timed once its memory is warm


def prepare(p, dense, points):
    """Writes a study, its run, and an observation for each point."""
    study = CASES["harmonic"].study(p, dense, points, method="plain", replications=DRAWS)
    study["estimator"] = {"mle": {"kind": "mle"}} | study["estimator"]
    run_afresh(write_study(study))
    np.savetxt("x.csv", np.random.default_rng(1).normal(size=(min(points, 300_000 // p), p)), delimiter=",")


def timers(p, dense, points):
    """For each command: the seconds through each interface that has it, and NumPy's."""

    def timed(function, *arguments, **keywords):
        return lambda: seconds_of(lambda: function(*arguments, **keywords))

    def through(name, operands, words, python=None):
        ours = {"C++": lambda: library(name, *operands), "CLI": lambda: command(name, *(words or operands))}
        return ours | ({"Python": python} if python else {})

    study, table = "study.toml", "out/risk.csv"
    yield (
        "compare",
        through("compare", ["out"], None, timed(riskcurve.compare, "out")),
        timed(numpy_commands.compare, "out"),
    )
    yield (
        "check",
        through("check", [study, table], None, timed(riskcurve.check, study, table)),
        lambda: timed(numpy_commands.check, table)() + numpy_commands.rerun_seconds(p, dense, points, DRAWS),
    )
    words = [study, "--data", "x.csv", "--matrices", "diagonal"]
    yield (
        "estimate",
        through("estimate", [study, "x.csv"], words, timed(riskcurve.estimate, study, "x.csv", matrices="diagonal")),
        timed(numpy_commands.estimate, "x.csv", p, dense),
    )
    if points == 1:
        yield (
            "minimax",
            through("minimax", [study], None, timed(riskcurve.minimax, study)),
            timed(numpy_commands.minimax, p, dense),
        )


def script_seconds(name, p, dense):
    """What a script adds to a function: starting, and writing a long table, which is timed on its first rows."""
    if name != "estimate":
        return interpreter_start()
    table = numpy_commands.estimate("x.csv", p, dense)
    some = table.head(20_000)
    return interpreter_start() + seconds_of(some.to_csv) * len(table) / len(some)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--p", type=int, nargs="+", default=[3, 30, 300, 3000])
    parser.add_argument("--all", action="store_true", help="print every case")
    arguments = parser.parse_args()
    ratios = defaultdict(lambda: defaultdict(list))
    for p, dense, points in itertools.product(arguments.p, (False, True), (1, 1000)):
        prepare(p, dense, points)
        for name, ours, theirs in timers(p, dense, points):
            numpy = least(theirs, BUDGET)
            for interface in (interface for interface in INTERFACES if interface in ours):
                seconds = least(ours[interface], BUDGET)
                ratio = (numpy + (script_seconds(name, p, dense) if interface == "CLI" else 0)) / seconds
                ratios[f"`{name}`, {interface}"][p].append(ratio)
                if arguments.all or ratio < 1:
                    kind = "dense" if dense else "diagonal"
                    print(
                        f"{name:9} p={p:<5} {kind:9} {points:4} points {interface:7} {seconds:8.4f} s {ratio:9.2f}x",
                        flush=True,
                    )
    rows = [[name, *(span(at[p]) for p in arguments.p)] for name, at in ratios.items()]
    print_table(["Command and interface", *(f"p = {p:,}" for p in arguments.p)], rows)


if __name__ == "__main__":
    with scratch_folder():
        main()
