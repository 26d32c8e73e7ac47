"""Whether programs, packages and images run on a machine's GPUs, and what to build for them."""

from __future__ import annotations

import ctypes

from ._errors import BadInput
from ._library import LAUNCH, PTX, Handle, c_optional, c_text, c_texts, call_for_json, call_for_text
from ._machine import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from . import types
    from ._machine import Path, Source


def inspect(*paths: Path) -> types.Inspection:
    """The GPU code in files, archives and folders, as `gpuscope inspect --json` gives it."""
    found: types.Inspection = call_for_json("inspect", *c_texts(paths))
    return found


def check(
    *paths: Path,
    source: Source = None,
    target: str | None = None,
    cuda: str | None = None,
    require: str | None = None,
    launch: bool = False,
    driver: str | None = None,
    ignore: str | Iterable[str] = (),
) -> types.CheckReport:
    """Whether the files run on the visible GPUs, or on a `target` such as "sm_120" or "T4". See its "verdict".

    `cuda` ("12.8") or `driver` ("535.104") judges for another driver. `ignore` names packages, ids of problems and
    globs of files to leave out.
    """
    if target is not None and source is not None:
        raise BadInput("give a source or a target, not both")
    machine = system(source) if target is None else Handle.made_by("open_targets", c_text(target), free="close")
    ignored = c_texts([ignore] if isinstance(ignore, str) else ignore)
    options = (c_optional(require), c_optional(cuda), c_optional(driver), *ignored, LAUNCH * launch)
    verdict = ctypes.byref(ctypes.c_int())
    report: types.CheckReport = call_for_json("check_with", machine, *c_texts(paths), *options, verdict)
    return report


def arch(source: Source = None, *, format: str = "cmake", ptx: bool = False) -> str:
    """The visible GPUs' build targets, for "cmake", "torch" or "nvcc"."""
    return call_for_text("arch", system(source), c_text(format), PTX * ptx)
