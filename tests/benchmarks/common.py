"""What the benchmarks share. They use the build in `build`, or in RISKCURVE_BUILD."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RISKCURVE_BUILD", ROOT / "build"))
sys.path.insert(0, str(BUILD / "python"))

import riskcurve  # noqa: E402, F401


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)
