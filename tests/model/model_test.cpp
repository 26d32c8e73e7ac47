#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <gpuscope/system.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "model/bus_id.hpp"
#include "sources/nvidia/nvml/rows.hpp"

namespace gpuscope {

static_assert(std::is_same_v<decltype(Gpu().get<"power.draw">()), Reading<double>>);
static_assert(std::is_same_v<decltype(Gpu().get<"clocks.sm">()), Reading<std::int64_t>>);

TEST(Catalogue, NoNameOrAliasIsTakenTwice) {
  for (const FieldId id : all_fields()) {
    EXPECT_EQ(find_field(upper(describe(id).name)), id) << describe(id).name;
    EXPECT_TRUE(describe(id).alias.empty() || find_field(describe(id).alias) == id) << describe(id).alias;
  }
}

TEST(Catalogue, AFieldsNvmlRowsStandTogether) {
  for (const auto& row : nvml::rows()) {
    for (const auto& other : nvml::rows_for(row.id)) EXPECT_EQ(other.id, row.id) << describe(row.id).name;
  }
}

TEST(Readings, AnImpossibleValueIsNotClamped) {
  Gpu gpu;
  gpu.set(field("utilization.gpu"), std::int64_t{101});
  gpu.set(field("power.draw"), std::nan(""));
  EXPECT_EQ(gpu.get<"utilization.gpu">().error(), Reason::implausible);
  EXPECT_EQ(gpu.get<"power.draw">().error(), Reason::implausible);
  EXPECT_EQ(gpu.get<"name">().error(), Reason::not_recorded);
}

TEST(Sizes, BinaryAndDecimalUnits) {
  EXPECT_EQ(parse_size("20G").value(), 21'474'836'480);
  EXPECT_EQ(parse_size(" 20 gib").value(), 21'474'836'480);
  EXPECT_EQ(parse_size("20GB").value(), 20'000'000'000);
  EXPECT_EQ(parse_size("0").value(), 0);
  for (const auto* junk : {"20", "-1G", "1e99G", "99999999999T", "G", ""}) EXPECT_FALSE(parse_size(junk)) << junk;
}

TEST(Conditions, ANearMissShowsTheSizeBothWays) {
  Gpu gpu;
  gpu.set(field("memory.total"), std::int64_t{85'520'809'984});
  EXPECT_TRUE(Condition::parse("memory.total>=80GB")->test(gpu).met());
  EXPECT_EQ(Condition::parse("memory.total>=80GiB")->test(gpu).shortfalls,
            std::vector<std::string>{"memory.total is 79.65 GiB (85.52 GB), wanted >= 80GiB"});
}

TEST(Timestamps, AreRfc3339) {
  // date -u -d @1798194692.313
  EXPECT_EQ(timestamp(std::chrono::system_clock::time_point(std::chrono::milliseconds(1'798'194'692'313))),
            "2026-12-25T10:31:32.313Z");
}

RC_GTEST_PROP(Conditions, OrderAsNumbersDo, (std::uint16_t found, std::uint16_t wanted)) {
  Gpu gpu;
  gpu.set(field("clocks.sm"), std::int64_t{found});
  const auto holds = [&](std::string_view relation) {
    return Condition::parse(formatted("clocks.sm{}{}", relation, wanted))->test(gpu).met();
  };
  RC_ASSERT(holds("<") == (found < wanted) && holds("<=") == (found <= wanted) && holds("!=") == (found != wanted));
  RC_ASSERT(holds(">") == (found > wanted) && holds(">=") == (found >= wanted) && holds("==") == (found == wanted));
}

RC_GTEST_PROP(BusIds, ReadBackFromBothSpellings, (std::uint32_t domain, std::uint8_t bus, std::uint8_t slot)) {
  const BusId id{domain, bus, slot / 8U, slot % 8U};
  RC_ASSERT(BusId::parse(id.text()) == id && BusId::parse(id.kernel_text()) == id);
}

RC_GTEST_PROP(RangeLists, ReadBack, (const std::set<std::uint8_t>& members)) {
  const std::vector<int> numbers(members.begin(), members.end());
  RC_ASSERT(parse_range_list(to_range_list(numbers)) == numbers);
}

RC_GTEST_PROP(Json, AnyBytesGiveValidJson, (const std::vector<char>& bytes)) {
  const std::string text(bytes.begin(), bytes.end());
  const std::string document = Json(Json::Array{text, printable(text)}).dump();
  std::string_view rest = document;
  const auto parsed = Json::parse_front(rest);
  RC_ASSERT(parsed.has_value() && rest.empty());
  RC_ASSERT(*parsed->as<Json::Array>()->back().as<std::string>() == printable(text));
}

}  // namespace gpuscope
