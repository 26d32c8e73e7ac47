"""The verdicts on traces of a real H100, whose jobs' limits are known by construction (bench/bottlenecks/jobs).

What one card cannot show, such as heat or a second GPU, is made by changing those traces.
"""

import json

import pytest

from harness import DATA, document, gpuscope
from traces import RECORDED, Trace

PLANTED = [json.loads(line) for line in (RECORDED / "results.jsonl").read_text().splitlines()]
HEALTHY = {"compute", "memory-bandwidth", "mixed"}


def replay(name, *options, status=0):
    [gpu] = document("bottleneck", "--replay", RECORDED / f"{name}.trace", *options, status=status)["gpus"]
    return gpu


@pytest.mark.parametrize("job", PLANTED, ids=lambda job: job["job"])
def test_the_planted_cause_is_found_and_without_gpm_no_wrong_one(job):
    gpu = replay(job["job"])
    assert gpu["cause"] in job["expected"], gpu
    assert gpu["processes"][0]["command"] == f"python {job['job']}.py"

    plain = replay(job["job"], "--no-gpm", status=None)
    assert plain["evidence"]["sm"] is None
    named = plain["alternatives"] if plain["cause"] == "unknown" else [plain["cause"]]
    assert set(named) & set(job["expected"]), plain


def test_a_card_without_gpm_gets_the_causes_on_the_host():
    jobs = ["torch_two_workers", "torch_slow_storage", "torch_two_cpus", "torch_checkpoints", "torch_tiny_kernels"]
    causes = [replay(job, "--no-gpm")["cause"] for job in jobs]
    assert causes == ["input-workers", "input-wait", "too-few-cpus", "file-writes", "host-thread"]


def test_without_gpm_a_job_under_one_percent_is_not_taken_for_idle():
    """It sleeps for each batch, and then runs one short step."""
    gpu = replay("flax_slow_object_store", "--no-gpm", status=None)
    assert gpu["evidence"]["utilization"] == 0
    assert "input-wait" in (gpu["alternatives"] if gpu["cause"] == "unknown" else [gpu["cause"]])


def test_memory_bandwidth_agrees_with_the_jobs_own_count():
    [job] = [job for job in PLANTED if "bytes_per_step" in job]
    own_count = job["bytes_per_step"] * job["rate"]
    assert replay(job["job"])["evidence"]["memory_bandwidth"] == pytest.approx(own_count, rel=0.02)


def test_without_gpm_a_hang_takes_half_a_minute_to_be_sure_of(tmp_path):
    assert replay("cupy_hang", "--no-gpm", status=4)["alternatives"] == ["stalled", "small-kernels"]
    [gpu] = Trace("cupy_hang").then(Trace("cupy_hang"), 12).judge(tmp_path, "--no-gpm")
    assert (gpu["cause"], gpu["alternatives"]) == ("stalled", ["small-kernels"])


@pytest.mark.parametrize(
    ("reasons", "limit", "cause", "word"),
    [
        (0x20, 700, "throttled", "heat"),
        (0x88, 700, "throttled", "brake"),
        (0x2, 700, "throttled", "clock setting"),
        (0x4, 300, "throttled", "power limit below"),
        (0x4, 700, "compute", "power limit"),
    ],
)
def test_low_clocks_count_unless_the_card_is_only_at_its_default_power_limit(tmp_path, reasons, limit, cause, word):
    trace = Trace("torch_bf16_matmul").change("clocks.current.sm", 900).change("clocks_event_reasons.active", reasons)
    trace.header["machine"]["gpus"][0]["enforced.power.limit"] = limit
    [gpu] = trace.judge(tmp_path)
    assert (gpu["cause"], word in gpu["reason"]) == (cause, True)


def on_the_capped_h200(name, *options, status=0):
    """A real H200 whose power limit was 200 W, of 700 by default."""
    trace = DATA / f"h200-at-200w/{name}.trace"
    return document("bottleneck", "--replay", trace, *options, status=status)["gpus"][0]


@pytest.mark.parametrize("options", [(), ("--no-gpm",)])
def test_a_lowered_power_limit_on_a_real_card(options):
    gpu = on_the_capped_h200("llama_scoring", *options)
    assert (gpu["cause"], gpu["second"], "power limit below" in gpu["reason"]) == ("throttled", None, True)


def test_light_work_does_not_look_heavy_beside_a_lowered_power_limit():
    assert "small-kernels" in on_the_capped_h200("cupy_four_blocks", "--no-gpm", status=4)["alternatives"]
    assert on_the_capped_h200("cupy_four_blocks")["cause"] == "small-kernels"


def test_a_wait_that_times_out_and_begins_again_is_a_hang():
    assert on_the_capped_h200("cupy_wait_with_retries")["cause"] == "stalled"


def test_arithmetic_on_addresses_is_not_the_limit(tmp_path):
    trace = Trace("torch_transformer").change("activity.integer", 55).change("activity.dram", 40)
    assert trace.judge(tmp_path)[0]["cause"] == "mixed"


def test_a_card_with_no_tensor_cores_is_not_told_to_use_them(tmp_path):
    trace = Trace("jax_fp32")
    trace.header["machine"]["gpus"][0]["compute_cap"] = "6.0"
    assert trace.judge(tmp_path, "--no-gpm")[0]["cause"] == "compute"


def early_rank():
    """The same work as its starved peer, and in every gap a collective that spins on 16 of the 132 SMs."""
    trace = Trace("torch_two_workers")
    busy, sm = (trace.header["fields"].index(name) for name in ("activity.graphics", "activity.sm"))
    for sample in trace.samples:
        readings = sample[3][0][0]
        readings[sm] += (100 - readings[busy]) * 16 / 132
    return trace.change("activity.graphics", 100).change("utilization.gpu", 100)


@pytest.mark.parametrize("options", [[], ["--no-gpm"]])
def test_the_rank_that_the_others_wait_for_is_named(tmp_path, options):
    trace = early_rank().beside(Trace("torch_two_workers")).beside(early_rank())
    verdicts = [(gpu["cause"], gpu["peer"]) for gpu in trace.judge(tmp_path, *options)]
    assert verdicts == [("waits-for-peer", 1), ("input-workers", None), ("waits-for-peer", 1)]
    assert [gpu["peer"] for gpu in trace.judge(tmp_path, "-i", 2, *options)] == [1]


def test_unrelated_jobs_and_the_runs_of_a_sweep_wait_for_nobody(tmp_path):
    assert early_rank().beside(Trace("torch_two_workers"), same_job=False).judge(tmp_path)[0]["peer"] is None
    assert Trace("torch_transformer").beside(Trace("torch_two_workers")).judge(tmp_path)[0]["cause"] in HEALTHY


def test_a_hang_names_the_rank_that_never_came(tmp_path):
    hung, absent = Trace("cupy_hang_on_host_flag").beside(Trace("cupy_asleep")).judge(tmp_path)
    assert (hung["cause"], hung["peer"], absent["cause"]) == ("stalled", 1, "idle")


@pytest.mark.parametrize(("job", "cause"), [("torch_two_workers", "unknown"), ("torch_fp32", "no-tensor-cores")])
def test_with_proc_hidden_only_the_gpus_own_causes_are_named(tmp_path, job, cause):
    trace = Trace(job)
    for sample in trace.samples:
        sample[4] = []
    [gpu] = trace.judge(tmp_path, status=4 if cause == "unknown" else 0)
    assert gpu["cause"] == cause
    assert ("cannot be seen" in "".join(gpu["notes"])) == (cause == "unknown")


def test_a_command_has_a_start_up_shares_and_a_timeline(tmp_path):
    trace = Trace("cupy_asleep")
    startup = trace.samples[-1][0]
    trace.then(Trace("torch_bf16_matmul"), 12)
    change = trace.samples[-1][0]
    trace.then(Trace("torch_two_workers"), 4)
    trace.header["subject"] = "command"
    [gpu] = trace.judge(tmp_path)
    assert gpu["startup_seconds"] == pytest.approx(startup, abs=0.3)
    assert [gpu["timeline"][0]["cause"], gpu["timeline"][-1]["cause"]] == ["compute", "input-workers"]
    assert gpu["timeline"][0]["end"] == pytest.approx(change, abs=5)
    assert sum(gpu["shares"].values()) == pytest.approx(100, abs=0.1)
    text = gpuscope("bottleneck", "--replay", tmp_path / "changed.trace").stdout
    assert "of start-up" in text
    assert len(text.splitlines()) < 16


def test_a_real_commands_imports_are_set_apart_and_its_checkpoints_placed():
    gpu = replay("command")
    assert (gpu["cause"], set(gpu["shares"]) - HEALTHY) == ("file-writes", {"file-writes"})
    assert gpu["startup_seconds"] > 5
    assert gpu["shares"]["file-writes"] == pytest.approx(100 - gpu["evidence"]["busy"], abs=5)


def test_a_hang_at_the_end_of_a_healthy_run_is_the_verdict(tmp_path):
    [gpu] = Trace("torch_bf16_matmul").then(Trace("torch_bf16_matmul"), 10).then(Trace("cupy_hang"), 5).judge(tmp_path)
    assert (gpu["cause"], next(iter(gpu["shares"]))) == ("stalled", "compute")


def test_a_job_that_ends_is_judged_by_the_time_before(tmp_path):
    trace = Trace("torch_bf16_matmul")
    length = len(trace.samples)
    for sample in trace.then(Trace("cupy_asleep")).samples[length:]:
        sample[3][0][1], sample[4] = [], []
    [gpu] = trace.judge(tmp_path)
    assert gpu["cause"] == "compute"
    assert "ended after" in gpu["notes"][0]

    del trace.samples[: length - 3]
    assert "less than a second" in trace.judge(tmp_path, status=4)[0]["reason"]


def test_a_job_that_restarts_does_not_share_the_gpu_with_itself(tmp_path):
    trace = Trace("torch_bf16_matmul")
    half = len(trace.samples) // 2
    trace.samples[half:] = trace.samples_under(77)[half:]
    [gpu] = trace.judge(tmp_path)
    assert (gpu["cause"], [process["pid"] for process in gpu["processes"]]) == ("compute", [77, trace.pid])
    assert "took its place" in gpu["notes"][0]


def test_a_jax_job_is_not_given_pytorchs_calls(tmp_path):
    [gpu] = Trace("jax_fp32").judge(tmp_path)
    assert ("jax" in gpu["fix"], "torch" in gpu["fix"]) == (True, False)
