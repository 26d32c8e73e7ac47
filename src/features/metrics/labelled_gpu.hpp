#pragma once

#include "features/metrics/exposition.hpp"
#include "features/metrics/observation.hpp"
#include "output/readings.hpp"

namespace gpuscope {

/// Prometheus names a target by `instance`. With honor_labels it takes each of several hosts for a target of its own.
[[nodiscard]] inline Labels host_labels(const Observation& host) { return Labels().with("instance", host.source); }

/// One GPU or MIG instance, and the labels that all its series carry.
struct LabelledGpu {
  LabelledGpu(const Observation& its_host, const WatchedGpu& its_whole, const Gpu& part)
      : host(&its_host),
        whole(&its_whole),
        gpu(&part),
        labels(host_labels(its_host)
                   .with("gpu", plain_text(its_whole.gpu, field("index")))
                   .with("uuid", plain_text(part, field("uuid")))
                   .with("mig", plain_text(part, field("mig.index")))) {}

  const Observation* host;
  const WatchedGpu* whole;
  const Gpu* gpu;
  Labels labels;
};

}  // namespace gpuscope
