"""Simulated machines with a reading changed, or with a kernel log."""

import json
import shlex
from pathlib import Path

from harness import TOOL, execute, in_sysroot, shipped

HERE = Path(__file__).parent
UPTIME = 1_000_000


def edited(changes, gpus=(3,), machine="h100x8"):
    """A shipped machine with these readings on these GPUs. The change "links" cuts every NVLink."""
    snapshot = shipped(machine)
    for gpu in (snapshot["gpus"][index] for index in gpus):
        gpu |= {field: value for field, value in changes.items() if field != "links"}
        if "links" in changes:
            gpu["links"] = [{"index": link["index"], "active": False} for link in gpu["links"]]
    return snapshot


def write_log(path, *lines):
    """As /dev/kmsg has them. A line is its text, and then 100 s old, or its age in seconds and its text."""
    aged = ((100, line) if isinstance(line, str) else line for line in lines)
    records = (f"4,{number},{(UPTIME - age) * 10**6},-;{text}\n" for number, (age, text) in enumerate(aged))
    path.write_text("".join(records))
    return path


def with_log(log, *arguments, status=None, **options):
    """The JSON of a command on a simulated machine whose kernel log is this file."""
    setup = in_sysroot(f"mkdir -p dev && cp {shlex.quote(str(log))} dev/kmsg && echo {UPTIME}.0 > proc/uptime")
    return json.loads(execute(*setup, TOOL, *arguments, "--json", status=status, **options).stdout)
