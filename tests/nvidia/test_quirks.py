"""How real drivers misbehave, as docs/driver.md lists it."""

import json

import pytest

from harness import BUILD, TOOL, column, document, driver_calls, execute, gpuscope, query, save, shipped

MIB = 2**20


@pytest.mark.threaded
@pytest.mark.parametrize(
    ("fault", "state", "reason"),
    [
        ("gpu-lost:2", "lost", "GPU lost"),
        ("gpu-unknown-error:2", "lost", "GPU lost"),
        ("no-permission:2", "no-permission", "no permission"),
        ("hang:2", "timeout", "timed out"),
    ],
)
def test_one_bad_gpu_keeps_its_row_and_spares_the_others(fault, state, reason):
    result = gpuscope(
        "query", "state,pci.bus_id,temperature.gpu", "--json", "--timeout=2s", sim="h100x8", faults=[fault]
    )
    gpus = json.loads(result.stdout)["gpus"]
    assert [gpu["temperature.gpu"] for gpu in gpus] == [30, 31, None, 33, 34, 35, 36, 37]
    assert (gpus[2]["state"], gpus[2]["pci.bus_id"]) == (state, "00000000:52:00.0")
    assert gpus[2]["unavailable"] == {"temperature.gpu": reason}
    assert "GPU 2 (00000000:52:00.0)" in result.stderr


@pytest.mark.parametrize("fault", ["no-permission:2", "gpu-lost:2"])
def test_the_kernels_files_do_not_vouch_for_a_gpu_that_nvml_withholds(fault):
    assert "GPU 2" in gpuscope("query", "index,name,uuid", sim="h100x8", faults=[fault]).stderr


def test_cudas_numbering_closes_up_behind_a_lost_gpu():
    assert column("cuda.ordinal", sim="h100x8", faults=["gpu-lost:2"]) == [0, 1, None, 2, 3, 4, 5, 6]


def test_a_hung_gpu_is_not_asked_when_another_is_named():
    assert column("temperature.gpu", "-i", "3", "--timeout=1h", sim="h100x8", faults=["hang:2"]) == [33]


def test_what_answered_before_a_hang_is_reported():
    faults = ["hang=nvmlDeviceGetPowerUsage:0"]
    gpu = query("temperature.gpu,power.draw", "--timeout=2s", sim="desktop", faults=faults)[0]
    assert (gpu["temperature.gpu"], gpu["unavailable"]) == (44, {"power.draw": "timed out"})


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("no-driver", "no NVIDIA driver is loaded"),
        ("version-mismatch", "different versions"),
        ("hang", "did not answer"),
        ("gpu-lost", "is lost"),
    ],
)
def test_a_driver_that_cannot_be_asked_exits_3_and_says_which(fault, message):
    result = gpuscope("list", "--timeout=1s", sim="h100", faults=[fault], status=3)
    assert message in result.stderr
    assert "doctor" in result.stderr
    assert "no gpu" not in result.stderr.lower()


@pytest.mark.parametrize("fault", ["uvm-missing", "crash=cuInit", "hang=cuInit"])
def test_a_broken_cuda_costs_only_the_ordinals(fault):
    gpus = document("list", "--timeout=2s", sim="desktop", faults=[fault])["gpus"]
    assert [(gpu["cuda.ordinal"], gpu["temperature.gpu"]) for gpu in gpus] == [(None, 44), (None, 71), (None, 35)]
    assert "CUDA" in gpuscope("list", "--visible", "--timeout=2s", sim="desktop", faults=[fault], status=3).stderr


def test_unfilled_procfs_entries_send_the_question_to_nvml():
    assert column("name", sim="desktop", faults=["unopened:1"]) == [gpu["name"] for gpu in shipped("desktop")["gpus"]]


def test_unified_memory_is_the_hosts_and_says_so():
    (gpu,) = query("memory.total,memory.free,memory.shared_with_host", sim="gb10")
    assert (gpu["memory.total"], gpu["memory.free"], gpu["memory.shared_with_host"]) == (
        122570 * MIB,
        117000 * MIB,
        True,
    )
    assert "shares the host's memory" in gpuscope(sim="gb10").stdout


def test_a_discrete_or_lost_gpu_never_gets_the_hosts_memory(tmp_path):
    machine = shipped("gb10")
    machine["gpus"][0]["compute_cap"] = "12.0"
    assert column("memory.total", sim=save(machine, tmp_path / "discrete.json")) == [None]
    assert column("memory.total", sim="gb10", faults=["gpu-lost"], status=3) == [None]


def test_the_drivers_reserve_is_not_counted_as_used_where_it_can_be_told_apart():
    assert column("memory.used", "-i", "0", sim="h100x8") == [0]
    assert column("memory.used", "-i", "0", sim="h100x8", faults=["old-driver"]) == [480 * MIB]


def test_an_old_driver_loses_only_what_it_lacks():
    gpu = query("sm.count,cores,clocks_event_reasons.hw_slowdown,fan.count", sim="desktop", faults=["old-driver"])[1]
    assert (gpu["sm.count"], gpu["cores"], gpu["clocks_event_reasons.hw_slowdown"]) == (128, 16384, False)
    assert gpu["unavailable"] == {"fan.count": "driver too old"}


def test_a_library_with_almost_no_symbols(tmp_path):
    (tmp_path / "nvml.c").write_text(
        "int nvmlInit_v2(void) { return 0; }\n"
        "int nvmlDeviceGetCount_v2(unsigned* n) { *n = 1; return 0; }\n"
        "int nvmlDeviceGetHandleByIndex_v2(unsigned i, void** d) { *d = d; return 0; }\n"
        "int nvmlDeviceGetPowerUsage(void* d, unsigned* mw) { *mw = 68564; return 0; }\n"
    )
    execute("cc", "-shared", "-fPIC", tmp_path / "nvml.c", "-o", tmp_path / "libnvidia-ml.so.1")
    (gpu,) = document("info", env={"LD_LIBRARY_PATH": tmp_path, "GPUSCOPE_SYSROOT": tmp_path})["gpus"]
    assert (gpu["power.draw"], gpu["unavailable"]["temperature.gpu"]) == (68.564, "driver too old")


def test_cuda_without_nvml_still_lists_the_gpus(tmp_path):
    (tmp_path / "libcuda.so.1").symlink_to(BUILD / "sim/libcuda.so.1")
    (tmp_path / "libnvidia-ml.so.1").write_text("not a library")
    result = execute("env", f"LD_LIBRARY_PATH={tmp_path}", TOOL, "query", "name,cc", "--csv", sim="gb10")
    assert result.stdout == "name,cc\nNVIDIA GB10,12.1\n"
    assert "NVML is not installed" in result.stderr


@pytest.mark.parametrize("fault", ["old-driver", "long-records", "growing-list"])
def test_process_records_of_every_layout(fault, tmp_path):
    machine = shipped("desktop")
    expected = [(1000 + n, n * MIB) for n in range(150)]
    machine["gpus"][0]["processes"] = [{"pid": pid, "memory.used": size} for pid, size in expected]
    processes = document("ps", "-i", "0", sim=save(machine, tmp_path / "busy.json"), faults=[fault])["processes"]
    assert [(process["pid"], process["memory.used"]) for process in processes] == expected


def test_a_garbage_name_is_replaced_by_cudas():
    assert column("name", "--where=state=ok", sim="desktop", faults=["garbage-name"])[1] == "NVIDIA GeForce RTX 4090"
    (gpu,) = query("name,state", sim="h100", faults=["garbage-name", "uvm-missing"])
    assert gpu["unavailable"] == {"name": "implausible"}


def test_impossible_numbers_and_markers_are_no_reading():
    faults = ["impossible-numbers", "all-ones"]
    (gpu,) = query("power.draw,utilization.gpu,temperature.gpu,clocks.sm", sim="h100", faults=faults)
    assert gpu["unavailable"] == {
        "power.draw": "implausible",
        "utilization.gpu": "implausible",
        "temperature.gpu": "not supported",
    }
    assert [process["memory.used"] for process in document("ps", sim="desktop", faults=faults)["processes"]] == [
        None,
        None,
    ]


@pytest.mark.parametrize("fault", ["process-gone", "container"])
def test_a_process_that_cannot_be_looked_up_keeps_its_row_and_borrows_no_name(fault):
    process = document("ps", "-i", "1", sim="desktop", faults=[fault])["processes"][0]
    assert (process["pid"], process["memory.used"], process["user"], process["command"]) == (
        20733,
        14200 * MIB,
        None,
        None,
    )


def test_an_empty_process_list_is_not_shown_as_idle(tmp_path):
    machine = shipped("desktop")
    machine["gpus"][1]["processes"] = []
    assert "unseen process" in gpuscope("-i", "1", sim=save(machine, tmp_path / "contained.json")).stdout


def test_the_monitor_gives_pcie_traffic_when_it_runs_anyway(tmp_path):
    calls = driver_calls(tmp_path / "calls", "query", "activity.sm,pcie.tx", sim="h100x8")
    assert (calls.count("nvmlGpmSampleGet"), calls.count("nvmlDeviceGetPcieThroughput")) == (16, 0)
    assert column("activity.sm", sim="h100") == [0]
    assert query("activity.sm", sim="desktop")[0]["unavailable"] == {"activity.sm": "not supported"}


def test_no_wake_leaves_the_driver_closed(tmp_path):
    assert driver_calls(tmp_path / "calls", "list", "--no-wake", sim="h100", faults=["asleep"]) == []
    (gpu,) = query("state,temperature.gpu", "--no-wake", sim="h100", faults=["asleep"])
    assert (gpu["state"], gpu["unavailable"]) == ("asleep", {"temperature.gpu": "asleep"})
    assert column("state", "--no-wake", sim="h100") == ["ok"]


def test_a_capability_newer_than_the_table():
    (gpu,) = query(
        "cc,architecture,sm.count,max_resident_threads", "--where=cc>sm_121", sim="h100", faults=["future-gpu"]
    )
    assert (gpu["cc"], gpu["architecture"], gpu["sm.count"], gpu["max_resident_threads"]) == ("19.3", None, 132, None)


def test_health_asks_where_only_one_link_of_each_gpu_leads(tmp_path):
    calls = driver_calls(tmp_path / "calls", "list", sim="h100x8")
    assert calls.count("nvmlDeviceGetNvLinkRemoteDeviceType") == 8


@pytest.mark.parametrize("command", ["snapshot", "info", "query memory.used,bar1.used,cache.l2"])
def test_cuda_starts_after_the_readings_that_would_show_it(command, tmp_path):
    """On a real card cuInit takes 3 MiB. With real delays, a CUDA that started beside NVML would come first."""
    calls = driver_calls(tmp_path / "calls", *command.split(), sim="h100", faults=["slow"])
    assert {"nvmlDeviceGetMemoryInfo_v2", "nvmlDeviceGetBAR1MemoryInfo"} <= set(calls[: calls.index("cuInit")])


def test_doctor_reads_the_memory_before_it_starts_cuda(tmp_path):
    calls = driver_calls(tmp_path / "calls", "doctor", sim="h100", faults=["slow"])
    assert "nvmlDeviceGetMemoryInfo_v2" in calls[: calls.index("cuInit")]
    assert "nvmlDeviceGetMemoryInfo_v2" not in calls[calls.index("cuInit") :]


def test_the_probe_of_serve_asks_cuda_about_no_gpu(tmp_path):
    calls = driver_calls(tmp_path / "calls", "serve", "--once", sim="h100")
    assert "cuInit" in calls and "cuDeviceGetUuid" not in calls
