"""`python -m gpuscope` runs the tool that came with this package, for where its folder is not on the PATH."""

from __future__ import annotations

import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

_NAME = "gpuscope.exe" if os.name == "nt" else "gpuscope"


def _tool() -> Path:
    if library := os.environ.get("GPUSCOPE_LIBRARY"):
        candidates = [Path(library).with_name(_NAME), Path(library).parent.parent / "bin" / _NAME]
    else:
        candidates = [Path(file.locate()) for file in metadata.files("gpuscope") or () if file.name == _NAME]
        # `pip install --target` moves the tool after it has recorded its place.
        candidates.append(Path(__file__).parent.parent / "bin" / _NAME)
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    sys.exit(f"gpuscope: the tool is not at {' or '.join(map(str, candidates))}; install the package again")


if __name__ == "__main__":
    command = [str(_tool()), *sys.argv[1:]]
    if os.name == "nt":  # Windows cannot replace a process.
        sys.exit(subprocess.call(command))
    import signal

    # Python ignores these two, and the tool and its commands would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(command[0], command)
