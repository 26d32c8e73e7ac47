#include "features/card_test/judge/health.hpp"

#include <limits>

#include "base/text.hpp"
#include "health/xid_table.hpp"

namespace gpuscope::card_test {
namespace {

struct Counter {
  FieldId id;
  std::string_view noun;
  /// A rise of this much fails the GPU. A smaller one is only told.
  std::int64_t too_many;
};

constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

// Memory corrects a bit now and then, and a link repeats a packet. The limit for replays is DCGM's.
constexpr Counter counters[] = {
    {field("ecc.errors.uncorrected.volatile.total"), "uncorrectable ECC error", 1},
    {field("ecc.errors.corrected.volatile.total"), "correctable ECC error", 1000},
    {field("remapped_rows.uncorrectable"), "remapped row", 1},
    {field("remapped_rows.correctable"), "remapped row", 1},
    {field("retired_pages.double_bit.count"), "retired page", 1},
    {field("retired_pages.single_bit_ecc.count"), "retired page", 1},
    {field("pcie.replays"), "PCIe replay", 80},
    {field("nvlink.errors.crc"), "damaged NVLink packet", never},
    {field("nvlink.errors.replay"), "NVLink replay", never},
    {field("nvlink.errors.recovery"), "NVLink retraining", 1},
    {field("nvlink.errors.ecc"), "NVLink ECC error", 1},
    {field("nvlink.errors.malformed"), "malformed NVLink packet", 1},
    {field("nvlink.errors.buffer_overrun"), "NVLink buffer overrun", 1},
    {field("nvlink.errors.general"), "wrong NVLink header", 1},
    {field("nvlink.errors.integrity"), "NVLink integrity error", 1},
    // The first is the sender's doing, and `health` judges the other two by their rate.
    {field("nvlink.errors.remote"), "NVLink error of a peer", never},
    {field("nvlink.errors.effective"), "effective NVLink error", never},
    {field("nvlink.errors.symbol"), "NVLink symbol error", never},
};

class Remarks {
 public:
  void add(TestVerdict verdict, std::string text) {
    verdict_ = std::max(verdict_, verdict);
    texts_.push_back(std::move(text));
  }

  [[nodiscard]] TestResult result() const { return {"health", verdict_, join(texts_, "; ")}; }

 private:
  TestVerdict verdict_ = TestVerdict::pass;
  std::vector<std::string> texts_;
};

std::string health_text(const Gpu& gpu) {
  const std::string findings = gpu.get<"health.findings">().value_or("");
  const std::string word = gpu.get<"health">().value_or("unknown");
  return findings.empty() ? word : formatted("{} ({})", word, findings);
}

TestVerdict verdict_on_health(const Gpu& gpu) {
  if (gpu.health() == Health::failed) return TestVerdict::fail;
  return gpu.health().value_or(Health::unknown) == Health::unknown ? TestVerdict::incomplete : TestVerdict::pass;
}

void compare_counters(const GpuTestReport& gpu, Remarks& remarks) {
  bool any_read = false;
  bool any_rose = false;
  for (const auto& [id, noun, too_many] : counters) {
    const auto before = as<std::int64_t>(gpu.before.reading(id));
    const auto after = as<std::int64_t>(gpu.after->reading(id));
    if (before && !after)
      remarks.add(TestVerdict::incomplete, formatted("{} can no longer be read", describe(id).name));
    if (!before || !after) continue;
    any_read = true;
    if (*after <= *before) continue;
    any_rose = true;
    remarks.add(*after - *before >= too_many ? TestVerdict::fail : TestVerdict::pass,
                counted(*after - *before, formatted("new {}", noun)));
  }
  if (any_read && !any_rose && gpu.errors.empty()) remarks.add(TestVerdict::pass, "no error counter rose");
}

}  // namespace

std::vector<FieldId> compared_counters() {
  std::vector<FieldId> ids;
  for (const Counter& counter : counters) ids.push_back(counter.id);
  return ids;
}

TestResult judge_health(const GpuTestReport& gpu) {
  Remarks remarks;
  if (!gpu.after) {
    remarks.add(verdict_on_health(gpu.before), health_text(gpu.before));
    return remarks.result();
  }
  // A container can lose its devices, and a run can be cut short. Neither is the GPU's doing.
  const bool is_denied = gpu.after->state() == State::no_permission;
  if (!is_denied && (!gpu.after->answers() || gpu.after->entries().empty())) {
    remarks.add(TestVerdict::fail, "the GPU no longer answers");
  } else if (is_denied || !gpu.after->health()) {
    remarks.add(std::max(verdict_on_health(gpu.before), TestVerdict::incomplete),
                health_text(gpu.before) + " before, and not read after");
  } else {
    const std::string before = health_text(gpu.before);
    const std::string after = health_text(*gpu.after);
    remarks.add(std::max(verdict_on_health(gpu.before), verdict_on_health(*gpu.after)),
                before == after ? before + " before and after" : formatted("{} before, and {} after", before, after));
    for (const TestProblem& error : gpu.errors) remarks.add(error.verdict, error.message);
    compare_counters(gpu, remarks);
  }
  for (const std::int64_t xid : gpu.xids) {
    const health::XidKind kind = health::find_xid_kind(xid);
    remarks.add(kind.response->severity == Severity::error ? TestVerdict::fail : TestVerdict::pass,
                formatted("the driver raised Xid {} ({})", xid, kind.meaning));
  }
  return remarks.result();
}

}  // namespace gpuscope::card_test
