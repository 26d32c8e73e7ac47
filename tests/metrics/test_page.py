"""The page at /, in headless Chromium. Its screenshots are left in pytest's temporary folder."""

import contextlib
import json
import os
import re
import signal

import pytest

from browser import chromium
from exporter import serving
from harness import save, shipped
from servers import free_port
from stage import eventually

BUSY = "h100x8-busy"
MACHINES = [BUSY, "a100-mig"]
SECRETS = ["ada", "4211", "serving", "chat-", "vllm", "python", "3f2a1c9e77b0"]


def test_the_page_is_one_file_and_its_data_names_no_user_or_program_unless_asked():
    with serving(sim=BUSY) as server:
        assert not re.search(r"(src|href)=\"(https?:)?//|@import|url\(", server.get("/")[1])
        data = server.get("/page.json")[1]
        assert [secret for secret in SECRETS if f'"{secret}' not in data] == ["ada", "python"]
    with serving("--no-redact", sim=BUSY) as server:
        data = server.get("/page.json")[1]
        assert [secret for secret in SECRETS if f'"{secret}' in data] == SECRETS
        assert "train.py" not in data


def test_the_page_says_when_its_machine_is_not_real_and_live():
    for arguments, sim, word in ([], "h100", "simulated"), (["--from", "h100"], None, "a recording"):
        with serving(*arguments, sim=sim) as server:
            assert json.loads(server.get("/page.json")[1])["hosts"][0]["provenance"] == word


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as running:
        yield running


def visit(browser, server):
    browser.emulate(1240, "light")
    browser.call("url", url=f"http://127.0.0.1:{server.port}/")
    eventually(lambda: browser.texts(".host"))


def assert_fits_in_every_look(browser, folder):
    backgrounds = set()
    for width in 1240, 360:
        for scheme in "light", "dark":
            browser.emulate(width, scheme)
            assert browser.evaluate("document.documentElement.scrollWidth") == width
            backgrounds.add(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
            browser.screenshot(folder / f"{width}-{scheme}.png")
    assert len(backgrounds) == 2


@pytest.mark.slow
def test_it_shows_free_gpus_first_and_follows_the_machine(browser, tmp_path):
    with serving("--no-redact", sim=BUSY, interval="500ms") as server:
        visit(browser, server)
        assert browser.texts("h1") == [f"1 of 8 GPUs free on {BUSY}"]
        assert (browser.texts(".gpu b")[0], browser.texts(".gpu .pill")[0]) == ("GPU 7", "Free")
        assert "ada · job 4211" in browser.texts(".holders")[1]
        assert "serving/chat-7d9f8b6c5-x2k4q" in browser.texts("main")[0]
        eventually(lambda: browser.evaluate("document.querySelector('.load-line').getTotalLength()") >= 2)

        server.set_faults("reset-needed:7")
        eventually(lambda: browser.texts(".gpu .pill")[0] == "Failed")
        assert browser.texts("#problems .finding.error b") == ["reset-needed"]
        assert browser.texts(".total")[0].split() == ["1", "Failed"]
        assert browser.texts(".heads span")[:4] == ["GPU", "Status", "Used by", "Utilization"]
        assert_fits_in_every_look(browser, tmp_path)
        fetched = browser.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
        assert set(fetched) == {f"http://127.0.0.1:{server.port}/page.json"}

        os.kill(server.pid, signal.SIGUSR1)
        eventually(lambda: "released until SIGHUP" in browser.texts("#problems")[0])
    eventually(lambda: browser.texts("#offline:not([hidden])"))


@pytest.mark.slow
def test_names_stay_text(browser, tmp_path):
    markup = "<img src=x onerror='document.title=1'></div><script>" + "w" * 200
    machine = shipped(BUSY) | {"host": markup}
    machine["gpus"][0] |= {"name": markup, "owners": [{"user": markup, "job": markup, "pod": markup}]}
    machine["waiting"] = [{"uuids": [], "user": markup, "program": markup, "count": 4, "since": machine["taken_at"]}]
    with serving("--no-redact", "--from", save(machine, tmp_path / "odd.json")) as server:
        visit(browser, server)
        assert browser.texts("main")[0].count(markup) == 7
        assert browser.texts("img, main script") == []
        assert "wants 4 GPUs" in browser.texts(".queue li")[0]
        assert_fits_in_every_look(browser, tmp_path)


@pytest.mark.slow
def test_a_dead_host_comes_first_and_mig_instances_are_not_counted_as_gpus(browser, tmp_path):
    with contextlib.ExitStack() as stack:
        ports = [free_port()]
        ports += [stack.enter_context(serving("--no-redact", sim=name, interval="1s")).port for name in MACHINES]
        sources = [f"--from=http://127.0.0.1:{port}" for port in ports]
        server = stack.enter_context(serving("--no-redact", *sources, interval="1s", driver_up=None))
        server.wait_for("gpuscope_driver_up", [0, 1, 1])
        visit(browser, server)
        assert browser.texts("h2") == [f"127.0.0.1:{port}" for port in ports]
        assert browser.texts("summary .pill") == ["No answer", "1 of 8 GPUs free", "3 of 4 MIG instances free"]
        assert browser.texts("h1") == ["1 of 8 GPUs and 3 of 4 MIG instances free on 3 hosts"]
        assert browser.texts("#problems strong") == [f"127.0.0.1:{ports[0]}"]
        assert "ada · job 4211" in browser.texts("main")[0]
        assert_fits_in_every_look(browser, tmp_path)

        browser.evaluate("document.querySelector('summary').click()")
        browser.evaluate("document.querySelector('.host').classList.add('old')")
        eventually(lambda: not browser.texts(".old"))
        assert browser.evaluate("[...document.querySelectorAll('.host')].map(host => host.open)") == [False, True, True]


@pytest.mark.slow
def test_many_problems_fold_with_the_errors_first(browser):
    with serving(sim="h100x8", faults=[f"reset-needed:{index}" for index in range(1, 8)], interval="1s") as server:
        visit(browser, server)
        assert browser.texts("#problems > .finding b") == ["reset-needed"] * 4
        assert browser.texts("#problems summary") == ["3 more problems"]
        assert browser.texts(".gpu .pill") == ["Failed"] * 7 + ["Free"]
