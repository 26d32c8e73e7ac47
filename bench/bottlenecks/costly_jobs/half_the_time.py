"""Saturates the memory for about half of the time."""

from _bursts import run

run(copies=(80, 160), pause=(0.08, 0.16))
