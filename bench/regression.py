"""This build beside another, such as the last release. GPUSCOPE_BASELINE names the other's gpuscope."""

import os
from collections.abc import Sequence
from statistics import median

from binaries import CUBLAS_LT
from listing import SIX_SENSORS
from measure import HAS_GPU, TOOL, in_turns, medians, skip, within
from serving import percent_of_a_core, serving


def cost_of_serving(command: Sequence[str]) -> float:
    with serving(tool=command[0]) as server:
        return percent_of_a_core(server)


def main() -> None:
    baseline = os.environ.get("GPUSCOPE_BASELINE")
    if not baseline or not HAS_GPU:
        return skip("this build beside another", "no GPU, or no GPUSCOPE_BASELINE")
    jobs = [
        (["query", "index,name,uuid"], 201),
        (["query", SIX_SENSORS], 41),
        (["list"], 41),
        (["run", "--", "true"], 41),
        (["pick"], 41),
        (["arch"], 41),
        (["compat", "nvidia-smi"], 21),
        (["serve", "--once"], 7),
        (["info"], 7),
        *([(["inspect", str(CUBLAS_LT)], 41)] if CUBLAS_LT else []),
    ]
    for arguments, runs in jobs:
        ms = medians({"ours": [TOOL, *arguments], "baseline": [baseline, *arguments]}, runs)
        within(" ".join(arguments), ms["ours"], "the baseline", ms["baseline"], 1)
    shares = in_turns(cost_of_serving, {"ours": [TOOL], "baseline": [baseline]}, 3)
    return within("serve", median(shares["ours"]), "the baseline", median(shares["baseline"]), 1, "% of a core")
