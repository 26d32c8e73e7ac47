"""Our declarations against NVIDIA's own headers, which tests/requirements.txt installs."""

import re
from importlib.metadata import files
from pathlib import Path

import pytest

from harness import ROOT, execute

# cuFFT's package is 200 MB, too much to install for a header.
TOOLKIT_HEADERS = Path("/usr/local/cuda/include")


def header(package, name):
    return next(file.locate() for file in files(package) if file.name == name)


@pytest.fixture(scope="module")
def nvml_h():
    return header("nvidia-nvml-dev", "nvml.h")


@pytest.fixture(scope="module")
def cuda_h():
    return header("nvidia-cuda-runtime", "cuda.h")


def compile_declarations(nvml_h, cuda_h, *flags):
    folders = [f"-I{ROOT}/include", f"-I{ROOT}/src", f"-isystem{nvml_h.parent}", f"-isystem{cuda_h.parent}"]
    execute("c++", "-std=c++20", "-fsyntax-only", "-w", *folders, *flags, ROOT / "tests/abi/declarations.cpp")


def test_sizes_offsets_constants_and_parameters_agree(nvml_h, cuda_h):
    compile_declarations(nvml_h, cuda_h)


@pytest.mark.skipif(not (TOOLKIT_HEADERS / "cufft.h").exists(), reason="no CUDA toolkit with cuFFT")
def test_those_of_cufft_agree(nvml_h, cuda_h):
    compile_declarations(nvml_h, cuda_h, "-DWITH_CUFFT", f"-isystem{TOOLKIT_HEADERS}")


def test_every_cuda_attribute_has_its_name_and_number(cuda_h):
    theirs = re.findall(r"^\s+CU_DEVICE_ATTRIBUTE_(\w+)\s*=\s*(\d+)", cuda_h.read_text(), re.MULTILINE)
    ours = re.findall(r"ATTRIBUTE\((\d+), (\w+),", (ROOT / "include/gpuscope/cuda_attributes.inc").read_text())
    assert {(name.upper(), number) for number, name in ours} <= set(theirs)
    assert {number for number, _ in ours} == {number for _, number in theirs}


@pytest.mark.parametrize(
    ("table", "constants"),
    [
        ("compute_modes", "NVML_COMPUTEMODE_"),
        ("addressing_modes", "NVML_DEVICE_ADDRESSING_MODE_"),
        ("fabric_states", "NVML_GPU_FABRIC_STATE_"),
        ("fabric_summaries", "NVML_GPU_FABRIC_HEALTH_SUMMARY_"),
        ("fabric_flags", "NVML_GPU_FABRIC_HEALTH_MASK_ROUTE_RECOVERY_"),
        ("virtualization_modes", "NVML_GPU_VIRTUALIZATION_MODE_"),
    ],
)
def test_enumerations_are_in_the_headers_order(nvml_h, table, constants):
    source = (ROOT / "src/model/field_words.hpp").read_text()
    words = re.findall(r'"([^"]*)"', re.search(table + r"\[\] = \{(.*?)\}", source, re.DOTALL)[1])
    theirs = re.findall(rf"^\s*(?:#define\s+)?{constants}(\w+)\s+=?\s*(\d+)", nvml_h.read_text(), re.MULTILINE)
    assert {int(number): name for name, number in theirs} == {
        number: word.replace("-", "").upper() or "NOT_SUPPORTED" for number, word in enumerate(words)
    }
