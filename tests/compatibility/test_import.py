"""--import with the real Python and the real loader, on packages that stand in for the frameworks."""

import time

import pytest

from harness import document, gpuscope
from made_up_packages import GENERAL, elf, make_venv, package

TORCH = """
import os, types
assert os.environ["CUDA_VISIBLE_DEVICES"].startswith("GPU-")
from . import version
class Tensor(float):
    def __matmul__(self, other): return Tensor(PRODUCT)
    def sum(self): return self
    def item(self): return self
def ones(*shape, device): return Tensor()
nn = types.SimpleNamespace(functional=types.SimpleNamespace(conv2d=lambda image, weights: Tensor(64)))
"""


def module(source, name="kernels"):
    return package(f"{name}-1.0", {f"{name}/__init__.py": source, f"{name}/_C.so": elf(GENERAL)})


def torch(product):
    files = {"torch/__init__.py": TORCH.replace("PRODUCT", product), "torch/version.py": "cuda = '12.8'\n"}
    return package("torch-2.8.0", files | {"torch/_C.so": elf(GENERAL)})


def by_name(report):
    return {each["name"]: each for each in report["packages"]}


def test_nothing_runs_without_the_flag(tmp_path):
    venv = make_venv(tmp_path / "venv", module(f"open({str(tmp_path / 'ran')!r}, 'w').close()"))
    assert document("check", venv, "--target=T4")["packages"][0]["imported"] is None
    assert not (tmp_path / "ran").exists()
    report = document("check", venv, "--target=T4", "--import")
    assert report["packages"][0]["imported"] is True
    assert (tmp_path / "ran").exists()
    assert "ran nothing on a GPU" in report["notes"][0]


def test_each_way_to_fail_is_a_result(tmp_path):
    cases = {
        "raises": ("import ctypes; ctypes.CDLL('libabsent.so.3')", "import raises failed: OSError: libabsent.so.3"),
        "crashes": ("import ctypes; ctypes.string_at(0)", "import crashes crashed: Segmentation fault"),
        "quits": ("import os; print('no license', flush=True); os._exit(0)", "exit status 0, after: no license"),
        "hangs": ("import time; time.sleep(100)", "import hangs did not end within 2 s"),
        "shouts": ("raise ValueError('\\x1b[2J' * 10**6)", "ValueError: \ufffd[2J"),
    }
    packages = [module(source, name) for name, (source, _) in cases.items()]
    venv = make_venv(tmp_path, *packages, module("print('x' * 10**6)", "works"))
    start = time.monotonic()
    found = by_name(document("check", venv, "--target=T4", "--import", "--import-timeout=2s", status=1))
    assert time.monotonic() - start < 60
    for name, (_, reason) in cases.items():
        assert (found[name]["verdict"], found[name]["imported"]) == ("fails", False)
        assert reason in found[name]["reason"]
    assert (found["works"]["verdict"], found["works"]["imported"]) == ("runs", True)


def test_an_import_that_needs_the_driver_cannot_be_tried_for_a_target(tmp_path):
    venv = make_venv(tmp_path, module("raise ImportError('libcuda.so.1: cannot open shared object file')"))
    [kernels] = document("check", venv, "--target=T4", "--import")["packages"]
    assert kernels["imported"] is None
    assert "without a GPU" in kernels["note"]


@pytest.mark.parametrize(
    ("product", "status", "imported", "reason"),
    [
        ("512", 0, True, "computes correctly on the GPU"),
        ("511", 1, False, "the result is 511.0, and should be 512"),
        ("(_ for _ in ()).throw(RuntimeError('CUDA error: out of memory'))", 0, None, "machine code"),
    ],
)
def test_a_framework_computes(tmp_path, product, status, imported, reason):
    [found] = document("check", make_venv(tmp_path, torch(product)), "--import", sim="h100", status=status)["packages"]
    assert found["imported"] is imported
    assert reason in found["reason"]


def test_a_silent_fall_back_to_the_cpu(tmp_path):
    source = """
import sys
def get_available_providers(): return ["CUDAExecutionProvider", "CPUExecutionProvider"]
class InferenceSession:
    def __init__(self, model, providers): print("libcudnn.so.9: cannot open shared object file", file=sys.stderr)
    def disable_fallback(self): pass
    def get_providers(self): return ["CPUExecutionProvider"]
"""
    files = {"onnxruntime/__init__.py": source, "onnxruntime/capi/state.so": elf(GENERAL)}
    venv = make_venv(tmp_path, package("onnxruntime_gpu-1.22.0", files))
    [found] = document("check", venv, "--import", sim="h100", status=1)["packages"]
    assert found["reason"].endswith("falls back to the CPU: libcudnn.so.9: cannot open shared object file")


def test_the_current_folder_is_not_imported_from(tmp_path, monkeypatch):
    (tmp_path / "json.py").write_text("raise SystemExit('shadowed')")
    monkeypatch.chdir(tmp_path)
    venv = make_venv(tmp_path / "venv", module(""))
    assert document("check", venv, "--target=T4", "--import")["packages"][0]["imported"] is True


def test_it_needs_an_interpreter(tmp_path):
    assert "needs a Python interpreter" in gpuscope("check", tmp_path, "--target=T4", "--import", status=2).stderr
