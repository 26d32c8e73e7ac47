"""list, query and info beside nvidia-smi, and beside the least that the driver allows."""

from measure import BUILD, HAS_GPU, TOOL, faster, figure, medians, skip, under, within

SIX_SENSORS = "temperature.gpu,power.draw,utilization.gpu,memory.used,clocks.sm,fan.speed"
LIST_FIELDS = "name,temperature.gpu,power.draw,power.limit,utilization.gpu,memory.used,memory.total,mig.mode.current"
FLOOR = str(BUILD / "bench/floor")


def on_the_card() -> None:
    ms = medians(
        {
            "empty": [FLOOR],
            "identities": [TOOL, "query", "index,name,uuid"],
            "procfs": [FLOOR, "procfs"],
            "smi -L": ["nvidia-smi", "-L"],
            "list": [TOOL, "list"],
            "smi": ["nvidia-smi"],
            "without health": [TOOL, "query", LIST_FIELDS],
            "with health": [TOOL, "query", f"{LIST_FIELDS},health"],
            "nvml": [FLOOR, "nvml"],
            "sensors": [TOOL, "query", SIX_SENSORS],
            "smi sensors": ["nvidia-smi", f"--query-gpu={SIX_SENSORS}", "--format=csv"],
            "nvml sensors": [FLOOR, "sensors"],
        },
        runs=41,
    )
    figure("an empty program", ms["empty"], "ms")
    figure("reading the driver's file of identities", ms["procfs"], "ms")
    faster("query index,name,uuid", ms["identities"], "nvidia-smi -L", ms["smi -L"], 10)
    faster("list", ms["list"], "nvidia-smi", ms["smi"], 4.2)
    figure("NVML: start, one handle, a name", ms["nvml"], "ms")
    under("health, added to the other fields of list", ms["with health"] - ms["without health"], 2, "ms")
    faster("query of six sensors", ms["sensors"], "nvidia-smi --query-gpu", ms["smi sensors"], 1.4)
    faster("query of six sensors", ms["sensors"], "NVML: start and those six calls", ms["nvml sensors"], 1)

    ms = medians({"info": [TOOL, "info"], "smi -q": ["nvidia-smi", "-q"], "cuInit": [FLOOR, "cuinit"]})
    faster("info", ms["info"], "nvidia-smi -q, then cuInit", ms["smi -q"] + ms["cuInit"], 1)
    figure("cuInit alone", ms["cuInit"], "ms")


def on_the_stand_in() -> None:
    def played(machine: str, *command: str) -> list[str]:
        return [TOOL, "sim", machine, "--fault=slow", "--", *command]

    for what, arguments, target in (("list", ["list"], 1.3), ("PCIe traffic", ["query", "pcie.tx,pcie.rx"], 1.5)):
        ms = medians(
            {
                "eight": played("h100x8", TOOL, *arguments),
                "one": played("h100", TOOL, *arguments),
                "stage for eight": played("h100x8", FLOOR),
                "stage for one": played("h100", FLOOR),
            },
            runs=41,
        )
        eight, one = ms["eight"] - ms["stage for eight"], ms["one"] - ms["stage for one"]
        within(f"{what} of eight simulated GPUs", eight, "of one", one, target)


def main() -> None:
    if HAS_GPU:
        on_the_card()
    else:
        skip("list, query and info")
    on_the_stand_in()
