"""A card passes only on evidence, and fails only on evidence against it."""

import json

import pytest

from card_results import described, figure, replayed, result, run, verdicts_of_gpus
from harness import DATA, document, gpuscope
from healthy.machines import MACHINES
from healthy.wiring import uplink


@pytest.mark.parametrize(("used", "verdict"), [(78, "incomplete"), (40, "incomplete"), (1, "pass")])
def test_a_part_of_the_memory_does_not_speak_for_the_card(tmp_path, used, verdict):
    machine = described(tmp_path, "h100", {"memory.used": used << 30})
    assert "GiB" in result(run("--force", "--only=memory", sim=machine, verdict=verdict), "memory")["reason"]


# The numbers of cuda.h: OPERATING_SYSTEM, three of MPS, and one that is newer than this release; then
# ECC_UNCORRECTABLE and LAUNCH_FAILED.
@pytest.mark.parametrize(
    ("status", "verdict"), [*((code, "incomplete") for code in (304, 806, 807, 808, 950)), (214, "fail"), (719, "fail")]
)
def test_only_the_hardwares_errors_fail_a_card(status, verdict):
    run("--only=host-copy", faults=[f"cuda-error={status}"], verdict=verdict)


@pytest.mark.parametrize(
    ("fault", "words"), [("fail=cuMemHostAlloc", "cannot pin"), ("crash=cuInit", "does not start")]
)
def test_a_fault_of_the_host_fails_no_card(fault, words):
    assert words in run("--only=host-copy", faults=[fault], verdict="incomplete")["reason"]


@pytest.mark.parametrize("fault", ["bad-copy:0", "iommu", "iommu=hang"])
def test_bad_peer_copies_over_pcie_are_the_hosts_fault(tmp_path, fault):
    arguments = ("--only=peer-copy", "-i0,1", "--timeout=2s")
    report = run(*arguments, sim=described(tmp_path, "l40s-x7"), faults=[fault], verdict="fail")
    assert verdicts_of_gpus(report) == ["incomplete"] * 2
    text = gpuscope("test", "--replay=-", input=json.dumps(report), status=1).stdout
    assert "IOMMU" in text and "ACS" in text and "replace" not in text and "RMA" not in text


def test_like_pairs_are_compared_on_a_generation_that_no_table_knows(tmp_path):
    report = run("--only=peer-copy", "-i0,1,2", sim=described(tmp_path, "b200x8"), verdict="pass")
    assert figure(report, "peer-copy", "to GPU 1")["measured"] == pytest.approx(770, rel=0.01)
    for gpu in report["gpus"]:
        gpu["before"]["compute_cap"] = "19.3"
        for copy in gpu["tests"][0]["figures"]:
            copy["measured"] = 20 if 1 in (gpu["index"], copy["peer"]) else 770
    assert verdicts_of_gpus(replayed(report)) == ["pass", "slow", "pass"]


def test_pairs_over_pcie_are_compared_only_on_like_paths(tmp_path):
    machine = described(tmp_path, "l40s-x7", {"virtualization_mode": "none"})
    report = run("--only=peer-copy", "-i0,1,2", sim=machine, verdict="pass")
    for gpu in report["gpus"]:
        for copy in gpu["tests"][0]["figures"]:
            copy.update(measured=25, pcie_path="pix")
    slow = figure(report, "peer-copy", "to GPU 1")
    slow["measured"] = 6
    assert verdicts_of_gpus(replayed(report)) == ["slow", "pass", "pass"]
    slow["pcie_path"] = "sys"
    assert replayed(report)["verdict"] == "pass"


def test_fp8_is_named_as_not_tested_where_ptxas_emulates_it(tmp_path):
    report = run("--only=arithmetic", "-i0,1", sim=described(tmp_path, "b200x8"), verdict="pass")
    arithmetic = result(report, "arithmetic")
    assert "E4M3" not in arithmetic["reason"] and arithmetic["not_tested"] == ["FP8", "FP6", "FP4"]
    assert "not tested: FP8" in gpuscope("test", "--replay=-", input=json.dumps(report)).stdout


@pytest.mark.parametrize("name", ["cloud-t4", "qemu-t4"])
def test_a_slot_of_half_the_lanes_is_judged_by_them(tmp_path, name):
    report = run("--only=host-copy", sim=described(tmp_path, name), verdict="pass")
    assert figure(report, "host-copy", "to the GPU")["peak"] == pytest.approx(7.88, rel=0.01)


@pytest.mark.parametrize(("lanes", "most", "verdict"), [(8, 8, "pass"), (4, 4, "pass"), (2, 16, "slow")])
def test_a_narrower_uplink_sets_the_peak_and_is_named(tmp_path, lanes, most, verdict):
    fields = uplink("00000000:02:00.0", 4, lanes, most) | {"virtualization_mode": "none"}
    report = run("--only=host-copy", sim=described(tmp_path, "h100", fields), verdict=verdict)
    assert figure(report, "host-copy", "to the GPU")["peak"] == pytest.approx(1.969 * most, rel=0.01)
    assert "02:00.0" in result(report, "host-copy")["reason"]


def test_an_egpu_passes_and_its_usb4_link_is_named(tmp_path):
    report = run("--only=host-copy", sim=described(tmp_path, "egpu"), verdict="pass")
    assert MACHINES["egpu"]["gpus"][0]["pcie.upstream.bus_id"] in result(report, "host-copy")["reason"]


def test_a_shortfall_that_only_the_host_explains_is_not_slow(tmp_path):
    machine = described(tmp_path, "h100", {"cpu_affinity": "1000-1003"})
    report = run("--only=host-copy", sim=machine, verdict="pass")
    figure(report, "host-copy", "to the GPU")["measured"] /= 2
    report = replayed(report)
    assert (report["verdict"], "far NUMA node" in report["reason"]) == ("incomplete", True)


def test_a_warning_shows_beside_a_pass():
    text = gpuscope("test", "--only=host-copy", "-i0,1", sim="h100x8", faults=["xid=63:1"]).stdout
    assert "GPU 1: health warning (xid)" in text


def test_a_real_card_that_its_machine_caps_at_200_w_is_slow_and_is_not_sent_back():
    fleet = document("test", "--replay", DATA / "h200-at-200w/test-report.json", "--hosts=vm", status=1)
    [host] = fleet["hosts"]
    assert (host["verdict"], host["send_back"]) == ("slow", [])
    assert "200 W" in host["reason"]
