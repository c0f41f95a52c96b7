import csv
import io
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("RISKCURVE_BUILD", ROOT / "build"))
PROGRAM = BUILD / "riskcurve"


def call(*arguments, status=0, **options):
    done = subprocess.run([str(a) for a in arguments], capture_output=True, text=True, timeout=800, **options)
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-2000:]
    return done


def riskcurve(*arguments, **options):
    return call(PROGRAM, *arguments, **options)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def need(*programs):
    """Skips where a program is absent, except in CI, which installs them all."""
    for program in programs:
        if not shutil.which(program):
            (pytest.fail if os.environ.get("RISKCURVE_TEST_ALL") else pytest.skip)(f"{program} is not installed")


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def starter():
    riskcurve("init")
    return Path("study.toml")
