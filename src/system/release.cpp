#include <gpuscope/system.hpp>

namespace gpuscope {

std::string_view release() { return GPUSCOPE_RELEASE; }

}  // namespace gpuscope
