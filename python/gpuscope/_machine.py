"""Questions about a whole machine.

A `source` is a snapshot, an `nvidia-smi -q -x` dump or a shipped machine's name; None is this machine.
"""

from __future__ import annotations

import ctypes

from ._gpu import Gpu
from ._library import (
    FULL_COMMANDS,
    REDACT,
    VISIBLE,
    Handle,
    c_optional,
    c_text,
    call,
    call_for_json,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike
    from typing import Any, Union

    Path = Union[str, PathLike[str]]

_MOST_GPUS = 1024
_live = Handle.made_by("open_live", ctypes.c_double(10), 0, free="close")
# Never closed: shutting the driver down would only slow the interpreter's exit.
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_live))


def system(source: Path | None) -> Handle:
    return _live if source is None else Handle.made_by("open_recording", c_text(source), free="close")


def gpus(source: Path | None = None, where: str | None = None, *, visible: bool = False) -> list[Gpu]:
    """The GPUs that meet a condition such as "cc>=8.0". With `visible`, those that CUDA shows, in its order."""
    addresses, count = (ctypes.c_void_p * _MOST_GPUS)(), ctypes.c_size_t()
    room = ctypes.c_size_t(_MOST_GPUS)
    call("devices", system(source), c_optional(where), VISIBLE * visible, addresses, room, ctypes.byref(count))
    return [Gpu(Handle(address, "device_free")) for address in addresses[: count.value]]


def gpu(reference: int | str, source: Path | None = None) -> Gpu:
    """By index, "cuda:N", UUID or PCI bus id."""
    return Gpu(Handle.made_by("find", system(source), c_text(str(reference)), free="device_free"))


def current() -> Gpu:
    """The calling thread's current CUDA device, or CUDA's device 0 if it has no context."""
    return Gpu(Handle.made_by("current", _live, free="device_free"))


def snapshot(source: Path | None = None, *, redact: bool = False, full_commands: bool = False) -> dict[str, Any]:
    """The whole machine, ready for json.dump."""
    return call_for_json("snapshot", system(source), REDACT * redact | FULL_COMMANDS * full_commands)
