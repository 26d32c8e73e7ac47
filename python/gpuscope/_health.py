"""Whether GPUs are healthy, and if not, why."""

from __future__ import annotations

import ctypes

from ._library import LAUNCH, c_integer, c_selection, call_for_json
from ._machine import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._library import Words
    from ._machine import Path


def doctor(
    source: Path | None = None,
    *,
    gpus: Words = (),
    where: str | None = None,
    ignore: Words = (),
    expect_gpus: int | None = None,
    launch: bool = False,
) -> dict[str, Any]:
    """As `gpuscope doctor --json`: its "health" is ok, warning, unknown or failed, and its "findings" say why.

    It answers even where the driver does not start, crashes or hangs.
    """
    expected = c_integer(-1) if expect_gpus is None else c_integer(expect_gpus, 0)
    arguments = (system(source), c_selection(gpus, where, ignore), expected, LAUNCH * launch)
    return call_for_json("doctor", *arguments, ctypes.byref(ctypes.c_int()))
