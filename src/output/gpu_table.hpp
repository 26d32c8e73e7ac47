#pragma once

#include <gpuscope/gpu.hpp>

#include "output/table.hpp"

namespace gpuscope {

/// The columns that say who a row is about.
enum class Subject { gpu, gpu_of_fleet, target };

/// A table with a row for each GPU, which begins with who it is.
class GpuTable {
 public:
  GpuTable(Subject subject, const std::vector<Table::Heading>& headings);
  void add(const std::string& host, const Gpu& gpu, const std::vector<Table::Cell>& cells);
  [[nodiscard]] std::string render(const Style& style) const { return table_.empty() ? "" : table_.render(style); }

 private:
  Subject subject_;
  Table table_;
};

}  // namespace gpuscope
