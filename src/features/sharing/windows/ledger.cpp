#include "features/sharing/ledger.hpp"

namespace gpuscope::ledger {
namespace {

auto unsupported() { return failure(ErrorKind::system, "GPUs can be reserved only on Linux; pick works everywhere"); }

}  // namespace

Result<Turn> take_turn() { return unsupported(); }

Result<std::vector<std::string>> names_starting(std::string_view /*prefix*/) { return std::vector<std::string>(); }

Result<std::optional<Note>> read(const std::string& /*name*/) { return unsupported(); }

Result<std::shared_ptr<Reservation::Hold>> post(const std::string& /*prefix*/,
                                                const std::vector<std::string>& /*uuids*/,
                                                const std::string& /*title*/) {
  return unsupported();
}

void hand_over(const Reservation::Hold& /*hold*/, const Choice& /*choice*/) {}

}  // namespace gpuscope::ledger
