"""The simulator, called by NVIDIA's own Python bindings, against what the real card told the same bindings."""

import csv
import json
import os
import sys
from pathlib import Path

import pytest

from harness import DATA, execute, sim_prefix

# Those whose answer is the same on every card of the model, at any moment.
FIXED_CALLS = """
    AccountingBufferSize BoardPartNumber ComputeMode CudaComputeCapability CurrPcieLinkWidth EccMode EnforcedPowerLimit
    FanSpeed GpuMaxPcieLinkGeneration GpuOperationMode GspFirmwareMode Index InforomImageVersion
    MaxMigDeviceCount MaxPcieLinkGeneration MemoryBusWidth MigMode MinorNumber Name NumFans NumGpuCores PersistenceMode
    PowerManagementDefaultLimit PowerManagementLimitConstraints RemappedRows SupportedClocksEventReasons VbiosVersion
    VirtualizationMode MaxClockInfo[0] MaxClockInfo[1] MaxClockInfo[2] MaxClockInfo[3] TemperatureThreshold[0]
    TemperatureThreshold[1] TemperatureThreshold[2] TemperatureThreshold[3] TemperatureThreshold[4] NvLinkState[0]
    CpuAffinity[2] FanSpeed_v2[0] MigDeviceHandleByIndex[0]
"""

CLIENT = """
import json, sys, pynvml
pynvml.nvmlInit()
device = pynvml.nvmlDeviceGetHandleByIndex(0)
def answer(call):
    name, _, arguments = call.partition("[")
    try:
        return getattr(pynvml, name)(device, *json.loads("[" + (arguments or "]")))
    except pynvml.NVMLError as error:
        return f"error {error.value}"
print(json.dumps({call: answer(call) for call in sys.argv[1:]}, default=list))
"""


@pytest.mark.unsanitized
def test_the_simulator_answers_as_the_real_card_did():
    recorded = {row["call"]: row for row in csv.DictReader((DATA / "h100/nvml-calls.csv").open())}
    rows = [recorded[f"nvmlDeviceGet{call}"] for call in FIXED_CALLS.split()]
    expected = {row["call"]: f"error {row['error']}" if row["error"] else json.loads(row["idle"]) for row in rows}
    assert json.loads(execute(sys.executable, "-c", CLIENT, *expected, sim="h100").stdout) == expected


def test_the_machine_is_staged_under_tmpdir_and_removed_afterwards(tmp_path):
    folder = Path(execute("printenv", "GPUSCOPE_SIM", sim="h100", env={"TMPDIR": tmp_path}).stdout.strip())
    assert (folder.parent, list(tmp_path.iterdir())) == (tmp_path, [])


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="there is no /dev/shm to write to")
def test_without_tmpdir_it_is_staged_in_memory():
    staged_in = execute("env", "-u", "TMPDIR", *sim_prefix("h100"), "printenv", "GPUSCOPE_SIM").stdout
    assert staged_in.startswith("/dev/shm/gpuscope-sim-")
