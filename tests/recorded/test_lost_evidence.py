"""Nothing in a pasted text is dropped in silence or misread, however it was gathered and saved."""

import gzip
import html
import json
import textwrap

import pytest

from harness import column, document, gpuscope, query
from pastes import QUERY, TABLE, XML, doctor

SICK_TABLE = TABLE.replace("|                    0 |", "|                    2 |")
XID = "NVRM: Xid (PCI:0000:00:06): 79, pid=1, name=python, GPU has fallen off the bus."
ERROR = "RuntimeError: worker 3 of the training job stopped with CUDA error: an illegal memory access was encountered\n"
MIB = 2**20


def found(text, *keys):
    return sorted(tuple(finding[key] for key in keys) for finding in doctor(text, 1)["findings"])


def behind(prefix, text):
    return "".join(f"{prefix}{line}\n" for line in text.splitlines())


@pytest.mark.parametrize(
    "names", [("node1", "node2"), ("alpha", "beta"), (" 9", "10")], ids=["pdsh", "words", "srun -l"]
)
def test_host_prefixes_make_a_fleet_even_when_the_lines_are_interleaved(names):
    sick, healthy = (
        behind(f"{name}: ", text).splitlines(True) for name, text in zip(names, (SICK_TABLE, TABLE), strict=True)
    )
    text = "".join(line for pair in zip(sick, healthy, strict=True) for line in pair)
    assert found(text, "host", "id") == [(names[0].replace(" ", "task"), "ecc")]
    assert len(column("host", "--from=-", input=text)) == 2


def test_dumps_and_indented_snapshots_behind_host_prefixes():
    assert column("host", "--from=-", input=behind("n1: ", XML) + behind("n2: ", QUERY)) == ["n1", "n2"]
    snapshot = document("snapshot", "--from=h100")
    text = "".join(behind(f"{host}: ", json.dumps(snapshot | {"host": host}, indent=1)) for host in ("n1", "n2"))
    assert found(text + f"n2: {XID}\n", "host", "id") == [("n2", "xid")]


@pytest.mark.parametrize(
    "line",
    ["{host}: [Tue Dec {day} 03:01:58 2026] {xid}", "2026-12-{day}T03:01:58.123456 {host} kernel: {xid}"],
    ids=["pdsh", "syslog"],
)
def test_the_xids_of_two_hosts_keep_their_hosts_and_dates(line):
    text = "\n".join(line.format(host=host, day=day, xid=XID) for host, day in (("node2", 29), ("node7", 14)))
    assert found(text, "host", "time", "log_line") == [
        ("node2", "2026-12-29T03:01:58", XID),
        ("node7", "2026-12-14T03:01:58", XID),
    ]


@pytest.mark.parametrize(
    "line",
    [
        f"/var/log/kern.log.1:[ 8.1] {XID}",
        f"kern.log:1043:Feb 23 16:24:18 node7 kernel: {XID}",
        f"2026-01-01T00:00:00.123456789Z stdout F [ 8123.456790] {XID}",
        f"[pod/debug-x7k/shell] {XID}",
        f"Warning  GPUXid  3m  kernel-monitor  {XID}",
        f"node5 says (item={XID})",
        f"- `{XID}`",
        f"node7\t{XID}",
        json.dumps({"MESSAGE": XID, "_HOSTNAME": "node7", "SYSLOG_IDENTIFIER": "kernel"}),
        json.dumps({"log": f"[ 8.1] {XID}\n", "stream": "stdout"}),
        XID.replace("00:06", "xx:xx"),
    ],
    ids=lambda line: line[:12],
)
def test_an_xid_counts_behind_any_prefix(line):
    [(id, message)] = found(f"{QUERY}\n{line}\n", "id", "message")
    assert (id, "Xid 79" in message) == ("xid", True)


def test_one_event_in_two_logs_counts_once():
    text = f"  /var/log/kern.log:\nNov 15 14:05:01 n1 kernel: [ 5.1] {XID}\n"
    text += f"  journalctl -b -1:\nNov 15 14:05:01 n1 kernel: {XID}\n"
    assert found(text, "message")[0][0].endswith("once, at Nov 15 14:05:01")


def wrapped(text, width):
    return "".join(
        textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False) + "\n" for line in text.splitlines()
    )


def as_rtf(text):
    return "{\\rtf1\\ansi{\\fonttbl\\f0 Menlo;}\n\\f0\\fs22 " + text.replace("\n", "\\par\n") + "}"


SAVED = {
    "notebook": lambda text: json.dumps({"cells": [{"outputs": [{"text": text.splitlines(True)}]}]}, indent=1),
    "compact notebook": lambda text: json.dumps({"cells": [{"outputs": [{"text": text}]}]}),
    "docker's log": lambda text: "".join(
        json.dumps({"log": line, "stream": "stdout"}) + "\n" for line in text.splitlines(True)
    ),
    "html": lambda text: "<html><body><p>" + html.escape(text).replace("\n", "<br>").replace("  ", " &nbsp;") + "</p>",
    "html with spans": lambda text: behind("<div><span class=x>", html.escape(text)).replace("\n", "</span></div>\n"),
    "rtf": as_rtf,
    "rtf of a Mac": lambda text: as_rtf(text).replace("\\par\n", "\\\n"),
}


def readings(text):
    return document("snapshot", "--from=-", input=text)["gpus"]


@pytest.mark.parametrize("form", SAVED)
def test_saved_text_gives_the_clean_result(form):
    for text in SICK_TABLE, QUERY:
        assert readings(SAVED[form](text)) == readings(text)
    assert doctor(SAVED[form](QUERY), 0)["findings"] == []
    assert doctor(SAVED[form](ERROR), 4)["findings"][0]["message"] == doctor(ERROR, 4)["findings"][0]["message"]


@pytest.mark.parametrize(
    "fold",
    [
        lambda text: wrapped(text, 72),
        lambda text: behind("> ", wrapped(text, 78)),
        lambda text: "".join(
            f"{line[:80]}\n{line[80:]}\n" if len(line) > 80 else f"{line}\n" for line in text.splitlines()
        ),
    ],
    ids=["mail", "quoted mail", "terminal"],
)
def test_a_wrapped_table_gives_the_clean_result(fold):
    assert readings(fold(SICK_TABLE)) == readings(SICK_TABLE)


def test_a_wrapped_error_is_read_whole():
    report = doctor(wrapped(ERROR, 78), 4)
    assert "illegal access" in report["findings"][0]["message"]
    cut = "the job printed this and then stopped: CUDA error: system not\nyet initialized\n"
    assert (found(cut, "id"), doctor(cut, 1)["unexplained"]) == ([("fabric-manager",)], [])


def test_a_word_that_is_not_known_is_no_reading():
    text = QUERY.replace("GPU Recovery Action                                : None", "GPU Recovery Action : Mumble")
    assert text != QUERY
    assert [finding["id"] for finding in doctor(text, 4)["findings"]] == ["reading-failed"]


def test_a_fragment_of_the_query_without_its_heading():
    section = "ECC Errors\n  Volatile\n    DRAM Uncorrectable : {}\n    SRAM Uncorrectable : 0\n"
    assert found(section.format(0) + "--\n" + section.format(3), "id", "gpu") == [("ecc", 1)]


def test_a_row_of_a_table_that_was_not_read_is_quoted():
    row = "| N/A   53C    P0   88W / 700W |    1643MiB /  81559MiB |      3%      Default |"
    assert doctor(f"{row}\n{QUERY}", 4)["unexplained"] == [row]


def test_csv_goes_on_after_a_stray_line_and_quotes_a_broken_row():
    rows = [
        "index, name, ecc.errors.uncorrected.volatile.total",
        "0, Tesla T4, 0",
        "WARNING: something",
        "1, Tesla T4",
        "2, Tesla T4, 2",
    ]
    report = doctor("\n".join(rows), 1)
    assert ([finding["gpu"] for finding in report["findings"]], report["unexplained"]) == ([2], ["1, Tesla T4"])


def test_a_spreadsheets_numbers():
    text = "index; name; compute_cap; memory.total [MiB]; power.draw [W]; utilization.gpu [%]\n"
    text += "0; NVIDIA GB200;10,0;189.471;1.100,4;0,03\n"
    [gpu] = query("compute_cap,memory.total,power.draw,utilization.gpu", "--from=-", input=text)
    assert (gpu["compute_cap"], gpu["memory.total"], gpu["power.draw"], gpu["utilization.gpu"]) == (
        "10.0",
        189471 * MIB,
        1100.4,
        None,
    )
    assert "'0,03'" in doctor(text, 4)["unexplained"][0]
    assert "has no unit" in doctor("name, memory.total\nTesla T4, 15360\n", 4)["unexplained"][0]


def test_our_own_csv_reads_back():
    fields = "index,name,memory.total,memory.used,power.draw,clocks.current.sm,temperature.gpu,ecc.mode.current"
    text = gpuscope("query", fields, "--csv", "--from=h100x8").stdout
    assert gpuscope("query", fields, "--csv", "--from=-", input=text).stdout == text


def test_a_log_below_a_snapshot_counts():
    snapshot = gpuscope("snapshot", "--from=h100").stdout
    assert found(f"{snapshot}$ dmesg\n[ 8.1] {XID}\n", "id") == [("xid",)]


@pytest.mark.parametrize("banner", ["{ Welcome to the cluster }", '{"motd": "maintenance on Friday"}'])
def test_a_banner_that_starts_with_a_brace(banner):
    assert column("index", "--from=-", input=f"{banner}\n{gpuscope('snapshot', '--from=h100').stdout}") == [0]


def test_gzip_that_is_cut_short_or_has_text_after_it(tmp_path):
    packed = gzip.compress(QUERY.encode())
    (tmp_path / "cut.gz").write_bytes(packed + gzip.compress(f"{XID}\n".encode())[:20])
    assert "cut short" in document("doctor", "--from", tmp_path / "cut.gz", status=4)["unexplained"][-1]
    (tmp_path / "joined.gz").write_bytes(packed + f"{XID}\n".encode())
    assert document("doctor", "--from", tmp_path / "joined.gz", status=1)["findings"][0]["id"] == "xid"


@pytest.mark.unsanitized
def test_past_a_limit_a_table_is_refused():
    row = "| {}  Tesla T4  Off | 00000000:00:04.0 Off | 0 |\n"
    assert (
        "limit of 1024 GPUs" in gpuscope("list", "--from=-", input=row.format(1023) + row.format(1024), status=2).stderr
    )
    text = row.format(0) + "| Processes: |\n" + "| 0 7 C a 1MiB |\n" * 100_001
    assert "limit of 100000 processes" in gpuscope("list", "--from=-", input=text, status=2).stderr
