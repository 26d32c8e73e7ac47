"""The library in a host that forks, on the real driver."""

import sys

from harness import PYTHON_PACKAGE, ROOT, execute, needs_gpu

pytestmark = needs_gpu


def program(name):
    return execute(sys.executable, ROOT / "tests/api/forks.py", name, env=PYTHON_PACKAGE, timeout=240).stdout


def test_a_hundred_children_forked_under_a_reading_thread_read_rightly():
    print("median and longest seconds of a child:", program("under_a_reading_thread"))


def test_a_data_loader_with_workers_and_a_logging_thread():
    program("with_a_data_loader")


def test_every_call_works_after_every_other_and_after_pytorch():
    program("after_pytorch_has_started_cuda")
