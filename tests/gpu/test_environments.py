"""The environment that runs these tests, and broken copies of it, against what really happens on the GPU."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

from binaries import make
from harness import document, execute, needs_gpu
from made_up_packages import elf, for_aarch64, package, write

pytestmark = needs_gpu

TORCH = """
import torch, torchvision
image = torch.ones(1, 1, 8, 8, device="cuda")
assert torch.nn.functional.conv2d(image, image).item() == (image @ image).sum().item() / 8 == 64
assert torchvision.ops.nms(image[0, 0, :1, :4], image[0, 0, 0, :1], 0.5).tolist() == [0]
"""
JAX = "import jax; x = jax.numpy.ones((8, 8)); assert (x @ x).sum() == 512 and x.device.platform == 'gpu'"
CUPY = "import cupy; x = cupy.ones((8, 8)); assert cupy.sort(x @ x).sum() == 512"
KERNEL = """
__global__ void kernel() {}
extern "C" int launch() { kernel<<<1, 1>>>(); return cudaGetLastError(); }
"""


@pytest.fixture(scope="module")
def site():
    specs = [importlib.util.find_spec(name) or pytest.skip(f"no {name}") for name in ("torch", "torchvision")]
    return Path(specs[0].origin).parents[1]


@pytest.fixture
def copy(site, tmp_path):
    """Made of links. The folders that find one another by $ORIGIN, and the one to change, are real."""
    folder = tmp_path / "site-packages"
    folder.mkdir()
    for entry in site.iterdir():
        if entry.name in ("torch", "nvidia", "torchvision"):
            subprocess.run(["cp", "-rs", entry, folder], check=True)
        else:
            (folder / entry.name).symlink_to(entry)
    return folder


def replace(folder, files):
    """Never through a link, which leads to the real environment."""
    for name in files:
        (folder / name).unlink(missing_ok=True)
    write(folder, files)


def run(folder, program, env=None):
    variables = {"PYTHONPATH": folder, "PYTHONDONTWRITEBYTECODE": 1}
    return execute(sys.executable, "-S", "-c", program, env=variables | (env or {}), status=None)


def fails_as_it_really_does(folder, problem, real_error, program=TORCH, env=None):
    result = run(folder, program, env)
    print(result.stderr.strip().rpartition("\n")[2])
    assert result.returncode != 0
    assert real_error in result.stderr
    report = document("check", folder, env=env, status=1)
    print(report["gpus"][0]["reason"], report["gpus"][0]["fix"], sep="\n")
    assert problem in [each["id"] for each in report["problems"]] if problem else not report["problems"]
    return report


def test_the_environment_runs(site):
    programs = [TORCH, *(text for name, text in (("jax", JAX), ("cupy", CUPY)) if importlib.util.find_spec(name))]
    for program in programs:
        execute(sys.executable, "-c", program, env={"XLA_PYTHON_CLIENT_PREALLOCATE": "false"})
    report = document("check", site, "--no-jit")
    assert (report["verdict"], report["problems"]) == ("runs", [])
    assert {"torch": "runs"}.items() <= {each["name"]: each["verdict"] for each in report["packages"]}.items()


def test_a_whole_copy_runs(copy):
    assert run(copy, TORCH).returncode == 0
    assert document("check", copy)["verdict"] == "runs"


def test_a_missing_library(copy):
    next(copy.glob("nvidia/**/libcusparseLt.so.0")).unlink()
    fails_as_it_really_does(copy, "missing-library", "libcusparseLt.so.0: cannot open")


def test_a_library_hidden_by_one_that_lacks_a_symbol(copy, tmp_path):
    real = next(copy.glob("nvidia/**/libnvJitLink.so.*"))
    older = write(tmp_path / "older", {real.name: elf(soname=real.name, defines=("nvJitLinkCreate",))})
    env = {"LD_LIBRARY_PATH": older}
    # PyTorch loads its own copy first.
    assert run(copy, TORCH, env).returncode == 0
    assert document("check", copy, env=env)["verdict"] == "runs"

    module = elf(needs=(real,), uses=("nvJitLinkVersion",), runpath=real.parent)
    write(copy, package("linker-1.0", {"linker/_C.so": module}))
    program = f"import ctypes; ctypes.CDLL('{copy}/linker/_C.so')"
    assert run(copy, program).returncode == 0
    fails_as_it_really_does(copy, "missing-symbol", "undefined symbol: nvJitLinkVersion", program, env)


def test_a_package_installed_over_another(copy):
    older = elf(soname="libnccl.so.2", defines=("ncclAllReduce",))
    replace(copy, package("nvidia_nccl_cu11-2.14.3", {"nvidia/nccl/lib/libnccl.so.2": older}))
    fails_as_it_really_does(copy, "overwritten-files", "undefined symbol: nccl")


def test_an_extension_for_another_cpu(copy):
    module = next(copy.glob("torchvision/_C*.so"))
    replace(copy, {module.relative_to(copy): for_aarch64(module.read_bytes())})
    fails_as_it_really_does(copy, "wrong-platform", "torchvision")


def test_an_extension_for_another_gpu(copy, tmp_path):
    other = "120" if document("arch")["targets"] == "80" else "80"
    source = write(tmp_path, {"k.cu": KERNEL}) / "k.cu"
    flags = ["-shared", "-Xcompiler=-fPIC", f"-gencode=arch=compute_{other},code=sm_{other}"]
    make("nvcc", *flags, source, "-o", tmp_path / "k.so")
    write(copy, package("kernels-1.0", {"kernels/_C.so": (tmp_path / "k.so").read_bytes()}))
    program = f"import ctypes; assert not (error := ctypes.CDLL('{copy}/kernels/_C.so').launch()), error"
    report = fails_as_it_really_does(copy, None, "AssertionError: 209", program)
    assert [each["name"] for each in report["packages"] if each["verdict"] == "fails"] == ["kernels"]
