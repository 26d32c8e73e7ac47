"""What the tool says to a word or an option that it does not know, and options that several commands share."""

import os
import re
import subprocess
import sys

import pytest

from harness import DATA, PYTHON_PACKAGE, TOOL, column, execute, gpuscope, sim_prefix


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("status", "'gpuscope list'"),
        ("health", "'doctor'"),
        ("diag", "'gpuscope test'"),
        ("version", "'--version'"),
        ("reset", "nvidia-smi --gpu-reset"),
        ("docter", "'doctor'"),
        ("ilst", "'list'"),
        ("latch", "'watch'"),
        ("resty", "see 'gpuscope --help'"),
    ],
)
def test_an_unknown_command_gets_a_hint(typed, hint):
    assert hint in gpuscope(typed, status=2).stderr


def test_run_offers_no_source():
    assert not re.search("--from|--hosts", gpuscope("run", "--help").stdout)
    assert "live machine" in gpuscope("run", "--hosts=lab.txt", "--", "true", status=125).stderr


def test_an_unknown_architecture_is_refused():
    assert "did you mean 'Ampere'" in gpuscope("--from=desktop", "--where=architecture!=Amper", status=2).stderr
    assert column("index", "--from=desktop", "--where=architecture!=ampere") == [0, 1]
    assert column("index", "--from=desktop", "--where=architecture~Amper") == [2]


def test_check_ignores_a_finding_as_other_commands_do():
    sick = {"sim": "h100", "faults": ["reset-needed"]}
    image = DATA / "h100/images/cuda13.0-sass90.fatbin"
    gpuscope("check", "--require=health=ok", "--ignore=ecc", status=1, **sick)
    gpuscope("check", "--require=health=ok", "--ignore=ecc,reset-needed", **sick)
    assert (
        "matches nothing" not in gpuscope("check", image, "--require=health=ok", "--ignore=reset-needed", **sick).stderr
    )
    assert "did you mean 'reset-needed'" in gpuscope("check", "--ignore=reset-neded", status=2, **sick).stderr
    code = "import gpuscope; print(gpuscope.check(require='health=ok', ignore='reset-needed')['verdict'])"
    assert execute(sys.executable, "-c", code, env=PYTHON_PACKAGE, **sick).stdout == "runs\n"


TRACE = DATA / "h100/bottlenecks/cupy_hang.trace"


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["doctor", "--from", TRACE], "'gpuscope bottleneck --replay'"),
        (["doctor", "--from", "CUDA error: no kernel image"], "'--from -'"),
        (["bottleneck", TRACE], "goes after --replay"),
        (["bottleneck", "--from", TRACE], "--replay reads"),
        (["bottleneck", "--replay", TRACE, TRACE], "--replay takes one file"),
        (["bottleneck", "--replay", TRACE, "--replay", TRACE], "--replay is given twice"),
        (["test", "--replay", TRACE, TRACE], "one file or folder"),
        (["recommend", "torch", TRACE], "goes after --from"),
        (["recommend", "torch", "--gpu", "GTX 1070"], "--target takes"),
        (["recommend", "torch", "--target", "T4", "1070"], "needs quotes"),
        (["recommend", "torch", "--target=T4", "--driver=12.2"], "--cuda takes"),
        (["recommend", "torch", "torchvision==0.19", "--target=T4"], "only the framework's release"),
    ],
)
def test_a_slip_is_told_the_right_form(words, hint):
    result = gpuscope(*words, status=2)
    assert (result.stdout, hint in " ".join(result.stderr.split())) == ("", True)


def test_a_report_piped_to_doctor_is_not_ignored_in_silence():
    screen, terminal = os.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb", buffering=0) as stderr:
        command = [*sim_prefix("h100"), TOOL, "doctor"]
        subprocess.run(command, input=b"Xid 79", stdout=subprocess.DEVNULL, stderr=stderr, check=True)
        stderr.write(b"end\n")
        assert b"'--from -'" in shown.read(4096)
    assert "--from" not in gpuscope("doctor", input="", sim="h100").stderr, "a script is not told"
