"""The library, the Python package and the drop-ins, beside what they replace."""

import os
import subprocess
import sys

from measure import BUILD, HAS_GPU, ROOT, TOOL, faster, figure, medians, skip, within

OURS = "import gpuscope; print(gpuscope.gpus()[0]['memory.free'])"
THEIRS = "import pynvml as n; n.nvmlInit(); print(n.nvmlDeviceGetMemoryInfo(n.nvmlDeviceGetHandleByIndex(0)).free)"
FLOOR = """
import ctypes as c
nvml, device, memory = c.CDLL("libnvidia-ml.so.1"), c.c_void_p(), (c.c_uint64 * 3)()
nvml.nvmlInit_v2(), nvml.nvmlDeviceGetHandleByIndex_v2(0, c.byref(device)), nvml.nvmlDeviceGetMemoryInfo(device, memory)
"""
QUERY = ["--query-gpu=name,memory.used,utilization.gpu,temperature.gpu", "--format=csv"]


def main() -> None:
    if not HAS_GPU:
        return skip("the library and the drop-ins")
    raw, sample, without_timeout = map(float, subprocess.check_output([BUILD / "bench/sample"]).split())
    within("a sample of six sensors", sample, "the raw NVML calls", raw, 1.5, "µs")
    figure("the same with no timeout", without_timeout, "µs")

    search_path = os.pathsep.join([str(ROOT / "python"), *os.environ.get("PYTHONPATH", "").split()])
    os.environ.update(PYTHONPATH=search_path, GPUSCOPE_LIBRARY=str(BUILD / "libgpuscope.so.1"))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    ms = medians(
        {
            name: [sys.executable, "-c", code]
            for name, code in {"ours": OURS, "theirs": THEIRS, "floor": FLOOR, "bare": ""}.items()
        },
        runs=41,
    )
    within("a cold Python query", ms["ours"], "the same three NVML calls through ctypes", ms["floor"], 1.05)
    figure("the same through nvidia-ml-py", ms["theirs"], "ms")
    figure("Python alone", ms["bare"], "ms")

    for arguments in (["-L"], QUERY):
        ms = medians({"ours": [TOOL, "compat", "nvidia-smi", *arguments], "theirs": ["nvidia-smi", *arguments]}, 41)
        faster(f"compat nvidia-smi {arguments[0].split('=')[0]}", ms["ours"], "nvidia-smi", ms["theirs"], 1)

    ms = medians(
        {"ours": [TOOL, "compat", "cudaComputeCapabilities"], "context": [str(BUILD / "bench/floor"), "context"]}
    )
    # The original is not at hand. Where it was, it took 340 ms beside a bare context's 312.
    return within("compat cudaComputeCapabilities", ms["ours"], "a bare context", ms["context"], round(340 / 312, 2))
