#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace gpuscope {

/// The rows below the header of a table in tests/data/h100 that has no quotes.
inline std::vector<std::vector<std::string>> recorded_rows(const std::string& name) {
  std::ifstream file(GPUSCOPE_TEST_DATA "/h100/" + name);
  std::vector<std::vector<std::string>> rows;
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    const auto cells = split(trim(line), ',');
    rows.emplace_back(cells.begin(), cells.end());
  }
  return rows;
}

}  // namespace gpuscope
