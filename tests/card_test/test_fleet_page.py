"""The page that `test --replay --html` writes."""

import html.parser
import random
import re

import pytest

from browser import chromium
from fleets import compute_wrongly, hot, joined, nodes, pcie_4, plant, results
from harness import gpuscope

HOSTILE = '<img src=x onerror="document.title=1">&amp;</svg>'


def page_of_a_sick_fleet(folder):
    reports = nodes(16, noise=0.01, chance=random.Random(0))
    plant(reports[2], pcie_4)
    plant(reports[6], compute_wrongly, [5])
    plant(reports[9], hot, [1])
    reports[9]["host"] = HOSTILE
    for report in reports:
        plant(report, lambda gpu: gpu["before"].update(name=HOSTILE, serial=HOSTILE))
    page = folder / "fleet.html"
    text = gpuscope("test", "--replay=-", "--html", page, input=joined(reports), status=1).stdout
    assert "fail: 1 report failed" in text
    return page


def test_names_stay_text_in_the_page_and_it_refers_to_nothing(tmp_path):
    tags, attributes, texts = set(), set(), []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, pairs: (tags.add(tag), attributes.update(dict(pairs)))
    parser.handle_data = texts.append
    parser.feed(page_of_a_sick_fleet(tmp_path).read_text())
    assert {"svg", "circle", "table"} <= tags and not tags & {"img", "script", "link", "iframe", "a"}
    assert not attributes & {"src", "href", "onerror"} and not re.search(r"url\(|@import", "".join(texts))
    assert HOSTILE in texts and any("Simulated" in text for text in texts)


def test_the_page_has_the_wrong_words_before_the_plots(tmp_path):
    reports = nodes(3)
    word = {"address": 4096, "expected": "0x00000000000000ff", "found": "0x00000000000000fb", "multiprocessor": 7}
    fault = {"place": "memory", "count": 1, "bits": "0x4", "words": [word], "multiprocessors": []}
    plant(reports[1], lambda gpu: results(gpu, "memory").update(verdict="fail", faults=[fault]), [2])
    gpuscope("test", "--replay=-", "--html", tmp_path / "fleet.html", input=joined(reports), status=1)
    before_plots = (tmp_path / "fleet.html").read_text().partition("<svg")[0]
    assert "0x0000001000: wrote 00000000000000ff, read 00000000000000fb" in before_plots


@pytest.mark.slow
def test_chromium_opens_the_page(tmp_path):
    page = page_of_a_sick_fleet(tmp_path)
    with chromium(tmp_path) as browser:
        browser.call("url", url=page.as_uri())
        assert browser.texts("#hosts td:first-child")[:4] == ["node07", HOSTILE, "node03", "node01"]
        marked = browser.texts("figure:has(circle) b")
        assert marked == ["temperature", "PCIe generation", "copy to the GPU", "copy to the host"]
        assert browser.evaluate("[document.title, performance.getEntriesByType('resource')]") == ["GPU test: fail", []]
        for width, scheme in (1240, "light"), (390, "dark"):
            browser.emulate(width, scheme)
            assert browser.evaluate("document.documentElement.scrollWidth") <= width
            browser.screenshot(tmp_path / f"{scheme}.png")
