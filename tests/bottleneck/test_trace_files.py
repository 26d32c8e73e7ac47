"""Traces that were saved in other ways, or damaged."""

import pytest

from harness import document, gpuscope
from traces import RECORDED, Trace

WHOLE = (RECORDED / "torch_two_workers.trace").read_text()
LINES = WHOLE.splitlines(keepends=True)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "it is empty"),
        ('{"schema": 1, "gpus": []}', "it is not a trace"),
        (WHOLE[:200], "header is damaged or cut off"),
        (WHOLE[:-20], "is damaged or cut off"),
        ("".join(LINES[:-3]), "its header says"),
        (WHOLE + WHOLE, "is damaged"),
        (WHOLE.replace('"gpuscope_trace":1', '"gpuscope_trace":2'), "not version 1"),
        ("".join([*LINES[:2], LINES[3], LINES[2], *LINES[4:]]), "'time' should be after"),
        (LINES[0] + "[" * 100_000, "sample 1 of"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_damage_is_named(content, complaint):
    assert complaint in gpuscope("bottleneck", "--replay", "-", input=content, status=2).stderr


def test_an_impossible_reading_is_refused(tmp_path):
    path = Trace("torch_two_workers").change("activity.sm", 250).save(tmp_path / "t")
    assert "'activity.sm' should be a number from 0" in gpuscope("bottleneck", "--replay", path, status=2).stderr


def test_a_file_over_the_limit_is_refused(tmp_path):
    with (tmp_path / "t").open("wb") as file:
        file.truncate(33 << 20)
    assert "limit of 32 MiB" in gpuscope("bottleneck", "--replay", tmp_path / "t", status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_trace_that_went_through_windows_is_the_same(tmp_path, encoding):
    (tmp_path / "t").write_bytes(WHOLE.replace("\n", "\r\n").encode(encoding))
    assert document("bottleneck", "--replay", tmp_path / "t") == document("bottleneck", "--replay", "-", input=WHOLE)


def test_a_command_from_a_trace_stays_text(tmp_path):
    trace = Trace("torch_two_workers")
    trace.header["processes"][0]["command"] = "evil\x1b[2J\nname"
    text = gpuscope("bottleneck", "--replay", trace.save(tmp_path / "t")).stdout
    assert "evil" in text and "\x1b" not in text and "\nname" not in text
