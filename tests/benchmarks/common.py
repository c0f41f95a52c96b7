"""What the benchmarks share. They use the build in `build`, or in RISKCURVE_BUILD."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RISKCURVE_BUILD", ROOT / "build"))
INTERFACES = ["C++", "Python", "CLI"]
sys.path.insert(0, str(BUILD / "python"))

import riskcurve  # noqa: E402, F401


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)


def span(ratios):
    """The least and the largest, to two digits."""
    low, high = (f"{float(f'{ratio:.2g}'):g}" for ratio in (min(ratios), max(ratios)))
    return low if low == high else f"{low}–{high}"


def seconds_of(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def least(measure, budget=0.2, most=5):
    """The least of several times, which are repeated until they add up to the budget."""
    times = [measure()]
    while sum(times) < budget and len(times) < most:
        times.append(measure())
    return min(times)


def inline_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {inline_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


def write_study(study, name="study.toml"):
    Path(name).write_text("".join(f"{key} = {inline_toml(table)}\n" for key, table in study.items()))
    return name


def command(*arguments):
    """Runs the program, and gives the seconds of its whole process."""
    words = [BUILD / "riskcurve", *map(str, arguments)]
    return seconds_of(lambda: subprocess.run(words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))


def run_afresh(study, *options):
    shutil.rmtree("out", ignore_errors=True)
    return command("run", study, "--out", "out", "--table-only", *options)


def library_cost(*arguments):
    """The seconds and the peak memory of a command through the C++ API."""
    return np.array(subprocess.check_output([BUILD / "tests/time_library", *arguments]).split(), dtype=float)


def library(*arguments):
    return library_cost(*arguments)[0]


@functools.cache
def interpreter_start():
    """What a NumPy script pays before its first line, as the program's process does."""
    return least(lambda: seconds_of(lambda: subprocess.run([sys.executable, "-c", "import numpy"], check=True)))


@contextlib.contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield
