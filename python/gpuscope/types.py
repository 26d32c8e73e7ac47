"""The shapes of the dictionaries that gpuscope returns, for a type checker. Later releases may add keys."""

from typing import Any, Literal, Optional, TypedDict

Origin = Literal["measured", "simulated", "described"]
Health = Literal["ok", "warning", "unknown", "failed"]
Verdict = Literal["runs", "jit", "fails", "unknown"]
TestVerdict = Literal["pass", "slow", "fail", "incomplete", "skipped"]

Row = dict[str, Any]
"""One GPU's readings by field, with the reason for each None under "unavailable"."""


class _Document(TypedDict):
    schema: int
    origin: Origin


class Unreachable(TypedDict):
    host: str
    error: str


class _FleetExtras(TypedDict, total=False):
    unreachable: list[Unreachable]
    unreadable: list[str]


class _Answer(_Document, _FleetExtras):
    live: bool


_GpuIdentity = TypedDict(
    "_GpuIdentity",
    {
        "host": Optional[str],
        "index": Optional[int],
        "mig.index": Optional[int],
        "name": Optional[str],
        "compute_cap": Optional[str],
    },
)


# What do I have?


class Field(TypedDict):
    name: str
    type: Literal["boolean", "integer", "real", "text", "version"]
    unit: str
    changes: str
    section: str
    alias: str
    help: str
    initialises_cuda: bool


class Readings(_Answer):
    gpus: list[Row]


_MigIndex = TypedDict("_MigIndex", {"mig.index": int}, total=False)


class GpuSummary(_MigIndex):
    index: int
    energy: Optional[float]
    energy_from: Optional[Literal["counter", "power.draw"]]
    partial_energy: Optional[float]
    peak: dict[str, Optional[float]]
    mean: dict[str, Optional[float]]
    values: dict[str, dict[str, float]]


class RunSummary(TypedDict):
    time: float
    samples: int
    failed_samples: int
    energy: Optional[float]
    gpus: list[GpuSummary]


Pair = TypedDict(
    "Pair",
    {
        "host": str,
        "from": int,
        "to": int,
        "connection": Optional[str],
        "nvlinks": Optional[int],
        "switched": Optional[bool],
        "path": Optional[str],
        "peer_access": Optional[bool],
    },
)


class NicPath(TypedDict):
    gpu: int
    path: str


class Nic(TypedDict):
    host: str
    name: str
    port: int
    bus_id: Optional[str]
    link_layer: Optional[str]
    state: Optional[str]
    gigabits: Optional[int]
    numa_node: Optional[int]
    paths: list[NicPath]


class Topology(Readings):
    pairs: list[Pair]
    nics: list[Nic]


class _SnapshotExtras(TypedDict, total=False):
    installation: dict[str, Any]
    host_load: dict[str, Any]
    network: dict[str, Any]
    reservations: list["Holder"]
    waiting: list["Holder"]


class Snapshot(_Document, _SnapshotExtras):
    host: str
    taken_at: Optional[str]
    gpus: list[Row]


Difference = TypedDict(
    "Difference",
    {
        "change": Literal["gone", "added", "swapped", "changed", "rose"],
        "gpu": str,
        "pci.bus_id": Optional[str],
        "field": str,
        "before": Any,
        "after": Any,
    },
)


class Comparison(_Answer):
    differences: list[Difference]


# Will my program run on it?


class _ImageExtras(TypedDict, total=False):
    ptx_isa: str


class Image(_ImageExtras):
    kind: str
    target: str
    count: int


class InspectedFile(TypedDict):
    path: str
    format: Optional[str]
    images: list[Image]
    relinkable: list[Image]
    error: Optional[str]
    needs: list[str]
    toolkit: Optional[str]


class Inspection(TypedDict):
    schema: int
    files: list[InspectedFile]
    files_seen: int


class Judgement(TypedDict):
    verdict: Verdict
    reason: str
    fix: Optional[str]
    note: Optional[str]


class GpuJudgement(_GpuIdentity, Judgement):
    pass


class GpuCheck(GpuJudgement):
    cuda_version: Optional[str]
    requirement: Optional[Verdict]
    launch: Optional[Verdict]


class FileCheck(Judgement):
    path: str
    package: Optional[str]
    gpus: list[GpuJudgement]


class PackageCheck(Judgement):
    name: str
    version: Optional[str]
    imported: Optional[bool]


class Problem(TypedDict):
    id: str
    package: Optional[str]
    file: Optional[str]
    message: str
    fix: Optional[str]


class CheckReport(_Answer):
    verdict: Verdict
    gpus: list[GpuCheck]
    files: list[FileCheck]
    packages: list[PackageCheck]
    problems: list[Problem]
    notes: list[str]


class Recommendation(_Answer):
    verdict: Verdict
    package: str
    command: Optional[str]
    version: Optional[str]
    cuda: Optional[str]
    index: Optional[str]
    reason: str
    table_date: str


class _Plan(_GpuIdentity):
    schema: int
    unavailable: dict[str, str]


class Occupancy(_Plan):
    blocks_per_sm: int
    occupancy: float
    limited_by: list[str]
    best_threads: int
    best_occupancy: float


_FreeMemory = TypedDict("_FreeMemory", {"memory.free": Optional[int]})


class FftPlan(_Plan, _FreeMemory):
    block: int
    batch: int
    input_bytes: int
    output_bytes: int
    forward_bytes: Optional[int]
    inverse_bytes: Optional[int]
    work_bytes: Optional[int]
    total_bytes: Optional[int]
    fits: Optional[bool]


# Which one should I use?


class _Workload(TypedDict):
    user: Optional[str]
    job: Optional[str]
    pod: Optional[str]
    pod_uid: Optional[str]
    namespace: Optional[str]
    container: Optional[str]


_UsedMemory = TypedDict("_UsedMemory", {"memory.used": Optional[int]})
_ProcessExtras = TypedDict(
    "_ProcessExtras",
    {
        "mig.gpu_instance": int,
        "mig.compute_instance": int,
        "load": Optional[int],
        "cpu_time": Optional[float],
        "host_memory": Optional[int],
        "unavailable": dict[str, str],
    },
    total=False,
)


class Process(_Workload, _UsedMemory, _ProcessExtras):
    pid: int
    program: Optional[str]
    command: Optional[str]
    compute: bool
    graphics: bool
    started_at: Optional[str]


class Owner(_Workload):
    running: bool
    allocated: bool
    reserved: bool


class IdleOwner(Owner, _UsedMemory):
    host: str
    gpu: int
    pid: Optional[int]
    program: Optional[str]
    age: Optional[float]
    stalled: bool


class IdleReport(_Answer):
    seconds: float
    idle: list[IdleOwner]
    warnings: list[str]


class Holder(TypedDict):
    uuids: list[str]
    user: Optional[str]
    pid: int
    program: Optional[str]
    since: Optional[str]
    count: int
    memory: Optional[int]
    stopped: bool


class Reservations(TypedDict):
    schema: int
    reservations: Optional[list[Holder]]
    waiting: Optional[list[Holder]]


# How is it doing?


class Finding(TypedDict):
    id: str
    severity: Literal["note", "warning", "error"]
    message: str
    fix: str
    host: str
    gpu: Optional[int]
    serial: Optional[str]
    part_number: Optional[str]
    slot: Optional[str]
    time: Optional[str]
    log_line: Optional[str]


_GpuFindings = TypedDict("_GpuFindings", {"health.findings": Optional[str]})


class GpuHealth(_GpuFindings):
    host: str
    index: int
    health: Optional[Health]


class DoctorReport(_Answer):
    health: Health
    findings: list[Finding]
    checked: list[str]
    unchecked: list[str]
    unexplained: list[str]
    gpus: list[GpuHealth]


class Outcome(TypedDict):
    verdict: TestVerdict
    reason: str


class CardTest(Outcome):
    id: str
    measured: Optional[float]
    expected: Optional[float]
    unit: Optional[str]
    seconds: float
    figures: list[dict[str, Any]]
    faults: list[dict[str, Any]]
    hindrances: list[str]
    not_tested: list[str]
    samples: list[dict[str, Any]]


class CardTestProblem(TypedDict):
    id: str
    verdict: TestVerdict
    message: str
    fix: Optional[str]


class GpuTestReport(_GpuIdentity, Outcome):
    uuid: Optional[str]
    tests: list[CardTest]
    health: Outcome
    errors: list[CardTestProblem]
    xids: list[int]
    before: Row
    after: Optional[Row]


class CardTestReport(_Answer):
    host: Optional[str]
    taken_at: Optional[str]
    verdict: TestVerdict
    reason: str
    seconds: float
    planted: Optional[str]
    ignored: list[str]
    exclusive: bool
    problems: list[CardTestProblem]
    left_out: list[Row]
    gpus: list[GpuTestReport]


class BottleneckSpan(TypedDict):
    start: float
    end: float
    cause: str


class GpuBottleneck(_GpuIdentity):
    cause: str
    second: Optional[str]
    alternatives: list[str]
    peer: Optional[int]
    summary: str
    reason: str
    fix: Optional[str]
    notes: list[str]
    evidence: dict[str, Optional[float]]
    processes: list[Row]
    startup_seconds: float
    shares: dict[str, float]
    timeline: list[BottleneckSpan]


class BottleneckReport(_Answer):
    seconds: float
    gpus: list[GpuBottleneck]
