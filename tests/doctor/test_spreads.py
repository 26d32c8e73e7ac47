"""doctor plots a fleet's readings, in the terminal and in HTML."""

import re

import pytest

from browser import chromium
from fleets import node_snapshot, write_all
from harness import column, gpuscope


def test_an_outlier_is_marked_in_both_plots_and_names_stay_text(tmp_path):
    odd = node_snapshot("<b>odd", changes={"temperature.gpu": 78}, gpus=[5])
    folder = write_all(tmp_path / "fleet", [node_snapshot("node1"), node_snapshot("node2"), odd])
    text = gpuscope("doctor", "--from", folder, "--html", tmp_path / "fleet.html").stdout
    assert re.search(r"temperature when idle .* to 78 °C .*\|·*● +<b>odd GPU 5\n", text)
    page = (tmp_path / "fleet.html").read_text()
    assert (page.count("<circle"), "<b>odd" in page, odd["gpus"][5]["serial"] in page) == (1, False, True)


@pytest.mark.slow
def test_chromium_shows_a_finding_with_its_serial_and_log_line(tmp_path):
    page = tmp_path / "node.html"
    gpuscope("doctor", "--html", page, sim="h100x8", faults=["xid:3"], status=1)
    with chromium(tmp_path) as browser:
        browser.call("url", url=page.as_uri())
        [row] = browser.texts("#findings tr:has(td.bad)")
    assert column("serial", "-i3", sim="h100x8")[0] in row
    assert "NVRM: Xid" in row
