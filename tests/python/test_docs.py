"""Runs the examples of the manual: each page's `sh`, `python` and `r` blocks, in order, in one folder.

A `toml` block whose first line is a comment with a file name is saved as that file. A `console` block is not run.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, call, need

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUNNERS = {"sh": ["bash", "-e"], "python": [sys.executable], "r": ["Rscript"]}


@pytest.mark.parametrize(
    "page", [p for p in PAGES if re.search("```(sh|python|r)\n", p.read_text())], ids=lambda p: p.name
)
def test_examples(page):
    call("cmake", "--install", BUILD, "--prefix", "installed")
    for folder in ("configs", "docs", "results"):
        shutil.copytree(ROOT / folder, folder)
    prefix = Path("installed").resolve()
    environment = {**os.environ, "PATH": f"{prefix}/bin:{os.environ['PATH']}", "CMAKE_PREFIX_PATH": str(prefix)}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL):
        if name := re.match(r"# (\S+\.(toml|csv))\n", code):
            Path(name[1]).write_text(code)
        elif language in RUNNERS:
            need(RUNNERS[language][0])
            Path("example").write_text(code)
            call(*RUNNERS[language], "example", env=environment)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links(page):
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
        assert (page.parent / target).exists(), target
