"""What only a server can know, and what does and does not make it forget."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from exporter import HEALTHY, children, serving
from harness import gpuscope
from stage import eventually

ALL_BUT_GPU_2 = [1, 1, 0, 1, 1, 1, 1, 1]


def sysroot(server):
    return Path(server.variable("GPUSCOPE_SYSROOT"))


def hear_xid(server, also=""):
    server.wait_for("gpuscope_xid_events_total", [0] * 8)
    server.set_faults(f"xid=119:2 {also}")
    server.wait_for("gpuscope_finding", [1], id="xid", gpu="2", severity="error")
    server.set_faults(also)


def reload(server):
    """Sends SIGHUP, and gives the first scrape that the new sampling process has fed."""
    before = children(server.pid)
    os.kill(server.pid, signal.SIGHUP)
    eventually(lambda: set(children(server.pid)) - set(before))
    return server.wait_for("gpuscope_driver_up", [1])


@pytest.mark.parametrize("signals", [[], [signal.SIGUSR1]], ids=["SIGHUP", "SIGUSR1 first"])
def test_an_xid_that_only_nvml_reported_outlasts_sighup(signals):
    with serving(sim="h100x8") as server:
        hear_xid(server)
        for number in signals:
            os.kill(server.pid, number)
            assert server.wait_for("gpuscope_driver_up", [0]).values(HEALTHY) == []
        page = reload(server)
        assert page.values(HEALTHY) == page.values("gpuscope_gpu_free") == ALL_BUT_GPU_2
        assert "Xid 119" in gpuscope("doctor", f"--from=http://127.0.0.1:{server.port}", status=1).stdout


def test_an_xid_outlasts_its_line_in_the_log():
    with serving(sim="h100x8", faults=["xid=119:2", "fail=nvmlDeviceRegisterEvents"]) as server:
        (sysroot(server) / "dev/kmsg").write_text("")
        assert reload(server).values(HEALTHY) == ALL_BUT_GPU_2


def test_a_recovery_action_that_was_raised_and_has_gone_clears_an_xid():
    with serving(sim="h100x8") as server:
        hear_xid(server, also="reset-needed:2")
        server.wait_for("gpuscope_finding", [1], id="reset-needed")
        server.set_faults("")
        server.wait_for(HEALTHY, [1] * 8)


def test_a_reload_of_the_driver_while_it_is_released_clears_an_xid():
    with serving(sim="h100x8") as server:
        module = sysroot(server) / "sys/module/nvidia"
        module.mkdir(parents=True, exist_ok=True)
        hear_xid(server)
        os.kill(server.pid, signal.SIGUSR1)
        server.wait_for("gpuscope_driver_up", [0])
        module.rename(module.with_name("unloaded"))
        module.mkdir()
        assert reload(server).values(HEALTHY) == [1] * 8


@pytest.mark.parametrize("selection", [[], ["--gpu=2"]])
def test_the_operators_word_clears_an_xid(selection):
    with serving(*selection, sim="h100x8", faults=["xid=13:7"]) as server:
        server.set_faults("xid=119:2")
        server.wait_for(HEALTHY, [0], gpu="2")
        gpuscope("clear-xids", "-i", "2", env=server.stage())
        server.wait_for(HEALTHY, [1], gpu="2")


def test_a_gpu_that_has_left_the_bus_outlasts_sighup():
    with serving(sim="desktop") as server:
        bus = server.metrics().labels("gpuscope_gpu_info")[2]["pci_bus_id"][4:].lower()
        (sysroot(server) / "sys/bus/pci/devices" / bus).unlink()
        shutil.rmtree(sysroot(server) / "proc/driver/nvidia/gpus" / bus)
        server.set_faults("gpu-missing:2")
        for _ in range(2):
            page = reload(server)
            assert (page.values(HEALTHY), page.values("gpuscope_finding", id="gpu-lost")) == ([1, 1, 0], [1])


def test_the_most_nvlinks_that_were_up_outlast_sighup():
    with serving(sim="h100x8") as server:
        server.set_faults("nvlink-down:2")
        page = reload(server)
        assert [page.values(f"gpuscope_nvlinks_{name}", gpu="2") for name in ("active", "active_max")] == [[17], [18]]
