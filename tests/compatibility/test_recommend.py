"""Expected builds are by PyTorch's support matrix (RELEASE.md) and NVIDIA's release notes for CUDA and cuDNN."""

import shlex

import pytest

from harness import document, gpuscope
from made_up_packages import make_venv, package


def recommend(*words, status=0, **options):
    return document("recommend", *words, status=status, **options)


@pytest.mark.parametrize(
    ("words", "version", "cuda"),
    [
        # 2.14 is the last release for CUDA 12.6, the only build with Pascal since 2.8.
        ("--target 'GTX 1080' --driver 580", "2.14.1", "12.6"),
        ("--target 'GTX 1080' --driver 580 --pypi", "2.7.1", "12.6"),
        # 2.11 is the last for CUDA 12.8, and PyPI went over to CUDA 13 with it.
        ("--target 'RTX 5090' --driver 570.86", "2.11.0", "12.8"),
        ("--target 'RTX 5090' --driver 570.86 --pypi", "2.10.0", "12.8"),
        ("--target 'V100,RTX 5090' --driver 580", "2.10.0", "12.8"),
        ("--target T4 --driver 470", "2.7.1", "11.8"),
        ("--target T4 --driver 470.xx", "2.7.1", "11.8"),
        ("torch>=2.3,<2.5 --target T4 --driver 470", "2.4.1", "11.8"),
        ("torch==2.1.* --target T4 --driver 470", "2.1.2", "11.8"),
        ("torch==2.4 --target T4 --driver 470", "2.4.0", "11.8"),
        ("--target H100 --driver 580 --python 3.9", "2.8.0", "12.8"),
        ("--target 'RTX 5090' --driver 570.86 --platform windows", "2.11.0", "12.8"),
    ],
)
def test_the_newest_torch_for_the_gpu_and_the_driver(words, version, cuda):
    answer = recommend("torch", *shlex.split(words))
    assert (answer["version"], answer["cuda"]) == (version, cuda)


def test_the_command_stands_alone_and_keeps_companions_together():
    result = gpuscope("recommend", "torch", "torchvision", "torchaudio", "--target=GTX 1080", "--driver=535", "--pypi")
    assert result.stdout == "pip install torch==2.7.1 torchvision==0.22.1 torchaudio==2.7.1\n"
    assert "GTX 1080 (sm_61)" in " ".join(result.stderr.split())


def test_a_build_from_pytorchs_index_is_named_in_full():
    """pip would take an installed 2.14.1 for CUDA 13 to satisfy torch==2.14.1."""
    command = recommend("torchvision", "--target=P100")["command"]
    assert command.endswith(
        "torch==2.14.1+cu126 torchvision==0.29.1+cu126 --index-url https://download.pytorch.org/whl/cu126"
    )


@pytest.mark.parametrize("name", ["jax", "cupy"])
def test_the_driver_decides_the_major_of_cuda(name):
    answer = recommend(name, "--target=A100", "--driver=550")
    assert answer["cuda"] == "12"
    assert "cuda12" in answer["command"]


def test_cudnn_is_held_back_for_pascal():
    """cuDNN 9.11 dropped Maxwell, Pascal and Volta."""
    assert "nvidia-cudnn-cu12==9.10." in recommend("tensorflow", "--target=GTX 1080", "--driver=580")["command"]
    assert "cudnn" not in recommend("tensorflow", "--target=A100", "--driver=580")["command"]


@pytest.mark.parametrize(
    ("words", "status", "reason"),
    [
        ("torch --target 'RTX 5090' --driver 550", 1, "install driver 570.26"),
        ("torch --target 'GTX 1080,RTX 5090'", 1, "has code for all of"),
        (
            "torch --target 'RTX 5090' --python 3.8",
            1,
            "no build of torch for RTX 5090 (sm_120) has a wheel for Python 3.8",
        ),
        ("torch --target H100 --python 3.40", 4, "Python 3.40 is newer than every build"),
        ("jax --target H100 --platform windows", 1, "no build of jax with CUDA for windows"),
    ],
)
def test_no_version_is_invented(words, status, reason):
    answer = recommend(*shlex.split(words), status=status)
    assert (answer["command"], answer["version"]) == (None, None)
    assert reason in answer["reason"]


@pytest.mark.parametrize(
    ("words", "error"),
    [("toch", "did you mean 'torch'"), ("torch jax", "one framework"), ("torch --python nowhere", "--python")],
)
def test_bad_usage(words, error):
    assert error in gpuscope("recommend", *words.split(), "--target=T4", status=2).stderr


def test_the_environments_own_installer_and_what_it_holds(tmp_path):
    held = [package(label, {}) for label in ("torchvision-0.29.2", "nvidia_cudnn_cu13-9.19.0.56")]
    venv = make_venv(tmp_path / "my env", *held, uv=True)
    python = f'--python "{venv}/bin/python"'
    assert recommend("torch", "--pypi", "--driver=535", sim="h100", env={"VIRTUAL_ENV": venv})["command"] == (
        f"uv pip uninstall {python} nvidia-cudnn-cu13 && uv pip install {python} torch==2.10.0 torchvision==0.25.0"
    )


def test_no_command_takes_away_pytorchs_libraries(tmp_path):
    held = [package(label, {}) for label in ("torch-2.16.0", "nvidia_cudnn_cu13-9.19.0.56")]
    answer = recommend("tensorflow", sim="h100", env={"VIRTUAL_ENV": make_venv(tmp_path, *held)}, status=1)
    assert answer["command"] is None
    assert answer["reason"].startswith("give tensorflow an environment of its own")


NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"


@pytest.mark.parametrize(
    ("prose", "options", "version", "cuda"),
    [
        ("torch fails on my GTX 1080.", ["--pypi"], "2.7.1", "12.6"),
        ("torch fails on my RTX 5090, with driver 570.86.", [], "2.11.0", "12.8"),
        ("torch fails on my Tesla T4, with driver 580.65.", ["--driver=470"], "2.7.1", "11.8"),
        ("torch fails on an H100. Driver 580.65, Python 3.9.18.", [], "2.8.0", "12.8"),
    ],
)
def test_a_bug_report_may_name_its_machine_in_prose(prose, options, version, cuda, tmp_path):
    (tmp_path / "issue.txt").write_text(f"{prose}\n{NO_KERNEL}")
    answer = recommend("torch", "--from", tmp_path / "issue.txt", *options)
    assert (answer["version"], answer["cuda"]) == (version, cuda)


def test_a_bug_reports_windows_counts_unless_a_platform_is_given(tmp_path):
    (tmp_path / "issue.txt").write_text(f"jax fails on my RTX 3090 on Windows 11.\n{NO_KERNEL}")
    assert "for windows" in recommend("jax", "--from", tmp_path / "issue.txt", status=1)["reason"]
    assert "jax[cuda" in recommend("jax", "--from", tmp_path / "issue.txt", "--platform=linux_x86_64")["command"]


def test_a_bug_report_that_names_no_gpu_gets_no_guess(tmp_path):
    (tmp_path / "issue.txt").write_text(NO_KERNEL)
    result = gpuscope("recommend", "torch", "--from", tmp_path / "issue.txt", status=1)
    assert (result.stdout, "--target" in result.stderr) == ("", True)


def test_doctors_fix_has_a_wheel_for_the_reports_python(tmp_path):
    (tmp_path / "issue.txt").write_text(f"torch 2.4.1+cu121 fails on my RTX 5090, with Python 3.9.18.\n{NO_KERNEL}")
    assert "torch==2.8.0" in gpuscope("doctor", "--from", tmp_path / "issue.txt", status=1).stdout


@pytest.mark.parametrize(
    ("words", "way_out"),
    [("torch==2.4", "without the pin"), ("torch --platform win11 --pypi", "without --pypi")],
)
def test_a_pin_or_an_index_that_stands_in_the_way_is_named(words, way_out):
    assert way_out in recommend(*words.split(), "--target=RTX 5090", status=1)["reason"]


@pytest.mark.parametrize(
    "message",
    [
        "Which torch do I install? It has a GTX 1080 Ti, driver 470.256.02, and Python 3.8.",
        "My old GTX 1080 Ti has driver 470.256.02.\nPython 3.8.10",
    ],
)
def test_a_question_needs_no_error_in_it(message):
    answer = recommend("torch", "--from=-", input=message)
    assert (answer["version"], answer["cuda"], "Python 3.8" in answer["reason"]) == ("2.4.1", "11.8", True)


@pytest.mark.parametrize(
    "story",
    [
        "I upgraded from a GTX 1080 to an RTX 5080",
        "It worked fine on my NVIDIA GeForce GTX 1080, and now I have an RTX 5080",
        "An RTX 5080 has replaced the old GTX 1080",
    ],
)
def test_the_card_on_which_it_used_to_work_does_not_count(story):
    report = f"{story}, with driver 575.57, and torch broke.\n{NO_KERNEL}"
    assert "1080" not in recommend("torch", "--from=-", input=report)["reason"]
    assert "pip install torch==" in gpuscope("doctor", "--from=-", input=report, status=1).stdout


def test_a_pin_that_has_no_wheel_for_the_python_says_so():
    assert "Python 3.8 to 3.11" in recommend("torch==2.1.2", "--target=L4", "--python=3.12", status=1)["reason"]


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ("name, driver_version\nNVIDIA A100-SXM4-80GB, 535.183.01\n", "A100-SXM4-80GB"),
        ("I have an RTX 4090, nvidia-smi says CUDA Version: 12.4. python 3.12", "RTX 4090"),
        ("I have a 4090, driver 550.120, python 3.11", "RTX 4090"),
        ("two 1080 Tis, driver 535.183.01, python 3.11", "GTX 1080 Ti ("),
        ("torch for two A100s? nvidia-smi shows CUDA 12.2", "A100 ("),
    ],
)
def test_the_driver_counts_however_a_message_gives_it(message, named):
    answer = recommend("torch", "--from=-", input=message)
    assert (answer["version"], answer["cuda"], named in answer["reason"]) == ("2.14.1", "12.6", True)


def test_a_grace_hopper_is_an_arm_machine():
    assert "on Arm" in recommend("torch", "--from=-", input="Which torch for our GH200?")["reason"]
