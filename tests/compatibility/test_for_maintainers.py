"""--strict, names of targets, nvcc, and images with forward-compatibility libraries."""

import pytest

from harness import document, gpuscope
from made_up_packages import GENERAL, Symlink, container, docker_image, elf, make_venv, package, tar, write, zipped


def wheel(folder, name, code):
    file = f"{name}-1.0-cp312-cp312-linux_x86_64.whl"
    return write(folder, {file: zipped(package(f"{name}-1.0", {f"{name}/_C.so": elf(code)}))}) / file


def test_strict_counts_every_set_of_kernels(tmp_path):
    path = wheel(tmp_path, "mine", container("75 80 90") + container("80 90"))
    assert document("check", path, "--target=T4")["verdict"] == "runs"
    assert document("check", path, "--target=A100,H100", "--strict")["verdict"] == "runs"
    for named in (path, f"{tmp_path}/"):
        [gpu] = document("check", named, "--target=T4", "--strict", status=1)["gpus"]
        assert "in 1 of its 2 sets of kernels, no code for sm_75" in gpu["reason"]
        assert gpu["fix"] == "rebuild mine with -gencode arch=compute_75,code=sm_75"


def test_strict_sees_a_set_that_needs_the_jit(tmp_path):
    path = wheel(tmp_path, "mine", container("70 75 80") + container("p70"))
    assert document("check", path, "--target=T4", "--strict", "--no-jit", status=1)["verdict"] == "jit"


def test_strict_wants_gpu_code_in_each_path(tmp_path):
    paths = [wheel(tmp_path, "good", GENERAL), wheel(tmp_path, "plain", b"")]
    assert document("check", *paths, "--target=T4")["verdict"] == "runs"
    [gpu] = document("check", *paths, "--target=T4", "--strict", status=1)["gpus"]
    assert "plain" in gpu["reason"]
    assert document("check", *paths, "--target=T4", "--strict", "--ignore=plain-*")["verdict"] == "runs"


def test_a_product_keeps_its_name(tmp_path):
    text = gpuscope("check", wheel(tmp_path, "mine", GENERAL), "--target=L4,sm_90").stdout
    assert [line.split("  ")[0] for line in text.splitlines()[1:3]] == ["L4 (sm_89)", "sm_90"]


def test_arch_for_targets():
    assert gpuscope("arch", "--target=RTX 5090,T4", "--target=90a").stdout == "75;90a;120\n"
    assert gpuscope("arch", "--target=1080ti,1660,4090").stdout == "61;75;89\n"


def toolkit(folder, number):
    return {"CUDA_HOME": write(folder, {"bin/nvcc": "", "include/cuda.h": f"#define CUDA_VERSION {number}\n"})}


@pytest.mark.parametrize(
    ("number", "target", "note"),
    [(13000, "GTX 1080", "CUDA 12.9 or older"), (12040, "RTX 5090", "CUDA 12.8 or newer"), (12080, "GTX 1080", "")],
)
def test_arch_says_what_nvcc_cannot_build(tmp_path, number, target, note):
    errors = gpuscope("arch", "--target", target, env=toolkit(tmp_path, number)).stderr
    assert note in errors if note else not errors


@pytest.mark.parametrize(("number", "notes"), [(13000, 1), (12040, 0)])
def test_nvcc_of_another_major_than_torch_is_a_note(tmp_path, number, notes):
    torch = package("torch-2.8.0", {"torch/version.py": "cuda = '12.8'\n", "torch/_C.so": elf(GENERAL)})
    report = document(
        "check", make_venv(tmp_path / "venv", torch), "--target=T4", env=toolkit(tmp_path / "cuda", number)
    )
    assert ["cannot build extensions for torch 2.8.0" in each for each in report["notes"]] == [True] * notes


@pytest.mark.parametrize(
    ("target", "driver", "compat", "verdict"),
    [
        ("H100", "570.133", True, "runs"),
        ("H100", "570.133", False, "fails"),
        ("RTX 4090", "570.133", True, "fails"),
        ("H100", "560.35", True, "fails"),  # The image does not list that branch.
    ],
)
def test_forward_compatibility_libraries(tmp_path, target, driver, compat, verdict):
    """Laid out as nvidia/cuda:13.0.0-base is."""
    files = {
        "usr/local/cuda": Symlink("cuda-13.0"),
        "usr/lib/libcudart.so.13": elf(soname="libcudart.so.13"),
        "app/main": elf(GENERAL, needs=("libcudart.so.13",), program=True),
    }
    if compat:
        files["usr/local/cuda-13.0/compat/libcuda.so.580.65.06"] = elf(soname="libcuda.so.1")
    requirement = "NVIDIA_REQUIRE_CUDA=cuda>=13.0 brand=nvidia,driver>=570,driver<571"
    write(tmp_path, {"image.tar": tar(docker_image(files, variables=[requirement]))})
    words = ("check", tmp_path / "image.tar", "--target", target, "--driver", driver)
    assert document(*words, status=int(verdict == "fails"))["verdict"] == verdict
