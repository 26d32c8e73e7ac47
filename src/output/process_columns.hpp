#pragma once

#include <gpuscope/gpu.hpp>

#include "output/table.hpp"

// The table of processes that `ps` and `top` show.
namespace gpuscope {

struct ProcessRow {
  const Machine* machine;
  const Gpu* gpu;  ///< The MIG instance, if it runs in one
  const Process* process;
  std::optional<double> age;  ///< Seconds, when the machine was read
  std::optional<double>
      cpu;  ///< Percent of one CPU. As in ps(1) it is the mean over its life, unless the caller knows better
};

/// Every process of the machine, in the order of the GPUs.
[[nodiscard]] std::vector<ProcessRow> process_rows(const Machine& machine);

struct ProcessColumn {
  struct Layout {
    Table::Fit fit = Table::Fit::left;
    int drop_order = 0;
    std::size_t least_useful_width = 0;
  };

  std::string_view title;
  Layout layout{};  ///< As in Table::Heading
  /// Empty if unknown.
  std::string (*text)(const ProcessRow& row);
  /// What the column sorts by if it holds numbers; otherwise its text does.
  std::optional<double> (*number)(const ProcessRow& row) = nullptr;
  bool greatest_first = false;
  std::string_view if_unknown = "-";
  bool hidden_if_all_unknown = false;
};

/// Those that are worth showing for these rows. The host comes first, if it is asked for.
enum class HostColumn { without, with };
[[nodiscard]] std::vector<const ProcessColumn*> process_columns(std::span<const ProcessRow> rows, HostColumn host);
/// With no rows yet. `marked` gets `mark` after its title.
[[nodiscard]] Table process_table(std::span<const ProcessColumn* const> columns, const ProcessColumn* marked = nullptr,
                                  std::string_view mark = "");
[[nodiscard]] std::vector<Table::Cell> process_cells(const ProcessRow& row,
                                                     std::span<const ProcessColumn* const> columns);

}  // namespace gpuscope
