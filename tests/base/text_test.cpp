#include "base/text.hpp"

#include <gtest/gtest.h>

#include <gpuscope/version.hpp>

namespace gpuscope {

TEST(Text, EscapesAndBrokenUtf8NeverReachATerminal) {
  EXPECT_EQ(printable("H100\x1b[2J"), "H100\ufffd[2J");
  EXPECT_EQ(printable("a\xc2\x9b"), "a\ufffd");
  EXPECT_EQ(printable("cut \xe2\x82"), "cut \ufffd");
  EXPECT_EQ(printable("Größe"), "Größe");
}

TEST(Text, SuggestsOnlyWhatIsNear) {
  const std::string_view names[] = {"memory.free", "memory.used", "temperature.gpu"};
  EXPECT_EQ(suggestion("memroy.free", names), "; did you mean 'memory.free'?");
  EXPECT_EQ(suggestion("temp", names), "; did you mean 'temperature.gpu'?");
  EXPECT_EQ(suggestion("banana", names), "");
}

TEST(Versions, CompareByParts) {
  EXPECT_GT(Version::parse("12.0"), Version::parse("9.0"));
  EXPECT_GT(Version::parse("580.105"), Version::parse("580.95"));
  EXPECT_EQ(Version::parse("9"), Version::parse("9.0"));
  EXPECT_EQ(Version::parse("580.178.04")->text(), "580.178.04");
  for (const auto* junk : {"", "9.", "a", "1.-2", "1.2.3.4.5", "99999999999"}) EXPECT_FALSE(Version::parse(junk));
}

TEST(Versions, ReadsCapabilitiesOfThreeDigits) {
  EXPECT_EQ(parse_capability("sm_103"), (Capability{10, 3}));
  EXPECT_EQ(parse_capability(" SM_90"), (Capability{9, 0}));
  EXPECT_EQ(parse_capability("8.6"), (Capability{8, 6}));
  EXPECT_FALSE(parse_capability("sm_9"));
}

}  // namespace gpuscope
