#pragma once

#include <gpuscope/gpu.hpp>

#include "model/field_set.hpp"

namespace gpuscope {

/// The fields asked for, and those that they are worked out from.
[[nodiscard]] FieldSet with_inputs(FieldSet wanted);

/// Works out each wanted field that has no value yet and follows from others.
void derive(Gpu& gpu, const FieldSet& wanted);

}  // namespace gpuscope
