"""What a maintainer can answer from a report. The lines are in the forms that CUDA, PyTorch and the driver print."""

import pytest

from harness import DATA, PUBLIC_DUMPS, document, gpuscope, needs_public_dumps
from pastes import QUERY, TABLE, XML, doctor

NOT_READY = "Unexpected error from cudaGetDeviceCount(). Error 802: system not yet initialized"
TOO_NEW = "NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current PyTorch installation."


def findings(text, status):
    return [(each["id"], each["severity"]) for each in doctor(text, status)["findings"]]


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        (NOT_READY, "nvidia-fabricmanager"),
        ("RuntimeError: cuda runtime error (802) : system not yet initialized at THCGeneral.cpp:50", "fabricmanager"),
        ("Error 804: forward compatibility was attempted on non supported HW", "reboot"),
        ("Error 803: system has unsupported display driver / cuda driver combination", "/usr/local/cuda/compat"),
        ("> RuntimeError: CUDA error: no kernel image is available for execution on the device", "gpuscope check"),
        ("CUDA driver version is insufficient for CUDA runtime version", "upgrade the driver"),
        ("AssertionError: Torch not compiled with CUDA enabled", "torch"),
        ("CUDA error: CUDA-capable device(s) is/are busy or unavailable", "gpuscope ps"),
        ("2022/05/13 23:09:23 Failed to initialize NVML: could not load NVML library.", "RuntimeClass"),
        ("nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.8, please update", "an image"),
        ("Loaded runtime CuDNN library: 8.5.0 but source was compiled with: 8.6.0.", "LD_LIBRARY_PATH"),
        ("libcusparse.so.12: undefined symbol: __nvJitLinkComplete_12_4, version libnvJitLink.so.12", "gpuscope check"),
        ("ggml_cuda_init: failed to initialize CUDA: unknown error", "nvidia_uvm"),
        ("CUDA error: uncorrectable ECC error encountered", "dmesg"),
        ("nvidia-container-cli: initialization error: cuda error: unknown error", "nvidia_uvm"),
        ("nvidia-container-cli: initialization error: driver error: failed to process request", "on the host"),
        ("nvidia-container-cli: initialization error: nvml error: driver not loaded: unknown", "on the host"),
        ("nvidia-container-cli: initialization error: nvml error: driver/library version mismatch", "reboot"),
        ("ImportError: libcuda.so.1: cannot open shared object file: No such file or directory", "--gpus all"),
        ("cuInit(0) failed -> CUDA_ERROR_UNKNOWN: unknown error", "nvidia_uvm"),
        ("WARNING:jax._src.xla_bridge:No GPU/TPU found, falling back to CPU.", "jax[cuda1"),
        ("An NVIDIA GPU may be present on this machine, but a CUDA-enabled jaxlib is not installed.", "jax[cuda1"),
        ("RuntimeError: CUDA error: invalid device ordinal", "CUDA_VISIBLE_DEVICES"),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_120'", "gpuscope arch"),
    ],
)
@pytest.mark.parametrize("beside", ["", TABLE], ids=["alone", "with a table"])
def test_a_programs_error_is_explained(line, advice, beside):
    text = f"It stopped working:\n```\n{line}\n```\n{beside}"
    [finding] = doctor(text, status=1)["findings"]
    assert advice in finding["fix"]
    snapshot = gpuscope("snapshot", "--from=-", input=text, status=None).stdout
    assert doctor(snapshot, status=1)["findings"][0]["message"] == finding["message"]


@pytest.mark.parametrize(
    ("line", "severity", "advice"),
    [
        ("RuntimeError: CUDA error: unspecified launch failure", "warning", "dmesg"),
        ("RuntimeError: CUDA error: unknown error", "warning", "dmesg"),
        ("[Rank 0] Watchdog caught collective operation timeout: WorkNCCL(OpType=ALLREDUCE)", "warning", "each rank"),
        ("RuntimeError: CUDA error: device-side assert triggered", "note", "CUDA_LAUNCH_BLOCKING"),
        ("RuntimeError: CUDA error: out of memory", "note", "gpuscope ps"),
    ],
)
def test_an_error_that_may_be_the_programs_own_fails_nothing(line, severity, advice):
    [finding] = doctor(f"{line}\n{TABLE}", status=4)["findings"]
    assert finding["severity"] == severity
    assert advice in finding["fix"]


def test_a_damaged_snapshot_does_not_pass_for_the_error_that_it_quotes():
    snapshot = gpuscope("snapshot", "--from=-", input=f"{NOT_READY}\n{TABLE}", status=None).stdout
    assert len(doctor(snapshot, status=1)["gpus"]) == 1
    assert "damaged" in gpuscope("doctor", "--from=-", input=snapshot[:-5], status=2).stderr


def test_only_a_fault_of_the_machine_fails_its_gpus():
    assert doctor(f"{NOT_READY}\n{TABLE}", status=1)["gpus"][0]["health"] == "failed"
    assert doctor(f"{TOO_NEW}\n{TABLE}", status=1)["gpus"][0]["health"] == "ok"
    assert findings(f"torch.OutOfMemoryError: CUDA out of memory.\n{TABLE}", status=4) == [("program-error", "note")]


@pytest.mark.parametrize(
    "line",
    [
        "CUDA error: the flux capacitor is empty",
        "Segmentation fault (core dumped)",
        "[  81.2] NVRM: kgmmuCheckMemSubsysError_IMPL: Memory Subsystem Error detected.",
        "OPTIX_ERROR_PIPELINE_LINK_ERROR in optixPipelineCreate",
        "pdsh@login: node4: ssh exited with exit code 255",
    ],
)
@pytest.mark.parametrize("dump", [QUERY, XML], ids=["-q", "xml"])
def test_an_unknown_error_is_no_clean_bill_of_health(line, dump):
    text = f"{dump}\n{line}\n"
    report = doctor(text, status=4)
    assert (report["health"], report["unexplained"]) == ("unknown", [line.strip()])
    assert line.strip() in gpuscope("doctor", "--from=-", input=text, status=4).stdout
    assert doctor(gpuscope("snapshot", "--from=-", input=text).stdout, status=4)["unexplained"] == [line.strip()]


@pytest.mark.parametrize(
    "line",
    [
        "",
        "RuntimeError: CUDA error: out of memory",
        "nvidia: module verification failed: signature and/or required key missing - tainting kernel",
        "usb 1-4: device descriptor read/64, error -71",
    ],
)
def test_a_whole_dump_with_nothing_unexplained_passes(line):
    assert doctor(f"{QUERY}\n{line}\n", status=0)["unexplained"] == []


@pytest.mark.parametrize(
    "line",
    [
        "CUDA error: misaligned address",
        "RuntimeError: CUDA error: unspecified launch failure",
        "CUDA error: invalid argument",
        "[  81.2] pcieport 0000:00:01.0: PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction Layer",
    ],
)
def test_an_error_that_may_be_the_cards_is_no_clean_bill_of_health(line):
    report = doctor(f"{QUERY}\n{line}\n", status=4)
    assert [finding["log_line"] for finding in report["findings"]] == [line.removeprefix("[  81.2] ")]


@needs_public_dumps
def test_all_that_nvidia_smi_prints_on_a_healthy_machine_is_no_error():
    captures = list(PUBLIC_DUMPS.glob("captures/*.txt"))
    assert captures
    for path in captures:
        report = document("doctor", "--from", path, status=None)
        # One capture has a command that nvidia-smi refused.
        assert [line for line in report["unexplained"] if not line.startswith("ERROR: Option -m")] == []
        assert report["health"] == ("unknown" if report["unexplained"] else "ok")


def test_the_gpu_that_lacks_code_is_named():
    assert "RTX 5090 is sm_120, which CUDA builds for from 12.8 on" in doctor(TOO_NEW, 1)["findings"][0]["message"]


def test_a_report_that_is_given_without_from():
    assert "goes after --from" in gpuscope("doctor", DATA / "h100/smi/job-table.txt", status=2).stderr


def test_pytorchs_warning_names_the_gpu_unless_an_output_does():
    def gpus(text):
        return [
            (gpu["name"], gpu["compute_cap"])
            for gpu in document("query", "name,compute_cap", "--from=-", input=text)["gpus"]
        ]

    assert gpus(f"cuda/__init__.py:235: UserWarning: {TOO_NEW}") == [("NVIDIA GeForce RTX 5090", "12.0")]
    assert gpus(f"{TOO_NEW}\n{TABLE}") == [("NVIDIA H100 80GB HBM3", "9.0")]


def test_a_clean_up_is_traced_to_the_xid_that_caused_it():
    line = "kernel: NVRM: Xid (PCI:0000:dc:00): 45, pid=18, name=python3, Ch 00000001 caused by previous Xid 149\n"
    cause = "kernel: NVRM: Xid (PCI:0000:dc:00): 149, NETIR_LINK_EVT  Fatal   XC0 i0 Link 00\n"
    for text in line * 3, cause + line * 3:
        [finding] = doctor(text, status=1)["findings"]
        assert "Xid 149 (NVLink 5 error, fatal) once" in finding["message"]


def test_the_line_after_xid_79_stands_for_it():
    xid = "NVRM: Xid (PCI:0000:01:00): 79, pid=0, GPU has fallen off the bus.\n"
    line = "NVRM: GPU 0000:01:00.0: GPU has fallen off the bus.\n"
    for text in line, xid + line:
        [finding] = doctor(text, status=1)["findings"]
        assert "00000000:01:00.0 logged Xid 79" in finding["message"]
        assert " once" in finding["message"]


def test_a_programs_own_xid_names_it_unless_redacted():
    line = "NVRM: Xid (PCI:0000:08:00): 31, pid=16, name=chrome, Ch 00000023, intr 00000000. MMU Fault\n"
    assert doctor(line, status=4)["findings"][0]["message"].endswith("in 'chrome'")
    assert "chrome" in gpuscope("snapshot", "--from=-", input=line + TABLE).stdout
    assert "chrome" not in gpuscope("snapshot", "--redact", "--from=-", input=line + TABLE).stdout


def test_a_card_that_is_named_on_an_earlier_line():
    lines = ["The NVIDIA GPU 0000:b3:00.0", "(PCI ID: 10de:26b5) installed in this system has"]
    text = "".join(f"NVRM: {line}\n" for line in [*lines, "fallen off the bus and is not responding to commands."])
    assert "00000000:B3:00.0" in doctor(text, status=1)["findings"][0]["message"]


def test_err_in_the_table_is_mentioned():
    assert findings(TABLE, status=4) == []
    assert findings(TABLE.replace("  88W /", " ERR! /"), status=4) == [("sensor-failed", "note")]
    both = TABLE.replace("  88W /", " ERR! /").replace("| N/A   ", "|ERR!   ")
    assert findings(both, status=4) == [("sensor-failed", "warning")]


def test_a_table_alone_is_no_clean_bill_of_health():
    assert "This shows little" in gpuscope("doctor", "--from=-", input=TABLE, status=4).stdout
    assert "This shows little" not in gpuscope("doctor", "--from", DATA / "h100/smi/job.xml").stdout


def test_the_status_of_nvlinks():
    def status(*speeds):
        text = ""
        for index, speed in enumerate(speeds):
            text += f"GPU {index}: NVIDIA A100-SXM4-80GB (UUID: GPU-{index})\n\t Link 0: 25 GB/s\n\t Link 1: {speed}\n"
        return text

    assert "NVLinks" in doctor(status("25 GB/s", "25 GB/s"), status=4)["checked"]
    [finding] = doctor(status("25 GB/s", "<inactive>"), status=1)["findings"]
    assert (finding["id"], finding["gpu"]) == ("nvlink-down", 1)


def test_the_report_of_a_card_test_is_sent_to_replay():
    report = gpuscope("test", "--only=memory-speed", "--json", sim="h100").stdout
    assert "test --replay" in gpuscope("doctor", "--from=-", input=report, status=2).stderr


@pytest.mark.parametrize("command", ["doctor", "topo"])
def test_a_commands_own_answer_is_refused_by_name(command):
    faults = ["version-mismatch"] if command == "doctor" else []
    answer = gpuscope(command, "--json", sim="h100x8", faults=faults, status=None).stdout
    assert f"'gpuscope {command} --json'" in gpuscope("doctor", "--from=-", input=answer, status=2).stderr


def test_a_complaint_of_the_driver_that_is_not_understood_is_quoted():
    line = "Feb 23 16:24:18 node7 sshd[7]: Invalid user NVRM: Xid (PCI:0000:3b:00): 140, pid=1, An ECC error"
    assert doctor(line, status=4)["unexplained"] == [line]


def test_no_reset_is_advised_for_a_card_that_is_off_the_bus():
    lost = "Unable to determine the device handle for GPU0000:0B:00.0: Unknown Error\n"
    assert "--gpu-reset" in doctor(lost, status=1)["findings"][0]["fix"]
    findings = doctor(lost + "NVRM: Xid (PCI:0000:0b:00): 79, GPU has fallen off the bus.", status=1)["findings"]
    assert not any("--gpu-reset" in finding["fix"] for finding in findings)


def test_a_driver_error_is_not_explained_by_missing_kernels():
    text = "torch 2.8.0+cu128 on my GTX 1060\nCUDA driver version is insufficient for CUDA runtime version\n"
    lead = doctor(text, 1)["findings"][0]
    assert "upgrade the driver" in lead["fix"] and "no code" not in lead["message"]


TORCH_ON_A100 = "name, driver_version\nNVIDIA A100-SXM4-40GB, {}\n\ntorch 2.4.0+cu121\n"
FOUND_11_4 = "RuntimeError: The NVIDIA driver on your system is too old (found version 11040).\n"


def test_an_old_libcuda_beside_a_new_driver_is_not_an_old_driver():
    lead = doctor(TORCH_ON_A100.format("535.104.05") + FOUND_11_4, 1)["findings"][0]
    assert "libcuda for CUDA 11.4" in lead["message"] and "CUDA 12.2" in lead["message"]
    assert "LD_LIBRARY_PATH" in lead["fix"] and "install" not in lead["fix"]
    lead = doctor(TORCH_ON_A100.format("470.82.01") + FOUND_11_4, 1)["findings"][0]
    assert "install driver 525" in lead["fix"]


def test_a_forward_compatibility_libcuda_counts_for_more_than_the_drivers_version():
    text = TORCH_ON_A100.format("470.82.01") + "CUDA Driver Version / Runtime Version  12.2 / 12.1\n"
    lead = doctor(text + "CUDA driver version is insufficient for CUDA runtime version\n", 1)["findings"][0]
    assert "the driver is new enough" in lead["message"]
