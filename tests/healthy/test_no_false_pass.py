"""Each real fault is caught on each healthy machine that can have it. A fault of one GPU strikes the last."""

import copy

import pytest

from card_results import verdicts
from harness import document, save
from healthy.machines import MACHINES


def any_gpu(gpu):
    return True


def has_ecc(gpu):
    return gpu.get("ecc.mode.current", False)


def reports(field):
    return lambda gpu: field in gpu


def active_links(gpu):
    return [link for link in gpu["links"] if link["active"]]


def has_nvlink_peer(gpu):
    return any(peer["nvlinks"] for peer in gpu["peers"])


def has_linux_driver(gpu):
    return gpu.get("driver_model.current") != "wddm"


def is_not_shared(gpu):
    """A vGPU takes turns with other guests, so a low speed is no evidence against it."""
    return gpu["virtualization_mode"] != "vgpu"


def needs_over_4_lanes(gpu):
    """A GeForce whose slot is unknown may well be in one of 4 lanes, and a Grace GPU's data does not use PCIe."""
    slot_may_be_narrow = "GeForce" in gpu["name"] and "pcie.link.width.hostmax" not in gpu
    return gpu.get("pcie.link.width.current", 0) > 4 and not slot_may_be_narrow and not gpu.get("c2c.mode")


def cases(faults):
    """The rows of a table whose second column says which GPUs can have the fault, once for each such machine."""
    for fault, applies, *_ in faults:
        assert any(applies(machine["gpus"][-1]) for machine in MACHINES.values()), f"no machine can have {fault}"
    return [
        pytest.param(machine, fault, *expected, id=f"{host}-{getattr(fault, '__name__', fault)}")
        for host, machine in MACHINES.items()
        for fault, applies, *expected in faults
        if applies(machine["gpus"][-1])
    ]


def errors(path, faults=()):
    findings = document("doctor", sim=path, faults=faults, status=1)["findings"]
    return {(finding["id"], finding.get("gpu")) for finding in findings if finding["severity"] == "error"}


GPU_FAULTS = [
    ("gpu-lost", any_gpu, "gpu-lost"),
    ("ecc", has_ecc, "ecc"),
    ("row-remap", reports("remapped_rows.pending"), "row-remap"),
    ("remap-failed", reports("remapped_rows.failure"), "row-remap"),
    ("reset-needed", reports("gpu_recovery_action"), "reset-needed"),
    ("nvlink-down", active_links, "nvlink-down"),
    ("xid=79", has_linux_driver, "xid"),
]


@pytest.mark.parametrize(("machine", "fault", "finding"), cases(GPU_FAULTS))
def test_doctor_names_the_sick_gpu(machine, fault, finding, tmp_path):
    last = len(machine["gpus"]) - 1
    assert (finding, last) in errors(save(machine, tmp_path / "machine.json"), [f"{fault}:{last}"])


@pytest.mark.parametrize(("machine", "fault"), cases([("throttled", reports("clocks_event_reasons.hw_slowdown"))]))
def test_doctor_reports_a_hardware_slowdown(machine, fault, tmp_path):
    last = len(machine["gpus"]) - 1
    report = document("doctor", sim=save(machine, tmp_path / "machine.json"), faults=[f"{fault}:{last}"], status=None)
    assert [(one["id"], one["gpu"]) for one in report["findings"] if one["severity"] != "note"] == [("throttled", last)]


MACHINE_FAULTS = [
    ("gpu-missing:0", has_linux_driver, "gpu-missing"),
    ("uvm-stale", has_linux_driver, "uvm-missing"),
    ("version-mismatch", has_linux_driver, "version-mismatch"),
    ("fabric-manager", reports("fabric.state"), "fabric-manager"),
]


@pytest.mark.parametrize(("machine", "fault", "finding"), cases(MACHINE_FAULTS))
def test_doctor_names_the_fault_of_the_machine(machine, fault, finding, tmp_path):
    assert (finding, None) in errors(save(machine, tmp_path / "machine.json"), [fault])


def page_awaits_retirement(gpus):
    gpus[-1] |= {"retired_pages.double_bit.count": 1, "retired_pages.pending": True}


def too_many_retired_pages(gpus):
    gpus[-1]["retired_pages.single_bit_ecc.count"] = 63


def license_expired(gpus):
    gpus[-1]["vgpu.licensed"] = False


def not_in_the_fabric(gpus):
    """As in Azure/azhpc-images#506."""
    gpus[-1]["fabric.status"] = "insufficient resources"


def cut(gpu, links):
    gpu["links"] = [{"index": link["index"], "active": False} if link in links else link for link in gpu["links"]]


def one_gpu_has_no_link(gpus):
    """As in leptonai/gpud#1085. A link between two GPUs goes down at both ends."""
    cut(gpus[-1], gpus[-1]["links"])
    for gpu in gpus:
        cut(gpu, [link for link in gpu["links"] if link.get("remote_bus_id") == gpus[-1]["pci.bus_id"]])


def link_down_at_both_ends(gpus):
    """As in Azure/azhpc-diagnostics#73."""
    link = active_links(gpus[-1])[0]
    far_end = next(gpu for gpu in gpus if gpu["pci.bus_id"] == link["remote_bus_id"])
    cut(far_end, [next(back for back in active_links(far_end) if back["remote_bus_id"] == gpus[-1]["pci.bus_id"])])
    cut(gpus[-1], [link])


def no_link_on_the_board(gpus):
    for gpu in gpus:
        cut(gpu, gpu["links"])


def gpu_dead_at_boot(gpus):
    """It is not even on the PCI bus."""
    one_gpu_has_no_link(gpus)
    dead = gpus.pop()
    for gpu in gpus:
        gpu["count"] = len(gpus)
        gpu["peers"] = [peer for peer in gpu["peers"] if peer["pci.bus_id"] != dead["pci.bus_id"]]


def is_bridged(gpu):
    return gpu["count"] in (2, 4) and len({link.get("remote_bus_id") for link in active_links(gpu)} - {None}) == 1


def is_in_mesh(gpu):
    return len({link.get("remote_bus_id") for link in active_links(gpu)}) > 1


def is_in_whole_mesh(gpu):
    return is_in_mesh(gpu) and active_links(gpu) == gpu["links"]


def is_in_part_of_mesh(gpu):
    return is_in_mesh(gpu) and not is_in_whole_mesh(gpu)


def shares_switches(gpu):
    return any(peer["switched"] for peer in gpu["peers"])


def is_on_whole_board(gpu):
    return is_in_whole_mesh(gpu) or (shares_switches(gpu) and gpu["count"] == (4 if gpu.get("c2c.mode") else 8))


# The simulator has no fault for these, so they are written into the machine's readings.
CHANGED_READINGS = [
    (page_awaits_retirement, reports("retired_pages.pending"), "row-remap", "error"),
    (too_many_retired_pages, reports("retired_pages.pending"), "retired-pages", "error"),
    (license_expired, reports("vgpu.licensed"), "unlicensed", "error"),
    (not_in_the_fabric, reports("fabric.status"), "fabric-manager", "error"),
    (one_gpu_has_no_link, shares_switches, "nvlink-down", "error"),
    (one_gpu_has_no_link, is_in_whole_mesh, "nvlink-down", "error"),
    (link_down_at_both_ends, is_in_whole_mesh, "nvlink-down", "error"),
    (no_link_on_the_board, is_on_whole_board, "nvlink-down", "error"),
    (gpu_dead_at_boot, is_on_whole_board, "gpu-missing", "error"),
    # Some design might explain these, so they take no GPU out of service.
    (one_gpu_has_no_link, is_in_part_of_mesh, "nvlink-down", "warning"),
    (link_down_at_both_ends, is_bridged, "nvlink-down", "warning"),
]


@pytest.mark.parametrize(("machine", "change", "finding", "severity"), cases(CHANGED_READINGS))
def test_doctor_finds_the_changed_reading(machine, change, finding, severity, tmp_path):
    sick = copy.deepcopy(machine)
    change(sick["gpus"])
    report = document("doctor", sim=save(sick, tmp_path / "machine.json"), status=int(severity == "error"))
    assert (finding, severity) in {(one["id"], one["severity"]) for one in report["findings"]}


CARD_FAULTS = [
    ("bad-memory", any_gpu, "memory", "fail"),
    ("bad-multiprocessor", any_gpu, "arithmetic", "fail"),
    ("bad-copy", any_gpu, "host-copy", "fail"),
    ("slow-memory", is_not_shared, "memory-speed", "slow"),
    ("link-degraded", needs_over_4_lanes, "host-copy", "slow"),
    ("slow-nvlink", has_nvlink_peer, "peer-copy", "slow"),
]


@pytest.mark.parametrize(("machine", "fault", "test", "verdict"), cases(CARD_FAULTS))
def test_the_card_test_catches_the_sick_gpu(machine, fault, test, verdict, tmp_path):
    last = len(machine["gpus"]) - 1
    selection = [] if test == "peer-copy" else ["-i", last]
    path = save(machine, tmp_path / "machine.json")
    report = document("test", "--only", test, *selection, sim=path, faults=[f"{fault}:{last}"], status=1)
    assert (report["verdict"], verdicts(report, gpu=-1)[test]) == (verdict, verdict)
