"""Which NVIDIA GPUs you have, what runs on them, which to use, and how they are doing.

Listing GPUs leaves CUDA uninitialised, so a later fork is safe. Only `cache.l2`, the `cuda.*` attributes and
`snapshot()` initialise it.
"""

from ._card_test import test
from ._compatibility import arch, check, inspect
from ._errors import (
    BadInput,
    DriverError,
    DriverMismatch,
    DriverTimeout,
    Error,
    NoDriver,
    NoGpu,
    NoMatch,
    NoSuchGpu,
    UnknownField,
)
from ._gpu import Gpu
from ._health import doctor
from ._library import library as _library
from ._machine import current, gpu, gpus, snapshot
from ._sharing import Reservation, pick, reservations, reserve

__version__: str = _library.gpuscope_release().decode()

__all__ = [
    "BadInput",
    "DriverError",
    "DriverMismatch",
    "DriverTimeout",
    "Error",
    "Gpu",
    "NoDriver",
    "NoGpu",
    "NoMatch",
    "NoSuchGpu",
    "Reservation",
    "UnknownField",
    "arch",
    "check",
    "current",
    "doctor",
    "gpu",
    "gpus",
    "inspect",
    "pick",
    "reservations",
    "reserve",
    "snapshot",
    "test",
]
