"""Outputs of nvidia-smi and dcgmi that can show a fault which a healthy `-q` beside them must not hide."""

import re

import pytest

from harness import column, gpuscope, query
from pastes import QUERY, TABLE, XML, doctor, lead

UUID = "GPU-5c1f0a7e-92d4-b6e3-48aa-0d3b7c19e2f6"
LISTED = f"GPU 0: NVIDIA H100 80GB HBM3 (UUID: {UUID})\n"
FIELDS = "name,memory.used,power.draw,temperature.gpu,utilization.gpu,clocks.sm"
ECC = "$ nvidia-smi --query-gpu=index,ecc.errors.uncorrected.volatile.total --format=csv,noheader\n"
HEAT = "nvidia-smi --query-gpu=temperature.gpu --format=csv,noheader"


def counters(label, count, links=3, mark=""):
    rows = [f"\t Link {link}: {label}: {count}\n\t Link {link}: Tx packets: 99999999\n\n" for link in range(links)]
    return "".join(mark + line for line in (LISTED + "".join(rows)).splitlines(keepends=True))


# Each has a place for a healthy value and a sick one.
FORMS = {
    "no header": (
        ECC + "0, {}\n",
        ("0", "5", "ecc"),
    ),
    "rows left out": (
        ECC + "0, 0\n...\n0, {}\n",
        ("0", "5", "ecc"),
    ),
    "command over several lines": (
        ECC.replace(" --", " \\\n>   --").replace("index,", "index,\\\n> ") + "0, {}\n",
        ("0", "5", "ecc"),
    ),
    "row of the XML": ("\t\t<gpu_recovery_action>{}</gpu_recovery_action>\n", ("None", "Reset", "reset-needed")),
    "section of the XML": (
        "<remapped_rows>\n<remapped_row_corr>0</remapped_row_corr>\n<remapped_row_pending>{}</remapped_row_pending>\n",
        ("No", "Yes", "row-remap"),
    ),
    "flags as numbers": (
        "gpu_bus_id, remapped_rows.pending, remapped_rows.failure\n00000000:00:06.0, 0, {}\n",
        ("0", "1", "row-remap"),
    ),
    # nvml.h: 1 is idle, 4 the power cap, 8 the hardware's slowdown and 0x80 its power brake.
    "mask": ("index, clocks_throttle_reasons.active\n0, 0x00000000000000{}\n", ("05", "88", "throttled")),
    "NVLink 4": (counters("Replay Errors", "{0}"), ("2", "912345", "nvlink-errors")),
    "full counter": (counters("CRC Errors", "{0}", links=1), ("9000", "65535", "nvlink-errors")),
    "NVLink 5": (counters("Symbol Errors", "{0}"), ("0", "4000", "nvlink-errors")),
}


@pytest.mark.parametrize("beside", ["", QUERY], ids=["alone", "beside a query"])
@pytest.mark.parametrize("form", FORMS)
def test_a_fault_is_found_and_health_raises_no_alarm(form, beside):
    text, (healthy, sick, finding) = FORMS[form]
    assert [each["id"] for each in doctor(beside + text.format(sick))["findings"]] == [finding]
    report = doctor(beside + text.format(healthy), 0 if beside else 4)
    assert (report["findings"], report["unexplained"]) == ([], [])


@pytest.mark.parametrize("mark", ["", "> ", "2026-03-01T10:00:00.1234567Z "])
def test_the_counters_of_the_links_add_up_and_a_second_run_does_not(mark):
    text = counters("CRC Errors", 5, mark=mark) + counters("CRC Errors", 7, mark=mark)
    assert query("nvlink.errors.crc", "--from=-", input=text)[0]["nvlink.errors.crc"] == 21


@pytest.mark.parametrize(
    ("options", "row"),
    [
        ("noheader", "NVIDIA H100 80GB HBM3, 1643 MiB, 72.76 W, 33, 3 %, 345 MHz"),
        ("noheader,nounits", "NVIDIA H100 80GB HBM3, 1643, 72.76, 33, 3, 345"),
    ],
)
def test_the_command_names_the_columns(options, row):
    text = f"me@box:~$ nvidia-smi --query-gpu={FIELDS} --format=csv,{options}\n{row}\n{row}\nme@box:~$\n"
    expected = ["NVIDIA H100 80GB HBM3", 1643 << 20, 72.76, 33, 3, 345]
    assert [[gpu[name] for name in FIELDS.split(",")] for gpu in query(FIELDS, "--from=-", input=text)] == [
        expected
    ] * 2


@pytest.mark.parametrize(
    "text",
    [
        "HOT=$(nvidia-smi --query-gpu=temperature.gpu --format=csv,noheader)\n99\n",
        "$ nvidia-smi --query-gpu=temperature.gpu --format=csv,noheader | awk '{s += $1} END {print s}'\n99\n",
        "$ nvidia-smi --query-gpu=temperature.gpu --format=csv,noheader | wc -l\n99\n",
        f"$ {HEAT} | grep -c 40\n99\n",
        f"$ {HEAT}; nproc\n40\n99\n",
        f"$ {HEAT} > heat.txt\n99\n",
        f"$ nproc && {HEAT}\n99\n40\n",
        f"!nproc\n!{HEAT}\n99\n40\n",
        f"$ {HEAT} # in degrees\n40\n\n99\n",
        "nvidia-smi --query-gpu=index,temperature.gpu --format=csv,noheader\nand then the epoch and loss:\n0, 99\n",
    ],
)
def test_what_is_not_the_commands_output_is_no_reading(text):
    assert doctor(QUERY + text, 0)["findings"] == []
    assert doctor(f"{QUERY}$ {HEAT} # in degrees\n99\n")["findings"] != []


@pytest.mark.parametrize(
    ("before", "healthy", "sick"),
    [
        ("", "Link 3: 26.562 GB/s", "Link 3: <inactive>"),
        ("", "Link 3: CRC Errors: 2", "Link 3: CRC Errors: 88123456"),
        ("", "| GPU Memory    | Pass - All    |", "| GPU Memory    | Fail - GPU: 0 |"),
        ("| Diagnostic | Result |\n", "| Page Retirement/Row Remap | Pass |", "| Page Retirement/Row Remap | Fail |"),
        ("", "| Overall Health | Healthy |", "| Overall Health | Failure |"),
    ],
)
def test_a_fault_that_names_no_gpu_is_quoted(before, healthy, sick):
    assert doctor(f"{QUERY}{before}{sick}\n", 4)["unexplained"] == [sick]
    assert doctor(f"{QUERY}{before}{healthy}\n", 0)["unexplained"] == []


def test_a_gpu_that_was_cut_from_a_dump_gives_the_same_readings():
    fields = "name,uuid,memory.used,bar1.used,platform.module_id,throttle_reasons,ecc.errors.uncorrected.volatile.total"
    assert query(fields, "--from=-", input=XML[XML.index("<gpu id") : XML.index("</gpu>")]) == query(
        fields, "--from=-", input=XML
    )


def test_a_report_with_the_end_of_a_dump_cannot_pass():
    tail = "This is all that my terminal kept:\n" + XML[XML.index("<gpu id") :]
    assert "start is missing" in doctor(tail, 4)["unexplained"][0]
    assert lead(tail.replace("action>None", "action>Reset")).startswith("error reset-needed")


@pytest.mark.parametrize(
    "text",
    [
        "name\nNVIDIA H100 80GB HBM3\nNVIDIA support told me that the H100 is fine\n",
        "name\nNVIDIA H100 80GB HBM3\n\nNVIDIA GeForce RTX 4090\n",
        "name\n\nNVIDIA H100 80GB HBM3\n\nNVIDIA driver 550\n",
        "name\nNVIDIA H100 80GB HBM3\nI ran nvidia-smi --query-gpu=name --format=csv,noheader\nNVIDIA asked for it\n",
    ],
)
def test_prose_under_a_lone_column_is_no_gpu(text):
    assert column("name", "--from=-", input=text) == ["NVIDIA H100 80GB HBM3"]


def test_a_lone_column_may_be_double_spaced():
    names = ["GeForce GTX 1060 with Max-Q Design", "NVIDIA Graphics Device", "NVIDIA GeForce ..."]
    assert column("name", "--from=-", input="\n\n".join(["name", *names, ""])) == names


@pytest.mark.parametrize(
    ("pipe", "blames_the_other"),
    [(" | head -2", True), ("", False), (" | head -20", False), (" && dmesg | tail -1", False)],
)
def test_the_head_of_a_list_does_not_rule_out_a_gpu_that_the_prose_names(pipe, blames_the_other):
    text = (
        f"I have an RTX 4090 and a GTX 1060.\n$ nvidia-smi --query-gpu=name --format=csv{pipe}\n"
        "name\nNVIDIA GeForce RTX 4090\ntorch 2.8.0+cu128\n"
        "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
    )
    assert ("has no code for GTX 1060" in lead(text)) == blames_the_other
    assert ("may have more GPUs" in gpuscope("list", "--from=-", input=text).stderr) == blames_the_other
    assert gpuscope("list", "--from=-", input=text + TABLE).stderr.count("may have more GPUs") == 0


def test_a_fault_below_a_gap_in_a_lone_column_counts():
    assert lead(QUERY + "remapped_rows.failure\nNo\n\nYes\n").startswith("error row-remap: a GPU")


def test_prose_that_ends_in_a_backslash_takes_no_line_with_it():
    xids = [f"NVRM: Xid (PCI:0000:0{bus}:00): {code}, pid=1\\\n" for bus, code in ((1, 79), (2, 48))]
    findings = doctor("This is nvidia-smi \\\n" + "".join(xids))["findings"]
    assert [re.search(r"Xid \d+", finding["message"])[0] for finding in findings] == ["Xid 79", "Xid 48"]


def test_a_thermal_flag_at_idle_is_a_note_without_the_temperature():
    text = "index, clocks_throttle_reasons.active\n0, 0x00000000000000{}\n"
    assert [lead(text.format(mask)).split(":")[0] for mask in (21, 20)] == ["note throttled", "warning throttled"]
