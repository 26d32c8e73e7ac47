"""Health in the metrics, /healthz, /snapshot and the node's labels."""

import fcntl
import json
import subprocess
from pathlib import Path

import pytest

from exporter import HEALTHY, Metrics, Server, once, serving
from harness import TOOL, document, gpuscope, sim_prefix
from stage import eventually

XIDS = "gpuscope_xid_code_events_total"


def findings_in(metrics):
    return {(row["id"], row["severity"], row.get("gpu")) for row in metrics.labels("gpuscope_finding")}


def doctors_findings(*arguments, **options):
    findings = document("doctor", *arguments, status=None, **options)["findings"]
    return {
        (found["id"], found["severity"], None if found["gpu"] is None else str(found["gpu"]))
        for found in findings
        if found["severity"] != "note"
    }


@pytest.mark.parametrize(
    "fault",
    ["reset-needed:2", "gpu-missing:2", "nvlink-down:2", "fabric-manager", "uvm-missing", "no-driver", "crash"],
)
def test_the_metrics_healthz_and_the_snapshot_have_doctors_findings(fault):
    expected = doctors_findings(sim="h100x8", faults=[fault])
    with serving(sim="h100x8", faults=[fault], driver_up=None, interval="1s") as server:
        page = eventually(lambda: findings_in(found := server.metrics()) and found)
        # doctor tells a fault of the fabric once for the machine, since CUDA does not start.
        assert {found[:2] for found in findings_in(page)} == {found[:2] for found in expected}
        # The GPUs that NVML does count are judged for themselves.
        assert (1 in page.values(HEALTHY, gpu="2")) == (fault == "gpu-missing:2")
        text = server.get("/healthz")[1]
        assert all(f"{severity} {name}: " in text for name, severity, _ in expected)
        assert doctors_findings("--from", "-", input=server.get("/snapshot")[1]) == findings_in(page)


def test_unknown_health_has_no_sample_and_a_warning_is_healthy():
    page = once(sim="h100x8", faults=["ecc:0", "fail=nvmlDeviceGetTotalEccErrors:1", "xid=63:2"])
    assert [page.values(HEALTHY, gpu=gpu) for gpu in "0123"] == [[0], [], [1], [1]]
    assert [row["value"] for row in page.labels("gpuscope_health_info")[:4]] == ["failed", "unknown", "warning", "ok"]
    assert page.values("gpuscope_gpu_free")[:2] == [0, 0]
    assert page.labels("gpuscope_finding")[0].items() > page.labels(HEALTHY)[0].items()


def test_ignore_takes_a_finding_out_of_health():
    page = once("--ignore", "reset-needed", sim="h100", faults=["reset-needed"])
    assert (page.values(HEALTHY), page.values("gpuscope_gpu_free"), findings_in(page)) == ([1], [1], set())
    with serving("--ignore", "xid", sim="h100") as server:
        server.wait_for("gpuscope_xid_events_total", [0])
        server.set_faults("xid=79")
        assert server.wait_for(XIDS, [1]).values(HEALTHY) == [1]


def test_a_fault_of_the_machine_fails_the_one_gpu_that_is_served():
    page = once("--gpu", "1", sim="h100x8", faults=["uvm-missing", "ecc:2"])
    assert (page.values(HEALTHY), findings_in(page)) == ([0], {("uvm-missing", "error", None)})


@pytest.mark.parametrize(("fault", "finding"), [("crash", "driver-crashed"), ("hang", "driver-hung")])
def test_a_driver_that_crashes_or_hangs_leaves_no_healthy_file(fault, finding, tmp_path):
    path = tmp_path / "gpu.prom"
    gpuscope("serve", "--once", "-o", path, sim="h100")
    gpuscope("serve", "--once", "-o", path, "--timeout=500ms", sim="h100", faults=[fault], status=3)
    page = Metrics(path.read_text())
    assert (page.values("gpuscope_driver_up"), page.values(HEALTHY)) == ([0], [])
    assert findings_in(page) == {(finding, "error", None)}


def test_an_xid_that_both_nvml_and_the_log_report_counts_once():
    with serving(sim="h100", faults=["xid=79"]) as server:
        assert "GPU 0: Xid 79" in next(line for line in server.process.stderr if "Xid" in line)
        assert server.metrics().values(XIDS) == [1]
        assert "once" in server.get("/healthz")[1]


def test_the_kernel_log_is_followed_for_xids_and_sxids():
    with serving(sim="h100x8", faults=["xid=13:7"]) as server:
        bus = server.metrics().labels("gpuscope_gpu_info")[4]["pci_bus_id"][4:-2].lower()
        log = Path(server.variable("GPUSCOPE_SYSROOT")) / "dev/kmsg"

        def write(number, line):
            with log.open("a") as end:
                end.write(f"4,{number},999999000000,-;{line}\n")

        for times in 1, 2:
            write(1000 + times, f"NVRM: Xid (PCI:{bus}): 119, pid=1, name=python, Timeout after 6s of waiting for RPC")
            assert server.wait_for(XIDS, [times], xid="119").values(HEALTHY) == [1, 1, 1, 1, 0, 1, 1, 1]
        write(1003, "nvidia-nvswitch2: SXid (PCI:0000:07:00.0): 20034, Fatal, Link 30 LTSSM Fault Up")
        page = server.wait_for("gpuscope_sxid_events_total", [1], sxid="20034", pci_bus_id="00000000:07:00.0")
        assert page.values(HEALTHY) == [0] * 8


def test_the_node_label_follows_health(tmp_path):
    path = tmp_path / "labels"

    def label():
        return path.exists() and dict(line.split("=") for line in path.read_text().splitlines())

    with serving("--node-labels", path, sim="h100x8") as server:
        assert eventually(label).keys() > {"# +expiry-time"}
        for faults, health, failed in [("", "ok", "0"), ("ecc:3 ecc:4", "failed", "2"), ("xid=63:1", "warning", "0")]:
            server.set_faults(faults)
            wanted = {"nvidia.com/gpuscope.health": health, "nvidia.com/gpuscope.failed-gpus": failed}
            eventually(lambda wanted=wanted: label().items() > wanted.items())
    arguments = ["--listen=127.0.0.1:0", "--node-labels", tmp_path / "no/such"]
    assert "no/such" in gpuscope("serve", *arguments, sim="h100", status=2).stderr


def test_it_goes_on_when_its_standard_error_is_a_full_pipe():
    command = [*sim_prefix("h100"), TOOL, "serve", "--listen=127.0.0.1:0", "--interval=100ms"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            server = Server(process, simulated=True)
            server.wait_for(HEALTHY, [1])
            room = fcntl.fcntl(process.stderr, fcntl.F_GETPIPE_SZ)
            Path(f"/proc/{server.pid}/fd/2").write_text("\n" * room)
            for faults, healthy in ("ecc", 0), ("", 1):
                server.set_faults(faults)
                server.wait_for(HEALTHY, [healthy])
            assert process.stderr.read(room).strip() == ""
            server.set_faults("ecc")
            assert process.stderr.readline() == "gpuscope: dropped 2 lines of this log\n"
        finally:
            process.terminate()


def test_healthz_keeps_a_cgroups_name_secret_as_the_snapshot_does(tmp_path):
    machine = json.loads(gpuscope("snapshot", sim="h100", faults=["no-permission"], status=None).stdout)
    machine["installation"]["cards"][0]["node"] |= {"access": "blocked", "keeper": "/slurm/uid_7/job_4242"}
    (tmp_path / "denied.json").write_text(json.dumps(machine))
    for arguments, is_shown in ([], False), (["--no-redact"], True):
        with serving("--from", tmp_path / "denied.json", *arguments) as server:
            for path in "/healthz", "/page.json":
                text = server.get(path)[1]
                assert "no-permission" in text and ("job_4242" in text) == is_shown
