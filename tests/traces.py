"""Traces of `gpuscope bottleneck` as data that a test can change. Those on disk were recorded on a real H100."""

import copy
import json

from harness import DATA, document

RECORDED = DATA / "h100/bottlenecks"


class Trace:
    def __init__(self, name):
        self.header, *self.samples = map(json.loads, (RECORDED / f"{name}.trace").read_text().splitlines())

    def save(self, path):
        lines = [self.header | {"samples": len(self.samples)}, *self.samples]
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return path

    def judge(self, folder, *options, status=0):
        return document("bottleneck", "--replay", self.save(folder / "changed.trace"), *options, status=status)["gpus"]

    @property
    def pid(self):
        return self.header["processes"][0]["pid"]

    def change(self, field, value):
        column = self.header["fields"].index(field)
        for sample in self.samples:
            sample[3][0][0][column] = value
        return self

    def samples_under(self, pid):
        """A copy of the samples, in which the job has another pid."""
        return json.loads(json.dumps(self.samples).replace(f"[{self.pid},", f"[{pid},"))

    def then(self, other, times=1):
        """Goes on as another job did, under this one's pid."""
        for _ in range(times):
            for sample in other.samples_under(self.pid):
                self.samples.append([round(self.samples[-1][0] + sample[1], 3), *sample[1:]])
        return self

    def beside(self, other, same_job=True):
        """Adds another trace's GPU, with its job."""
        index = len(self.header["machine"]["gpus"])
        pid = 900_000 + index
        gpu = copy.deepcopy(other.header["machine"]["gpus"][0])
        gpu |= {"index": index, "uuid": gpu["uuid"][:-1] + str(index), "pci.bus_id": f"00000000:F{index}:00.0"}
        self.header["machine"]["gpus"].append(gpu)
        launcher = self.header["processes"][0]["launcher"] if same_job else 0
        self.header["processes"].append(other.header["processes"][0] | {"pid": pid, "launcher": launcher})
        del self.samples[len(other.samples) :]
        for ours, theirs in zip(self.samples, other.samples_under(pid)):
            ours[3] += theirs[3]
            ours[4] += theirs[4]
        return self
