"""The Python package, and through it the C API and the C++ function under both."""

import sys
import textwrap

import pytest

from harness import PYTHON_PACKAGE, execute

pytestmark = pytest.mark.unsanitized


def python(code, **options):
    prelude = "import ctypes, os, signal, gpuscope\nfrom pytest import raises\n"
    return execute(sys.executable, "-c", prelude + textwrap.dedent(code), env=PYTHON_PACKAGE, **options)


def test_verdicts_and_bad_input():
    code = """
        seen = []
        report = gpuscope.test([0, 1], only=["memory"], progress=lambda test, fraction: seen.append(fraction))
        assert [gpu["verdict"] for gpu in report["gpus"]] == ["pass", "fail"]
        assert seen and seen == sorted(seen) and 0 <= seen[0] <= seen[-1] <= 1
        assert gpuscope.test(0, only=" Host-Copy ")["verdict"] == "pass"
        raises(gpuscope.BadInput, gpuscope.test, only="everything")
        raises(gpuscope.BadInput, gpuscope.test, duration=-1)
        raises(gpuscope.BadInput, gpuscope.test, duration=float("nan"))
        raises(gpuscope.BadInput, gpuscope.test, ignore="no-such-finding")
        raises(gpuscope.NoMatch, gpuscope.test, where="cc>=10.0")
    """
    python(code, sim="h100x8", faults=["bad-memory:1"])


@pytest.mark.parametrize("start", ["", "assert ctypes.CDLL('libcuda.so.1').cuInit(0) == 0"], ids=["child", "thread"])
def test_an_interrupt_stops_the_run_and_the_next_can_start(start):
    code = f"""
        {start}
        sent = []
        def interrupt(test, fraction):
            if test == "sustained" and not sent:
                sent.append(os.kill(os.getpid(), signal.SIGINT))
        raises(KeyboardInterrupt, gpuscope.test, only="sustained", duration=600, progress=interrupt)
        raises(ZeroDivisionError, gpuscope.test, progress=lambda *_: 1 / 0)
        report = gpuscope.test(only="memory")
        assert report["verdict"] == "pass", report["gpus"][0]["reason"]
        assert report["gpus"][0]["tests"][0]["measured"] > 75
        assert "CUDA_VISIBLE_DEVICES" not in os.environ
    """
    python(code, sim="h100")
