"""NumPy's time over riskcurve's, for every kind, method and interface. docs/performance.md gives the method."""

import argparse
import itertools
import warnings
from collections import defaultdict

import numpy as np
from common import (
    INTERFACES,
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

METHODS = ["plain", "auto", "exact"]

MOST_CREDIT = 100  # for accuracy, as a multiple of the draws


def sized(case, p, dense, points, method):
    """The draws and points of a case. A heavy one has fewer than it asks for."""
    work = case.work(p, dense)
    draws = int(np.clip(1e7 / (work * (points + 5)), 64 if case.name == "npmle" else 512, 1e6))
    if method != "plain":
        draws = max(4096, 1 << (draws - 1).bit_length())
    return draws, int(np.clip(2e8 / (work * draws), min(points, 10 if method == "plain" else 2), points))


def variance_of_draw(table):
    """What the se is worth, as the variance of one plain draw."""
    return np.median(np.maximum(table.se, 1e-12 * table.value.abs()) ** 2 * np.maximum(table.replications, 1))


def numpy_saving(rows):
    """The seconds to write what the program does: a table, its batch means, and three sums for each to resume from."""
    some = np.random.default_rng(1).random((min(rows, 20_000), 64))
    return (
        seconds_of(lambda: (np.savetxt("numpy.csv", some[:, :4]), np.save("numpy.npy", np.tile(some, 4))))
        * rows
        / len(some)
    )


def measure(case, p, dense, most_points, methods, interfaces):
    """Yields a method, an interface, riskcurve's seconds and NumPy's."""
    plain_draws = sized(case, p, dense, most_points, "plain")[0]
    for method in METHODS:
        if method != "plain" and method not in methods:
            continue
        draws, points = sized(case, p, dense, most_points, method)
        study = write_study(case.study(p, dense, points, method=method, replications=draws))
        tables = []
        try:
            python = least(lambda s=study, t=tables: seconds_of(lambda: t.append(riskcurve.run(s))))
        except riskcurve.InputError:
            if method != "exact":
                raise
            continue
        rows, variance = len(tables[0]), variance_of_draw(tables[0])
        del tables
        timers = {"C++": lambda s=study: library("run", s), "CLI": lambda s=study: least(lambda: run_afresh(s))}
        ours = {name: timers[name]() if name in timers else python for name in interfaces if method in methods}
        if method == "plain":
            plain_variance, (set_up, shared, each) = variance, case.numpy_seconds(p, dense, draws)
        credit = plain_variance / max(variance, plain_variance / MOST_CREDIT) if plain_variance > 0 else 1
        numpy = set_up + (shared + each * points) * credit * draws / plain_draws
        for name, seconds in ours.items():
            yield method, name, seconds, numpy + (interpreter_start() + numpy_saving(rows) if name == "CLI" else 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES))
    parser.add_argument("--p", type=int, nargs="+", default=[3, 30, 300, 3000])
    parser.add_argument("--method", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--interface", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--all", action="store_true", help="print every case")
    arguments = parser.parse_args()
    by_kind, by_route = (defaultdict(lambda: defaultdict(list)) for _ in range(2))
    for p, name, dense, points in itertools.product(arguments.p, arguments.names, (False, True), (1, 1000)):
        if not CASES[name].allows(p, dense):
            continue
        for method, interface, ours, numpy in measure(
            CASES[name], p, dense, points, arguments.method, arguments.interface
        ):
            by_route[f"`{method}`, {interface}"][p].append(numpy / ours)
            if method == "plain":
                by_kind[f"`{name}`"][p].append(numpy / ours)
            if arguments.all or numpy < ours:
                draws, used = sized(CASES[name], p, dense, points, method)
                print(
                    f"{name:20} p={p:<5} {'dense' if dense else 'diagonal':9} {used:4} points {draws:8} draws",
                    f"{method:6} {interface:7} {ours:7.3f} s {numpy / ours:9.2f}x",
                    flush=True,
                )
    for heading, ratios in (("Kind, by `plain`", by_kind), ("Method and interface", by_route)):
        rows = [[name, *(span(at[p]) if at[p] else "" for p in arguments.p)] for name, at in ratios.items()]
        print()
        print_table([heading, *(f"p = {p:,}" for p in arguments.p)], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with scratch_folder():
        main()
