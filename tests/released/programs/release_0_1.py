"""Written against release 0.1, and never to be changed. It runs on the played machine "h100x8"."""

import json
import os
import sys

import gpuscope

sm_90_image = sys.argv[1]

gpus = gpuscope.gpus(None, "cc>=9", visible=True)
assert [gpu["temperature.gpu"] for gpu in gpus] == list(range(30, 38))
gpu = gpuscope.gpu("cuda:5")
assert gpu.sample("index", "cc", "power.limit") == {"index": 5, "cc": "9.0", "power.limit": 700.0}
assert isinstance(gpu["cc"], str) and json.dumps(gpu["cc"]) == '"9.0"'
assert (gpu["fan.speed"], gpu.reason("fan.speed")) == (None, "not supported")
assert (gpu.processes(), gpu.instances(), gpu.meets("name~h100"), gpu.can_access(gpus[0])) == ([], [], True, True)
assert gpu.plan_occupancy(threads=256, registers=32, shared=0)["blocks_per_sm"] == 8
assert gpuscope.current()["index"] == 0

assert gpuscope.inspect(sm_90_image)["files"][0]["images"][0]["target"] == "sm_90"
assert gpuscope.check(sm_90_image, cuda="13.0", require="cc>=9")["verdict"] == "runs"
assert gpuscope.check(sm_90_image, target="sm_80")["verdict"] == "fails"
assert gpuscope.arch("desktop", format="torch", ptx=True) == "6.1;8.6;8.9+PTX"
assert gpuscope.snapshot("h100", redact=True)["schema"] == 1

with gpuscope.reserve(7, "cc>=9", share=False, wait=1) as held:
    assert os.environ["CUDA_VISIBLE_DEVICES"] == held.visible_devices == ",".join(gpu["uuid"] for gpu in held.gpus)
assert len(gpuscope.pick(8)) == 8

for mistake, kinds in [
    (lambda: gpu["no.such.field"], (gpuscope.UnknownField, KeyError)),
    (lambda: gpuscope.gpu(8), (gpuscope.NoSuchGpu, LookupError)),
    (lambda: gpuscope.gpus(where="cc>>9"), (gpuscope.BadInput, ValueError)),
    (lambda: gpuscope.pick(9), (gpuscope.NoMatch, gpuscope.Error)),
]:
    try:
        mistake()
    except Exception as error:
        assert all(isinstance(error, kind) for kind in kinds)
    else:
        sys.exit(f"{kinds[0]} was not raised")
