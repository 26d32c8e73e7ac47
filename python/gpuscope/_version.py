from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Union

    Comparable = Union[str, tuple[int, ...]]


class Version(str):
    """A string such as "12.1" that orders as a version: it is later than "8.0", and than (8, 0)."""

    __slots__ = ()

    @property
    def numbers(self) -> tuple[int, ...]:
        return tuple(map(int, self.split(".")))

    def _minus(self, other: Comparable) -> int:
        """Negative if this is the earlier. "9" and "9.0" are level."""
        if not isinstance(other, (str, tuple)):
            raise TypeError(f'compare a version with text such as "8.0" or a tuple, not with {type(other).__name__}')
        try:
            theirs = other if isinstance(other, tuple) else Version(other).numbers
        except ValueError:
            raise ValueError(f'{other!r} is not a version such as "8.0"') from None
        ours = self.numbers
        ours, theirs = ours + (0,) * (len(theirs) - len(ours)), theirs + (0,) * (len(ours) - len(theirs))
        return (ours > theirs) - (ours < theirs)

    def __lt__(self, other: Comparable) -> bool:
        return self._minus(other) < 0

    def __le__(self, other: Comparable) -> bool:
        return self._minus(other) <= 0

    def __gt__(self, other: Comparable) -> bool:
        return self._minus(other) > 0

    def __ge__(self, other: Comparable) -> bool:
        return self._minus(other) >= 0
