"""The report as Chromium lays it out."""

import html
import json
import re
from pathlib import Path

import pytest
from conftest import ROOT, call, need, riskcurve

TITLE = "<script>document.title = 1</script> `x` & θ_%"

# The report runs no script, so a page around it does the measuring.
PROBE = """<iframe src="out/report.html" style="border: 0; height: 800px; width: WIDTHpx"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = (name) => [...page.querySelectorAll(name)];
  document.querySelector("pre").textContent = JSON.stringify({
    titles: [page.title, page.querySelector("h1").textContent],
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    figures: all("svg").map((svg) => svg.getBoundingClientRect().width),
    foreign: all("script, link, img, iframe").length + frames[0].performance.getEntriesByType("resource").length,
    text: page.body.innerText,
  });
};
</script>"""


@pytest.mark.parametrize("width", [375, 1280])
def test_report(width):
    need("chromium", "gnuplot")
    riskcurve("run", ROOT / "configs/dominance-normal.toml", "--out", "out", "--set", f"title='{TITLE}'")
    Path("probe.html").write_text(PROBE.replace("WIDTH", str(width)))
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--allow-file-access-from-files",
        "--user-data-dir=profile",
    ]
    dom = call("chromium", *flags, "--dump-dom", Path("probe.html").resolve().as_uri()).stdout
    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom)[1]))
    assert seen["titles"] == [TITLE, TITLE]
    assert seen["overflow"] == 0 and seen["foreign"] == 0
    assert len(seen["figures"]) == 4 and min(seen["figures"]) > 300
    assert "optimal dominates mle" in seen["text"] and "[estimator.rising]" in seen["text"]
