#pragma once

#include <gpuscope/binary.hpp>

namespace gpuscope {

/// Takes out the package of this name, the problems with this id, and the files that match it as a glob. False if it
/// is no id and matches nothing.
bool apply_ignore(std::string_view name, std::vector<CodeFile>& files);

}  // namespace gpuscope
