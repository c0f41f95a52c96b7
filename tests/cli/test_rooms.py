"""Includes point one way, as docs/architecture.md lays the rooms out."""

import re

from conftest import ROOT

CORE = ["numerics", "random", "models", "estimators", "losses", "predictors", "engine"]
ORDER = [*CORE, "study", "store", "analysis", "report", "riskcurve.hpp", "cli", "python"]


def test_a_room_includes_only_those_above_it():
    sources = [path for top in ("core", "simulators") for path in (ROOT / top).rglob("*.[ch]pp")]
    assert len(sources) > 100
    for path in sources:
        own = ORDER.index(path.relative_to(ROOT).parts[1])
        for room in re.findall(r'#include "\w+/([\w.]+)', path.read_text()):
            assert ORDER.index(room) <= own, f"{path} includes {room}"


def test_only_the_engine_includes_its_routes():
    for path in (ROOT / "simulators").rglob("*.[ch]pp"):
        assert "core/engine/routes/" not in path.read_text(), path
