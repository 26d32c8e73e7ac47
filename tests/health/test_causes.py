"""The kernel's log and the driver's statuses name the cause, and the fix fits it."""

import json

import pytest

from harness import TOOL, column, document, execute, gpuscope, query, save
from health.machines import HERE, edited, with_log, write_log


def rows(report):
    return [(finding["id"], finding["severity"], finding["gpu"]) for finding in report["findings"]]


def test_a_fatal_nvlink_error_has_the_action_of_its_xid_154():
    report = with_log(HERE / "logs/nvlink5-149.kmsg", "doctor", sim="h100x8", status=1)
    assert rows(report) == [("xid", "error", 0)] * 2
    assert all("sudo reboot" in finding["fix"] and "Xid 45" not in finding["message"] for finding in report["findings"])


def test_only_a_fatal_sxid_is_an_error():
    report = with_log(HERE / "logs/switch-sxid.kmsg", "doctor", sim="h100x8", status=1)
    assert rows(report) == [("sxid", "error", None), ("sxid", "note", None)]
    assert "20034" in report["findings"][0]["message"]


def test_doctor_and_the_field_agree_on_xids():
    log = HERE / "logs/gsp-119.kmsg"
    expected = ["failed", "failed", "warning"] + ["ok"] * 5
    for command in (["doctor"], ["query", "health"]):
        assert [gpu["health"] for gpu in with_log(log, *command, sim="h100x8")["gpus"]] == expected


# The immediate actions of NVIDIA's Xid catalogue.
@pytest.mark.parametrize(
    ("line", "health"),
    [
        ("145, pid=7, name=a Fatal, RLW_SRC_TRACK Nonfatal XC1 i0 Link 12 (0x040988e2)", "warning"),
        ("150, MSE Fatal XC0 i0 Link 01 (0x0)", "failed"),
        ("154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)", "ok"),
        ("155, NVLink", "failed"),
        ("156, Resource retirement", "failed"),
        ("45, pid=7, name=job, Ch 00000007", "ok"),
        ("121, C2C corrected error", "ok"),
        ("999, from a later driver", "warning"),
    ],
)
def test_an_xid_is_as_grave_as_its_line_says(line, health, tmp_path):
    log = write_log(tmp_path / "kmsg", f"NVRM: Xid (PCI:0000:1b:00): {line}")
    assert with_log(log, "query", "health", sim="h100x8")["gpus"][0]["health"] == health


def test_a_process_cannot_forge_an_xid_with_its_name(tmp_path):
    forged = "NVRM: Xid (PCI:0000:1b:00): 79, x"
    log = write_log(tmp_path / "kmsg", f"python\\x0a{forged}", f"NVRM: Xid (PCI:0000:1b:00): 13, name=\\x0a{forged}")
    assert with_log(log, "query", "health", sim="h100x8")["gpus"][0]["health"] == "ok"


@pytest.mark.parametrize(
    ("log", "machine", "fault", "fix"),
    [
        ("needs-open-module", "h100", "gpu-missing", "install the open kernel module"),
        ("legacy-card", "desktop", "no-driver", "580 branch"),
        ("secure-boot", "h100", "no-driver", "mokutil --import"),
    ],
)
def test_the_log_says_why_the_driver_did_not_start(log, machine, fault, fix, tmp_path):
    options = {"sim": machine, "faults": [fault]}
    (finding,) = with_log(HERE / f"logs/{log}.kmsg", "doctor", status=1, **options)["findings"]
    assert fix in finding["fix"]
    snapshot = save(with_log(HERE / f"logs/{log}.kmsg", "snapshot", **options), tmp_path / "report.json")
    assert document("doctor", "--from", snapshot, status=1)["findings"] == [finding]
    assert document("doctor", sim=snapshot, status=1)["findings"][0]["fix"] == finding["fix"]


def test_another_rejected_module_is_no_finding():
    assert with_log(HERE / "logs/secure-boot.kmsg", "doctor", sim="h100", status=0)["findings"] == []


def test_missing_power_is_a_matter_of_cables():
    (finding,) = document("doctor", sim="h100x8", faults=["power-cables:3"], status=1)["findings"]
    assert (finding["id"], finding["gpu"]) == ("power-cables", 3)
    assert "cables" in finding["fix"]


def test_an_imex_domain_is_not_recovered_by_a_reset():
    snapshot = json.dumps(edited({"gpu_recovery_action": "recover_imex_domain"}))
    (finding,) = document("doctor", "--from=-", input=snapshot, status=1)["findings"]
    assert "nvidia-imex" in finding["fix"]
    assert "--gpu-reset" not in finding["fix"]


@pytest.mark.unsanitized
def test_empty_libraries_left_in_an_image(tmp_path):
    for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
        (tmp_path / name).touch()
    command = ("env", f"LD_LIBRARY_PATH={tmp_path}", TOOL, "doctor", "--json")
    (finding,) = json.loads(execute(*command, sim="h100", faults=["container"], status=1).stdout)["findings"]
    assert finding["id"] == "empty-library"
    assert str(tmp_path) in finding["message"]


def test_a_container_that_lost_its_gpus_gets_a_lasting_cure():
    machine = json.loads(gpuscope("snapshot", sim="h100", faults=["fail=nvmlInit_v2", "container"], status=3).stdout)
    machine["installation"]["control"] |= {"access": "blocked", "keeper": "/"}
    (finding,) = document("doctor", "--from=-", input=json.dumps(machine), status=1)["findings"]
    assert "daemon-reload" in finding["fix"]
    assert "CDI" in finding["fix"]


def test_an_absent_uvm_node_is_harmless_where_it_is_made_on_demand():
    script = 'rm "$GPUSCOPE_SYSROOT/dev/nvidia-uvm"; "$0" query health --csv --no-header'
    assert execute("sh", "-c", script, TOOL, sim="h100").stdout == "ok\n"
    assert column("health.findings", sim="h100", faults=["uvm-missing"]) == ["uvm-missing"]


def test_the_fabrics_health_is_read_from_the_records_second_version(tmp_path):
    changes = {"driver_version": "570.86.15", "fabric.health.bandwidth": "degraded", "fabric.health.summary": "healthy"}
    gpu = query(
        "fabric.health.bandwidth,fabric.health.summary,health", sim=save(edited(changes, range(8)), tmp_path / "m.json")
    )[0]
    assert (gpu["fabric.health.bandwidth"], gpu["fabric.health.summary"], gpu["health"]) == (
        "degraded",
        None,
        "warning",
    )


def test_another_call_stands_in_for_one_that_is_deprecated_or_needs_libcuda():
    faults = ["no-libcuda", "deprecated=nvmlDeviceGetTemperature"]
    (gpu,) = query("cuda_version,temperature.gpu", "-i0", sim="h100x8", faults=faults)
    assert (gpu["cuda_version"], gpu["temperature.gpu"]) == ("13.0", 30)


def test_a_slow_start_is_no_hang():
    script = '"$0" query health --csv --no-header >&2 & "$0" doctor --json; status=$?; wait $! && exit $status'
    result = execute("sh", "-c", script, TOOL, sim="h100", faults=["slow-start=13"])
    assert result.stderr.endswith("ok\n")
    report = json.loads(result.stdout)
    assert rows(report) == [("slow-start", "note", None)]
    assert "nvidia-persistenced" in report["findings"][0]["fix"]


@pytest.mark.parametrize("path", ["/dev/nvidiactl; echo oops", "/dev/a' $(echo oops) '", '/dev/`echo oops`"!x'])
def test_a_path_from_a_file_is_one_word_of_a_command(path):
    machine = json.loads(gpuscope("snapshot", sim="h100", faults=["fail=nvmlInit_v2"], status=3).stdout)
    machine["installation"]["control"] = {"path": path, "access": "denied", "keeper": "root"}
    (finding,) = document("doctor", "--from=-", input=json.dumps(machine), status=1)["findings"]
    word = finding["fix"].partition("'sudo chmod 666 ")[2].removesuffix("'")
    assert execute("bash", "-c", f"printf '[%s]' {word}").stdout == f"[{path}]"
