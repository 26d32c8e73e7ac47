#pragma once

#include <memory>

#include "sources/recorded/pasted/paste.hpp"

namespace gpuscope::pasted {

/// Finds one kind of output among the lines of a paste. Every reader is shown every line, with whatever a mail, a CI
/// log or pdsh has put before it, so each looks for its own landmarks and not for a column.
class LineReader {
 public:
  explicit LineReader(Paste& paste) : paste_(paste) {}
  virtual ~LineReader() = default;

  virtual void read(std::string_view line) = 0;
  /// The text has ended, perhaps in the middle of an output.
  virtual void finish() {}

 protected:
  Paste& paste_;
};

[[nodiscard]] std::unique_ptr<LineReader> table_reader(Paste& paste);
[[nodiscard]] std::unique_ptr<LineReader> query_reader(Paste& paste);
[[nodiscard]] std::unique_ptr<LineReader> csv_reader(Paste& paste);
[[nodiscard]] std::unique_ptr<LineReader> dmon_reader(Paste& paste);
[[nodiscard]] std::unique_ptr<LineReader> dcgm_reader(Paste& paste);
[[nodiscard]] std::unique_ptr<LineReader> rdma_port_reader(Paste& paste);
[[nodiscard]] std::unique_ptr<LineReader> topology_reader(Paste& paste);
[[nodiscard]] std::unique_ptr<LineReader> list_reader(Paste& paste);
[[nodiscard]] std::unique_ptr<LineReader> message_reader(Paste& paste);
[[nodiscard]] std::unique_ptr<LineReader> kernel_log_reader(Paste& paste);
[[nodiscard]] std::unique_ptr<LineReader> program_output_reader(Paste& paste);
[[nodiscard]] std::unique_ptr<LineReader> system_file_reader(Paste& paste);
[[nodiscard]] std::unique_ptr<LineReader> lspci_reader(Paste& paste);
/// It comes last, and takes the errors that the others have left.
[[nodiscard]] std::unique_ptr<LineReader> unexplained_reader(Paste& paste);

}  // namespace gpuscope::pasted
