"""What the metrics say, through `serve --once`. dcgm-exporter's names and units are from its own files."""

import pytest

from exporter import Metrics, judge, once
from harness import document, execute, gpuscope, save, shipped

MIB = 2**20

READINGS = {
    "clocks.current.sm": 1410,
    "temperature.gpu": 61,
    "power.draw": 312.5,
    "energy": 8.5,
    "utilization.gpu": 7,
    "memory.used": 3 * MIB,
    "pcie.replays": 4,
    "remapped_rows.failure": True,
    "activity.tensor": 25.0,
    "pcie.tx": 5 * MIB,
}
# Our name and dcgm-exporter 4.9's, with their value; then 4.8's, with its own.
METRICS = [
    ("clocks_current_sm_hertz", "DEV_SM_CLOCK_HERTZ", 1.41e9, "DEV_SM_CLOCK", 1410),
    ("temperature_gpu_celsius", "DEV_GPU_TEMP_CELSIUS", 61, "DEV_GPU_TEMP", 61),
    ("power_draw_watts", "DEV_BOARD_POWER_WATTS", 312.5, "DEV_POWER_USAGE", 312.5),
    ("energy_joules_total", "DEV_GPU_ENERGY_JOULES_TOTAL", 8.5, "DEV_TOTAL_ENERGY_CONSUMPTION", 8500),
    ("utilization_gpu_ratio", "DEV_GPU_UTIL_RATIO", 0.07, "DEV_GPU_UTIL", 7),
    ("memory_used_bytes", "DEV_FB_USED_BYTES", 3 * MIB, "DEV_FB_USED", 3),
    ("pcie_replays_total", "DEV_PCIE_REPLAY_TOTAL", 4, "DEV_PCIE_REPLAY_COUNTER", 4),
    ("remapped_rows_failure", "DEV_ROW_REMAP_FAILED", 1, "DEV_ROW_REMAP_FAILURE", 1),
    ("activity_tensor_ratio", "PROF_TENSOR_UTIL_RATIO", 0.25, "PROF_PIPE_TENSOR_ACTIVE", 0.25),
    ("pcie_tx_bytes_per_second", "PROF_PCIE_TX_BYTES", 5 * MIB, "PROF_PCIE_TX_BYTES", 5 * MIB),
]


def test_each_set_of_names_has_its_own_units(tmp_path):
    machine = shipped("h100")
    machine["gpus"][0] |= READINGS
    page = once("--names", "gpuscope", "--names", "DCGM, dcgm-4.9", sim=save(machine, tmp_path / "busy.json"))
    for ours, new, value, old, old_value in METRICS:
        assert page.values(f"gpuscope_{ours}") == page.values(f"DCGM_FI_{new}") == [value], ours
        assert page.values(f"DCGM_FI_{old}") == [old_value], old


def test_dcgm_labels_name_the_device_by_index_and_not_by_minor_number():
    gpu = shipped("h100x8")["gpus"][0]
    assert gpu["minor_number"] == 2
    common = {"gpu": "0", "UUID": gpu["uuid"], "pci_bus_id": gpu["pci.bus_id"], "device": "nvidia0"}
    common |= {"modelName": gpu["name"], "hostname": "node7"}
    page = once("--names", "dcgm,dcgm-4.9", "--host", "node7", sim="h100x8")
    version = gpu["driver_version"]
    assert page.labels("DCGM_FI_DEV_GPU_TEMP")[0] == common | {"Hostname": "node7", "DCGM_FI_DRIVER_VERSION": version}
    assert page.labels("DCGM_FI_DEV_GPU_TEMP_CELSIUS")[0] == common | {"DCGM_FI_SYSTEM_DRIVER_VERSION": version}
    assert page.values("gpuscope_data_info", origin="simulated") == [1]


@pytest.mark.parametrize("machine", ["h100x8", "a100-mig", "desktop", "gb10"])
def test_promtool_accepts_a_metric_of_every_field(machine):
    fields = [field["name"] for field in document("fields")["fields"] if field["name"] != "timestamp"]
    page = once("--with", ",".join(fields), "--processes", "--from", machine)
    assert len(page.names()) > 40
    execute(judge("promtool"), "check", "metrics", input=page.text)
    series = [(name, *sorted(labels.items())) for name, labels, _ in page.samples]
    assert len(set(series)) == len(series)


def test_no_reading_is_no_sample():
    page = once("--names", "gpuscope,dcgm", sim="h100", faults=["impossible-numbers"])
    for name in ("gpuscope_power_draw_watts", "gpuscope_fan_speed_ratio", "DCGM_FI_DEV_POWER_USAGE"):
        assert name not in page.text
    assert page.values("gpuscope_temperature_gpu_celsius")


def test_fields_can_be_added_and_left_unread(tmp_path):
    log = tmp_path / "calls"
    page = once("--with", "pstate", "--without", "energy", sim="h100", env={"GPUSCOPE_SIM_LOG": log})
    assert page.values("gpuscope_pstate_info", value="p0") == [1]
    assert "energy" not in page.text
    assert "nvmlDeviceGetTotalEnergyConsumption" not in log.read_text().split()


def test_mig_instances_have_their_own_memory():
    page = once("--names", "gpuscope,dcgm", sim="a100-mig")
    assert page.values("gpuscope_memory_total_bytes") == [81920 * MIB]
    assert page.values("gpuscope_mig_memory_used_bytes") == [11000 * MIB, 0, 0, 0]
    assert [row["mig_profile"] for row in page.labels("gpuscope_mig_info")] == ["3g.40gb", "2g.20gb", *["1g.10gb"] * 2]
    assert page.values("DCGM_FI_DEV_FB_USED") == [11000, 0, 0, 0]
    assert page.values("DCGM_FI_DEV_GPU_TEMP", GPU_I_PROFILE="3g.40gb", GPU_I_ID="2") == [41]


def test_processes_and_their_arguments_are_each_opt_in():
    assert "python" not in once(sim="desktop").text
    page = once("--processes", sim="desktop")
    assert page.values("gpuscope_process_memory_used_bytes", pid="20733", user="ml", program="python") == [14200 * MIB]
    assert page.values("gpuscope_process_utilization_ratio", pid="20733") == [0.96]
    assert "train.py" not in page.text
    assert "train.py" in once("--processes", "--full-commands", sim="desktop").text


def test_odd_names_stay_inside_their_labels(tmp_path):
    machine = shipped("desktop")
    machine["gpus"][1]["name"] = name = 'RTX "Ti"} 1 \\'
    machine["gpus"][1]["processes"][0] |= {"user": 'x"} 1\ninjected 1\n#', "program": "é" * 5000}
    page = once("--processes", "--from", save(machine, tmp_path / "odd.json"))
    execute(judge("promtool"), "check", "metrics", input=page.text)
    assert page.values("gpuscope_gpu_info", name=name) == [1]
    assert "injected" not in page.names()


def test_a_broken_driver_replaces_the_old_file(tmp_path):
    path = tmp_path / "gpu.prom"
    gpuscope("serve", "--once", "-o", path, sim="h100")
    assert "gpuscope_power_draw_watts" in path.read_text()
    gpuscope("serve", "--once", "-o", path, sim="h100", faults=["no-driver"], status=3)
    assert "gpuscope_power_draw_watts" not in path.read_text()
    assert Metrics(path.read_text()).values("gpuscope_driver_up") == [0]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--names", "dcmg"], "did you mean 'dcgm'"),
        (["--with", "power.drw"], "did you mean 'power.draw'"),
        (["--with", "timestamp"], "a new series"),
        (["--with", "pstate", "--names", "dcgm"], "needs --names gpuscope"),
        (["--interval", "0"], "at least 100ms"),
        (["-o", "gpu.prom"], "needs --once"),
        (["--listen", "9400"], "is not HOST:PORT"),
        (["--listen", "127.0.0.1:70000"], "is not HOST:PORT"),
        (["--listen", "127.0.0.1:0", "--gpu", "9"], "9"),
    ],
)
def test_bad_usage_names_its_cause(arguments, message):
    assert message in gpuscope("serve", *arguments, sim="h100", status=2).stderr.splitlines()[-1]


def test_a_card_has_its_part_number_and_its_serial_only_if_asked():
    card = shipped("h100")["gpus"][0]
    for arguments, serial in ([], None), (["--no-redact"], card["serial"]):
        (labels,) = once(*arguments, sim="h100").labels("gpuscope_gpu_info")
        assert (labels["part_number"], labels.get("serial")) == (card["board_part_number"], serial)
