"""Saturates the memory, with short pauses."""

from _bursts import run

run(copies=(100, 400), pause=(0.01, 0.05))
