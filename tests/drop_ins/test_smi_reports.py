"""-q, dmon, nvlink and --query-remapped-rows, against what the real nvidia-smi printed."""

import re

import pytest

from harness import PUBLIC_DUMPS, execute, needs_public_dumps, save, shipped
from pastes import QUERY, SMI

CAPTURES = sorted(PUBLIC_DUMPS.glob("captures/*.txt"))


def smi(*arguments, sim=SMI / "job-q.txt", **options):
    return execute("nvidia-smi", *arguments, sim=sim, **options).stdout


def labels(report):
    return [line.partition(": ")[0] for line in report.splitlines()]


def real_sections(*titles):
    return "".join(re.search(rf"^    {title}\n(        .*\n)+", QUERY, re.MULTILINE)[0] for title in titles)


def test_the_report_has_the_real_ones_lines_and_says_the_same_or_nothing():
    ours = smi("-q")
    assert labels(ours) == labels(QUERY)
    # As in the XML, nvidia-smi leaves the GUID out on a card whose CSV has it.
    lines = zip(ours.splitlines(), QUERY.splitlines(), strict=True)
    pairs = [(our, real) for our, real in lines if not re.search("^Timestamp|Fabric GUID", real)]
    assert [(our, real) for our, real in pairs if our != real and not our.endswith(": N/A")] == []
    assert sum(our == real and ": " in our and not our.endswith("N/A") for our, real in pairs) > 100


@pytest.mark.parametrize(
    ("display", "titles"),
    [("ECC", ["ECC Mode", "ECC Errors"]), ("row_remapper,ECC", ["ECC Mode", "ECC Errors", "Remapped Rows"])],
)
def test_display_keeps_some_sections(display, titles):
    assert smi("-q", "-d", display).partition("GPU 00000000:00:06.0\n")[2] == real_sections(*titles) + "\n"


def test_remapped_rows():
    fields = "gpu_bus_id,remapped_rows.uncorrectable,remapped_rows.pending,remapped_rows.histogram.max"
    assert smi(f"--query-remapped-rows={fields}", "--format=csv").splitlines() == [
        fields.replace(",", ", "),
        "00000000:00:06.0, 0, No, 2560",
    ]
    assert "not a valid field" in smi("--query-remapped-rows=pid", "--format=csv", status=2)


def test_dmon_repeats_its_rows_under_one_header():
    lines = smi("dmon", "-c", 2, "-i", "1,2", "-s", "pm", sim="desktop").splitlines()
    assert [line.split()[:3] for line in lines[:2]] == [["#", "gpu", "pwr"], ["#", "Idx", "W"]]
    assert [line.split()[:4] for line in lines[2:]] == [["1", "412", "71", "-"], ["2", "21", "35", "-"]] * 2


def test_nvlink_names_the_link_that_is_down_or_has_errors(tmp_path):
    status = smi("nvlink", "-s", "-i", 2, sim="h100x8", faults=["nvlink-down:2"]).splitlines()
    assert sorted(line.split(": ")[1] for line in status[1:]) == ["26.562 GB/s"] * 17 + ["<inactive>"]
    machine = shipped("h100x8")
    machine["gpus"][1] |= {"nvlink.errors.replay": 7, "nvlink.errors.recovery": 0, "nvlink.errors.crc": 41}
    errors = smi("nvlink", "-e", "-i", 1, sim=save(machine, tmp_path / "machine.json")).split("\n", 1)[1]
    assert errors.startswith(
        "\t Link 0: Replay Errors: 7\n\t Link 0: Recovery Errors: 0\n\t Link 0: CRC Errors: 41\n\n"
    )


@pytest.mark.parametrize("words", ["-q -d VOLTAGE", "-d ECC", "dmon -s v", "dmon -o T", "nvlink", "nvlink -s -e"])
def test_a_form_that_we_lack_is_refused_by_name(words):
    assert "is not recognized by gpuscope" in smi(*words.split(), status=255)


@needs_public_dumps
@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.stem)
def test_nvlink_and_dmon_of_other_cards(capture, tmp_path):
    real = dict(reversed(re.findall(r"# \$ nvidia-smi (.*)\n#+\n((?s:.*?))\n\n+####", capture.read_text())))
    (tmp_path / "card.txt").write_text(f"{real['nvlink -s']}\n{real['-q']}\n")
    # Read from text, a card whose links are all inactive has none.
    if "inActive" not in real["nvlink -s"]:
        assert smi("nvlink", "-s", sim=tmp_path / "card.txt") == real["nvlink -s"] + "\n"
    ours, theirs = smi("dmon", "-c", 1, sim=tmp_path / "card.txt").splitlines(), real["dmon -c 5"].splitlines()
    assert ours[:2] == theirs[:2]
    # The two were taken moments apart, so only the layout and the missing readings can agree.
    assert re.sub(r"[ \d]{5}\d ", "number", ours[2][6:]) == re.sub(r"[ \d]{5}\d ", "number", theirs[2][6:])
