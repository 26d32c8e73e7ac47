#include "features/compatibility/ignore.hpp"

#include "features/compatibility/glob.hpp"

namespace gpuscope {

bool apply_ignore(std::string_view name, std::vector<CodeFile>& files) {
  return std::erase_if(files, [&](const CodeFile& file) { return glob_matches(name, file.path); }) > 0;
}

}  // namespace gpuscope
