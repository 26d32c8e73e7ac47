"""This build beside another, such as the last release. GPUSCOPE_BASELINE names the other's gpuscope."""

import os

from binaries import CUBLAS_LT
from listing import SIX_SENSORS
from measure import HAS_GPU, TOOL, medians, skip, within
from serving import percent_of_a_core, serving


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
    with serving() as ours, serving(tool=baseline) as theirs:
        return within("serve", percent_of_a_core(ours), "the baseline", percent_of_a_core(theirs), 1, "% of a core")
