"""The stand-in, called by NVIDIA's own Python bindings, against what the real card told the same bindings."""

import csv
import json
import sys

import pytest

from harness import DATA, execute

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
def test_the_stand_in_answers_as_the_real_card_did():
    recorded = {row["call"]: row for row in csv.DictReader((DATA / "h100/nvml-calls.csv").open())}
    rows = [recorded[f"nvmlDeviceGet{call}"] for call in FIXED_CALLS.split()]
    expected = {row["call"]: f"error {row['error']}" if row["error"] else json.loads(row["idle"]) for row in rows}
    assert json.loads(execute(sys.executable, "-c", CLIENT, *expected, sim="h100").stdout) == expected
