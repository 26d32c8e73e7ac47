"""`gpuscope test` beside the tools that it replaces, each of which is skipped unless it is on the PATH."""

from __future__ import annotations

import importlib.util
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import measure

Row = dict[str, Any]
LOAD_SECONDS = 10

# The mean over the whole time, as ours is.
CUBLAS = f"""
import time, torch
a, b = (torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16) for _ in range(2))
(a @ b).sum().item()
start, products = time.perf_counter(), 0
while time.perf_counter() - start < {LOAD_SECONDS}:
    for _ in range(50):
        a @ b
    torch.cuda.synchronize()
    products += 50
print(products * 2 * 8192**3 / (time.perf_counter() - start) / 1e12)
"""


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def run_ours(*arguments: str) -> tuple[float, Row]:
    """The seconds from start to exit, and the first GPU's tests by id. The driver may keep no compiled kernel."""
    time.sleep(0.3)
    start = time.perf_counter()
    command = [measure.TOOL, "test", "-i", "0", "--json", *arguments]
    process = subprocess.run(command, stdout=subprocess.PIPE, env=os.environ | {"CUDA_CACHE_DISABLE": "1"})
    seconds = time.perf_counter() - start
    gpu = json.loads(process.stdout)["gpus"][0]
    if gpu["verdict"] != "pass":
        print(f"{gpu['verdict']}: {gpu['reason']}")
    return seconds, {test["id"]: test for test in gpu["tests"]} | {"verdict": gpu["verdict"]}


def figure_of(tests: Row, test: str, name: str) -> Row:
    found: Row = next(figure for figure in tests[test]["figures"] if figure["name"] == name)
    return found


def median_of(runs: list[Row], test: str, name: str) -> float:
    return statistics.median(float(figure_of(tests, test, name)["measured"]) for tests in runs)


def at_least(what: str, ours: float, target: float, unit: str) -> None:
    print(f"{what}: {ours:.4g} {unit}; target {target:g}: {measure.verdict(ours >= target)}", flush=True)


def share_of_peak(runs: list[Row], test: str, name: str) -> None:
    figures = [figure_of(tests, test, name) for tests in runs]
    what = f"{name}, {median_of(runs, test, name):.4g} {figures[0]['unit']}"
    at_least(what, statistics.median(100 * each["measured"] / each["peak"] for each in figures), 95, "% of the peak")


def beside_cuda_memtest(runs: list[Row]) -> None:
    what = "one write and verify of all memory"
    if not shutil.which("cuda_memtest"):
        return measure.skip(what, "cuda_memtest is not on the PATH")
    log = output_of("cuda_memtest", "--device", "0", "--disable_all", "--enable_test", "1", "--num_passes", "1")
    theirs = float(re.findall(r"Test1 finished in ([\d.]+)", log)[0])
    ours = 2 * median_of(runs, "memory", "tested") * 2**30 / 1e9 / median_of(runs, "memory-speed", "write and verify")
    measure.faster(what, ours, "cuda_memtest's own-address test", theirs, 100, "s")


def nvbandwidth(case: str, *options: str) -> float:
    return float(re.findall(r"^ *0 +([\d.]+)", output_of("nvbandwidth", *options, "-t", case), re.MULTILINE)[-1])


def beside_nvbandwidth(runs: list[Row]) -> None:
    """Ours is the fastest of its copies, so nvbandwidth also gets the best of several runs on a buffer like ours."""
    if not shutil.which("nvbandwidth"):
        return measure.skip("host copies", "nvbandwidth is not on the PATH")
    for name, case in (("to the GPU", "host_to_device_memcpy_ce"), ("to the host", "device_to_host_memcpy_ce")):
        ours = median_of(runs, "host-copy", name)
        alike = max(nvbandwidth(case, "--bufferSize=64") for _ in range(3))
        for method, theirs in (("as it comes", nvbandwidth(case)), ("best of 3 on 64 MiB", alike)):
            gap = 100 * (ours / theirs - 1)
            outcome = f"{gap:+.1f} %; target within 2: {measure.verdict(abs(gap) <= 2)}"
            print(f"copy {name}: {ours:.4g} GB/s; nvbandwidth, {method}: {theirs:.4g} GB/s; {outcome}", flush=True)


def beside_cublas(load: Row) -> None:
    ours = load["sustained"]["figures"][0]
    at_least(f"{ours['name']}, sustained and checked", ours["measured"], 850, "TFLOP/s")
    if not importlib.util.find_spec("torch"):
        return measure.skip("cuBLAS", "PyTorch is not installed")
    theirs = float(output_of(sys.executable, "-c", CUBLAS))
    at_least(f"beside cuBLAS through PyTorch, {theirs:.4g} TFLOP/s", ours["measured"] / theirs, 1.2, "times")


def power_under(*command: str) -> tuple[float, float]:
    """When the mean draw over a second reaches 98 % of the limit, from a program's start; and its median from then."""
    fields = "--query-gpu=power.draw.average,enforced.power.limit"
    sampler = ["nvidia-smi", "-i", "0", fields, "--format=csv,noheader,nounits", "-lms", "50"]
    samples: list[tuple[float, float]] = []
    # gpu-burn looks for its kernel in the working folder.
    folder = Path(shutil.which(command[0]) or "").parent
    with subprocess.Popen(sampler, stdout=subprocess.PIPE, text=True) as watch:
        assert watch.stdout
        watch.stdout.readline()
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=folder) as load:
            while load.poll() is None:
                draw, limit = map(float, watch.stdout.readline().split(","))
                samples.append((time.perf_counter() - start, 100 * draw / limit))
        watch.kill()
    reached = next((seconds for seconds, percent in samples if percent >= 98), float("inf"))
    return reached, statistics.median([percent for _, percent in samples if percent >= 50] or [0])


def beside_gpu_burn() -> None:
    time.sleep(1)
    seconds, percent = power_under(measure.TOOL, "test", "-i", "0", "--only=sustained", "--duration=5s")
    measure.under("from the command's start to 98 % of the power limit", seconds, 3, "s")
    at_least("power under load", percent, 98, "% of the limit")
    if not shutil.which("gpu_burn"):
        return measure.skip("gpu-burn", "gpu_burn is not on the PATH")
    seconds, percent = power_under("gpu_burn", "-tc", "-i", "0", "-stts", "1", "7")
    print(f"gpu-burn on the tensor cores: {percent:.4g} % of the limit; 98 % after {seconds:.3g} s", flush=True)


def main() -> None:
    if not measure.HAS_GPU:
        return measure.skip("gpuscope test")
    timed = [run_ours() for _ in range(int(os.environ.get("GPUSCOPE_BENCH_RUNS", 20)))]
    times, runs = [seconds for seconds, _ in timed], [tests for _, tests in timed]
    measure.under(f"a bare test with no JIT cache, median of {len(runs)}", statistics.median(times), 5, "s")
    measure.under("the slowest of them", max(times), 5, "s")
    measure.under("false alarms", sum(tests["verdict"] != "pass" for tests in runs), 1, "runs")
    share_of_peak(runs, "memory-speed", "write and verify")
    share_of_peak(runs, "arithmetic-speed", "FP32")
    share_of_peak(runs, "arithmetic-speed", "FP64")
    beside_cuda_memtest(runs)
    beside_nvbandwidth(runs)
    beside_cublas(run_ours("--only=sustained", f"--duration={LOAD_SECONDS}s")[1])
    beside_gpu_burn()
