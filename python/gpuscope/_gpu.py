from __future__ import annotations

import ctypes

from ._library import (
    FULL_COMMANDS,
    NO_READING,
    SHORT_BUFFER,
    Handle,
    c_integer,
    c_text,
    call,
    call_for_flag,
    call_for_json,
    last_error,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# gpuscope_type
_BOOLEAN, _INTEGER, _REAL = 0, 1, 2


class Gpu:
    """One GPU or MIG instance. On the live machine, every question is asked anew."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def __getitem__(self, field: str) -> Any:
        """A bool, int, float or str in the field's unit, or None if there is no reading."""
        name, kind = c_text(field), ctypes.c_int()
        call("field_type", name, ctypes.byref(kind))
        if kind.value > _REAL:
            return self._text(name)
        number = ctypes.c_double() if kind.value == _REAL else ctypes.c_int64()
        getter = "get_real" if kind.value == _REAL else "get_integer"
        if call(getter, self._handle, name, ctypes.byref(number), allow=(NO_READING,)):
            return None
        return bool(number.value) if kind.value == _BOOLEAN else number.value

    def reason(self, field: str) -> str | None:
        """Why the field has no reading, such as "not supported"; None if it has one."""
        return last_error() if self[field] is None else None

    def sample(self, *fields: str) -> dict[str, Any]:
        """Several fields, read together."""
        frozen = Gpu(Handle.made_by("sample", self._handle, c_text(",".join(fields)), free="device_free"))
        return {field: frozen[field] for field in fields}

    def processes(self) -> list[dict[str, Any]] | None:
        """As `gpuscope ps --json` gives them; None if they cannot be listed."""
        processes: list[dict[str, Any]] | None = self._lists().get("processes")
        return processes

    def owners(self) -> list[dict[str, Any]] | None:
        """The users, Slurm jobs and pods that hold it, with or without a process; None if that cannot be told."""
        owners: list[dict[str, Any]] | None = self._lists().get("owners")
        return owners

    def instances(self) -> list[str]:
        """The UUIDs of its MIG instances, which `gpuscope.gpu()` takes."""
        return [instance["uuid"] for instance in self._lists().get("instances", [])]

    def meets(self, condition: str) -> bool:
        return call_for_flag("meets", self._handle, c_text(condition))

    def can_access(self, peer: Gpu) -> bool:
        """Whether CUDA lets kernels on this GPU use the other's memory."""
        return call_for_flag("can_access", self._handle, peer._handle)

    def test_launch(self) -> None:
        """Runs a tiny kernel, in a child process unless this one has started CUDA. Raises if that fails."""
        call("test_launch", self._handle)

    def plan_occupancy(self, threads: int, registers: int, shared: int = 0) -> dict[str, Any]:
        return self._plan("plan_occupancy", threads, registers, shared)

    def plan_fft(self, width: int, height: int, tile: int, max_shift: int) -> dict[str, Any]:
        return self._plan("plan_fft", width, height, tile, max_shift)

    def __repr__(self) -> str:
        return f"<gpuscope.Gpu {self['index']}: {self['name']}>"

    def _text(self, name: bytes) -> str | None:
        size = ctypes.c_size_t(128)
        while True:
            buffer = ctypes.create_string_buffer(size.value)
            outcomes = (NO_READING, SHORT_BUFFER)
            status = call("get_text", self._handle, name, buffer, size, ctypes.byref(size), allow=outcomes)
            if status != SHORT_BUFFER:
                return None if status else buffer.value.decode(errors="replace")

    def _lists(self) -> dict[str, Any]:
        return call_for_json("describe", self._handle, b"uuid", FULL_COMMANDS)

    def _plan(self, name: str, *numbers: int) -> dict[str, Any]:
        return call_for_json(name, self._handle, *map(c_integer, numbers), ctypes.byref(ctypes.c_int()))
