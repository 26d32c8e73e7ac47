"""Verdicts, counts and plans against a real driver and toolkit."""

import collections
import csv
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from binaries import IMAGES, cuobjdump_counts, images, make, tool
from harness import DATA, column, document, execute, gpuscope, needs_gpu

pytestmark = needs_gpu

KERNEL = 'extern "C" __global__ void mark(unsigned* p) { *p = 42; }\n'
MAIN = """
int main() {
  unsigned *p, result = 0;
  cudaMalloc(&p, 4);
  mark<<<1, 1>>>(p);
  cudaMemcpy(&result, p, 4, cudaMemcpyDeviceToHost);
  return result != 42;
}
"""
CONTEXT = """
import ctypes, sys
cuda, context, module, kernel = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == cuda.cuCtxSetCurrent(context) == 0
"""
LOAD = """
for path in sys.argv[1:]:
    status = cuda.cuModuleLoadData(ctypes.byref(module), open(path, "rb").read())
    print(status or cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"mark"))
"""
JIT_SETTINGS = [{}, {"CUDA_FORCE_PTX_JIT": 1}, {"CUDA_DISABLE_PTX_JIT": 1}]
FIRST = ["-i", "cuda:0"]


def passes(paths, env):
    files = document("check", *paths, *FIRST, env=env, status=None)["files"]
    assert "unknown" not in [file["verdict"] for file in files]
    return {Path(file["path"]).name: file["verdict"] != "fails" for file in files}


def compile_all(folder, text, builds):
    (folder / "k.cu").write_text(text)
    tool("nvcc")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: make("nvcc", *builds[name].split(), folder / "k.cu", "-o", folder / name), builds))
    return [folder / name for name in builds]


@pytest.fixture(scope="module")
def fresh_images(tmp_path_factory):
    builds = {}
    for target in "75", "80", "86", "89", "90", "90a", "100", "100f", "120":
        builds[f"{target}.cubin"] = f"-cubin -arch=sm_{target}"
        builds[f"{target}.ptx"] = f"-ptx -arch=compute_{target}"
        builds[f"both{target}.fatbin"] = f"-fatbin -arch=sm_{target}"
        builds[f"sass{target}.fatbin"] = (
            f"-fatbin -Xfatbin=-compress-all -gencode arch=compute_{target},code=sm_{target}"
        )
    return compile_all(tmp_path_factory.mktemp("images"), KERNEL, builds)


@pytest.mark.parametrize("env", JIT_SETTINGS, ids=str)
def test_verdicts_equal_the_drivers(fresh_images, env):
    paths = fresh_images + sorted(IMAGES.iterdir())
    if env:  # The variables are documented for choosing among the images of a fat binary.
        paths = [path for path in paths if path.suffix == ".fatbin"]
    statuses = execute(sys.executable, "-c", CONTEXT + LOAD, *paths, env=env | {"CUDA_CACHE_DISABLE": 1}).stdout.split()
    assert passes(paths, env) == {path.name: status == "0" for path, status in zip(paths, statuses)}


def test_programs_run_exactly_when_they_are_said_to(tmp_path):
    native = gpuscope("arch", "--format", "nvcc", *FIRST).stdout
    builds = {
        "native": native,
        "old_with_ptx": "-arch=sm_75",
        "old_without_ptx": "-gencode arch=compute_75,code=sm_75",
        "too_new": "-arch=sm_120",
        "relocatable_with_ptx": "-rdc=true -arch=sm_75",
        "relocatable_without_ptx": "-rdc=true -gencode arch=compute_75,code=sm_75",
    }
    programs = compile_all(tmp_path, KERNEL + MAIN, builds)
    ran = {program.name: execute(program, status=None).returncode == 0 for program in programs}
    assert ran["native"]
    assert passes(programs, {}) == ran


def test_counts_equal_cuobjdumps_on_every_library_of_the_toolkit():
    toolkit = Path(tool("nvcc")).resolve().parents[1]
    libraries = {path.resolve() for pattern in ("lib*/*.so.*", "lib*/*.a") for path in toolkit.glob(pattern)}
    assert libraries
    tool("cuobjdump")
    with ThreadPoolExecutor() as pool:
        theirs = dict(zip(map(str, libraries), pool.map(cuobjdump_counts, libraries)))
    ours = collections.defaultdict(collections.Counter)
    for file in document("inspect", *libraries)["files"]:
        for (kind, target), count in images(file).items():
            if kind != "lto":
                ours[file["path"]][kind, target.rstrip("f")] += count
    assert ours == {path: counts for path, counts in theirs.items() if counts}


def test_the_launch_runs_and_leaves_a_busy_gpu_alone():
    assert document("check", "--launch", *FIRST)["verdict"] == "runs"
    job = [sys.executable, "-c", CONTEXT + "print(flush=True); sys.stdin.read()"]
    with subprocess.Popen(job, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
        assert running.stdout.readline()
        assert "in use" in document("check", *FIRST, status=4)["gpus"][0]["reason"]
        assert document("check", "--launch", *FIRST)["verdict"] == "runs"


@pytest.mark.parametrize(
    "row", list(csv.DictReader((DATA / "h100/cufft.csv").read_text().splitlines())), ids=lambda row: row["block"]
)
def test_cufft_gives_the_recorded_sizes(row):
    if column("compute_cap", *FIRST) != ["9.0"]:
        pytest.skip("the sizes were recorded on an H100")
    image = [f"--{key.replace('_', '-')}={row[key]}" for key in ("width", "height", "tile", "max_shift")]
    gpu = document("plan", "fft", *image, "--launch", *FIRST)["gpus"][0]
    assert (gpu["forward_bytes"], gpu["inverse_bytes"]) == (int(row["r2c_bytes"]), int(row["c2r_bytes"])), gpu
    assert gpu["fits"]
