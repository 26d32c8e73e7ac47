"""`serve --from` several hosts."""

import json
import socket

from exporter import Metrics, judge, once, serving
from harness import document, execute, gpuscope, query
from stage import eventually


def test_a_silent_host_delays_no_other_and_a_dead_driver_is_explained():
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        serving(sim="h100") as well,
        serving(sim="h100", faults=["no-driver"], driver_up=0) as sick,
    ):
        names = [f"127.0.0.1:{port}" for port in (silent.getsockname()[1], well.port, sick.port)]
        with serving("--timeout=1h", *(f"--from=http://{name}" for name in names), driver_up=None) as server:
            server.wait_for("gpuscope_gpu_healthy", [1], instance=names[1])
            well.set_faults("ecc")
            server.wait_for("gpuscope_gpu_healthy", [0], instance=names[1])
            page = server.wait_for("gpuscope_finding", [1], instance=names[2], id="no-driver")
            assert page.values("gpuscope_driver_up") == [0, 1, 0]
            assert [line.partition(": ")[0] for line in server.get("/healthz")[1].splitlines()] == names
            assert [host["name"] for host in json.loads(server.get("/page.json")[1])["hosts"]] == names
            findings = document("doctor", "--from", "-", input=server.get("/snapshot")[1], status=1)["findings"]
            assert {finding["id"] for finding in findings} == {"ecc", "no-driver"}


def test_a_host_that_goes_leaves_no_old_reading():
    with serving(sim="h100") as host, serving(f"--from=http://127.0.0.1:{host.port}") as server:
        host.process.terminate()
        assert "gpuscope_power_draw_watts" not in server.wait_for("gpuscope_driver_up", [0]).names()
        eventually(lambda: server.get("/healthz")[0] == 503)


def test_idle_time_comes_from_the_host_which_has_watched_for_longer():
    with serving(sim="h100x8-busy") as host:
        eventually(lambda: max(host.metrics().values("gpuscope_idle_seconds")) >= 2)
        address = f"--from=http://127.0.0.1:{host.port}"
        told = [gpu["idle_time"] for gpu in query("idle_time", address)]
        assert 0 in told and None in told, "one at work, and one that nobody holds"
        assert max(once(address).values("gpuscope_idle_seconds")) >= 2


def test_idle_counts_on_where_the_host_has_not_sampled_again():
    with serving(sim="h100x8-busy", interval="1h") as host:
        assert document("idle", f"--from=http://127.0.0.1:{host.port}", "--for=1s")["idle"]


def test_recordings_of_one_host_get_series_of_their_own():
    text = gpuscope("serve", "--once", "--from", "gb10", "--from", "gb10", "--from", "desktop").stdout
    execute(judge("promtool"), "check", "metrics", input=text)
    assert [row["instance"] for row in Metrics(text).labels("gpuscope_driver_up")] == ["gb10", "gb10 (2)", "desktop"]
