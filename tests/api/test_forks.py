"""The library in a host that forks, and with a driver that hangs."""

import sys

import pytest

from harness import PYTHON_PACKAGE, ROOT, execute

pytestmark = pytest.mark.unsanitized


def python(*arguments, **options):
    return execute(sys.executable, *arguments, env=PYTHON_PACKAGE, **{"sim": "h100"} | options)


def test_the_stand_in_forks_as_the_real_driver_does():
    """Measured on an H100 with driver 580: 1 until nvmlInit, and 17 from that once the descriptors are closed."""
    code = """if True:
        import ctypes, os
        nvml, count = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.byref(ctypes.c_uint())
        assert nvml.nvmlInit_v2() == 0
        for closes in (False, True):
            if os.fork() == 0:
                if closes:
                    os.closerange(3, 256)
                before = nvml.nvmlDeviceGetCount_v2(count)
                print(before, nvml.nvmlInit_v2(), nvml.nvmlDeviceGetCount_v2(count), flush=True)
                os._exit(0)
            os.wait()
    """
    assert python("-c", code).stdout == "1 0 0\n1 17 1\n"


def test_children_forked_under_a_reading_thread_read_rightly():
    python(ROOT / "tests/api/forks.py", "under_a_reading_thread", 20, faults=["slow"])


def test_every_call_works_after_every_other():
    python(ROOT / "tests/api/forks.py", "every_call_after_every_other")


def test_a_child_of_a_process_that_started_cuda_is_told_to_spawn():
    code = """if True:
        import gpuscope, os
        gpuscope.gpu(0)["cache.l2"]
        if os.fork() == 0:
            report = gpuscope.doctor()
            print(report["gpus"][0]["health"], report["findings"][0]["id"], report["findings"][0]["fix"], flush=True)
            gpuscope.gpu(0).test_launch()
        os.wait()
    """
    result = python("-c", code)
    assert result.stdout.startswith("ok forked")
    assert "'spawn'" in result.stdout
    assert "forked from one that had started CUDA" in result.stderr


@pytest.mark.parametrize(
    "call", ["cuda_handle(device, ctypes.byref(ctypes.c_int()))", "symbol(system, b'cuInit', out)"]
)
def test_what_starts_cuda_obeys_the_timeout(call):
    code = f"""if True:
        import ctypes, os
        library = ctypes.CDLL(os.environ["GPUSCOPE_LIBRARY"])
        system, device, out = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.byref(ctypes.c_void_p())
        assert library.gpuscope_open_live(ctypes.c_double(2), 0, ctypes.byref(system)) == 0
        assert library.gpuscope_find(system, b"0", ctypes.byref(device)) == 0
        os._exit(library.gpuscope_{call})
    """
    timed_out = 5
    python("-c", code, faults=["hang=cuInit"], status=timed_out, timeout=30)
