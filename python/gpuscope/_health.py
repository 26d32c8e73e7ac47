"""Whether GPUs are healthy, and if not, why."""

from __future__ import annotations

import ctypes

from ._errors import BadInput
from ._library import LAUNCH, c_integer, c_selection, call_for_json
from ._machine import c_fleet, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import types
    from ._library import Words
    from ._machine import Sources


def doctor(
    source: Sources = None,
    *,
    gpus: Words = (),
    where: str | None = None,
    ignore: Words = (),
    expect_gpus: int | None = None,
    launch: bool = False,
    timeout: float | None = None,
) -> types.DoctorReport:
    """As `gpuscope doctor --json`: its "health" is ok, warning, unknown or failed, and its "findings" say why.

    It answers even where the driver does not start, crashes or hangs. A list of sources is a fleet.
    """
    expected = c_integer(-1) if expect_gpus is None else c_integer(expect_gpus, 0)
    options, health = (c_selection(gpus, where, ignore), expected), ctypes.byref(ctypes.c_int())
    if not isinstance(source, (list, tuple)):
        arguments: tuple[object, ...] = (system(source, timeout), *options, LAUNCH * launch)
        name = "doctor"
    elif launch:
        raise BadInput("a test kernel can be launched only on this machine")
    else:
        name, arguments = "doctor_fleet", (*c_fleet(source, timeout), *options)
    report: types.DoctorReport = call_for_json(name, *arguments, health)
    return report
