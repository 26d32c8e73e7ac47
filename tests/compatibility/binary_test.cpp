#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <gpuscope/compatibility.hpp>

#include "../recorded_rows.hpp"

namespace gpuscope {
namespace {

std::string recorded_image(const std::string& name) {
  std::ifstream file(GPUSCOPE_TEST_DATA "/h100/images/" + name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

CodeFile inspect_bytes(const std::string& bytes, const std::string& name) {
  // A buffer of its own, so that a sanitizer sees a read past the end.
  const std::vector<std::uint8_t> exact(bytes.begin(), bytes.end());
  return inspect(exact, name).files.at(0);
}

std::string images_in(const CodeFile& file) {
  std::vector<std::string> words;
  for (const auto& [image, count] : count_images(file.containers)) {
    words.insert(words.end(), count, formatted("{}{}", to_string(image.kind), image.target.number()));
  }
  return file.problem + join(words, "-");
}

TEST(Binary, FindsWhatEachImageWasBuiltWith) {
  const auto rows = recorded_rows("images.csv");
  ASSERT_EQ(rows.size(), 21);
  for (const auto& row : rows) {
    const std::string& name = row[0];  // cuda12.4-sass80-ptx86-lz4.fatbin
    const CodeFile file = inspect_bytes(recorded_image(name), name);
    const std::string built = name.substr(9, name.find_last_of("0123456789af", name.find_first_of(".lz", 9) - 1) - 8);
    EXPECT_EQ(images_in(file), built) << name;
    EXPECT_FALSE(file.containers.at(0).empty) << name;
    if (file.toolkit) {
      EXPECT_EQ(file.toolkit->part(0), std::stoi(name.substr(4))) << name;
    }
  }
}

TEST(Binary, VerdictsEqualTheDriversOnAnH100) {
  for (const auto& row : recorded_rows("images.csv")) {
    const Judgement judgement = judge(inspect_bytes(recorded_image(row[0]), row[0]), {{9, 0}, Version(13, 0)});
    const bool has_sass = row[0].find("sass90") != std::string::npos;
    EXPECT_EQ(judgement.verdict, row[1] != "0" ? Verdict::fails : has_sass ? Verdict::runs : Verdict::jit) << row[0];
    EXPECT_EQ(judgement.reason.starts_with("no code for sm_90"), row[1] == "209") << row[0];
    EXPECT_EQ(judgement.reason.find("newer than the driver") != std::string::npos, row[1] == "222") << row[0];
  }
}

TEST(Binary, ContainersFollowOneAnotherWithPadding) {
  const std::string one = recorded_image("cuda13.0-sass89.fatbin");
  const std::string other = recorded_image("cuda13.0-ptx75.fatbin");
  EXPECT_EQ(images_in(inspect_bytes(one + other + std::string(24, '\0') + one, "x")), "sass89-sass89-ptx75");
  EXPECT_NE(inspect_bytes(one + "anything else at all", "x").problem, "");
}

TEST(Binary, EveryTruncatedFatBinaryIsAProblem) {
  const std::string whole = recorded_image("cuda12.4-sass80-sass86-ptx86-lz4.fatbin");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const CodeFile file = inspect_bytes(whole.substr(0, size), "x.fatbin");
    ASSERT_NE(file.problem, "") << size;
    ASSERT_TRUE(file.containers.empty());
  }
}

TEST(Binary, DamageGivesImagesOrAProblemButNeverBoth) {
  const auto rows = recorded_rows("images.csv");
  EXPECT_TRUE(rc::check([&] {
    const std::string name = (*rc::gen::elementOf(rows))[0];
    std::string bytes = recorded_image(name);
    for (const auto& [place, value] : *rc::gen::arbitrary<std::vector<std::pair<std::uint8_t, char>>>()) {
      bytes[place] = value;
    }
    const CodeFile file = inspect_bytes(bytes, name);
    RC_ASSERT(file.problem.empty() || file.containers.empty());
    RC_ASSERT(file.problem.empty() || judge(file, {{9, 0}}).verdict == Verdict::unknown);
  }));
}

TEST(Binary, ReadsPtxAsPeopleSaveIt) {
  for (const char* text :
       {".version 8.0\n.target sm_90a\n", "\xEF\xBB\xBF// .target sm_50\r\n.version 8.0\r\n.target sm_90a\r\n",
        "/* .version 1.0 */ .version\t8.0// ISA\n.target debug, sm_90a, texmode_unified\n"}) {
    EXPECT_EQ(images_in(inspect_bytes(text, "k.PTX")), "ptx90a") << text;
  }
  for (const char* text : {"", "/* never closed", ".version 8.0", ".version x\n.target sm_90\n", "\xFF\xFE.",
                           ".version 8.0\n.target\n.address_size 64\n", ".version 8.0\n.target sm_10"}) {
    EXPECT_NE(inspect_bytes(text, "k.ptx").problem, "") << text;
  }
}

TEST(Binary, ParsesTargets) {
  for (const char* text : {"sm_100f", "compute_100f", "100f", "10.0f", " SM_100F "}) {
    EXPECT_EQ(Target::parse(text), (Target{{10, 0}, Suffix::family})) << text;
  }
  EXPECT_EQ(Target::parse("12")->name(), "sm_120");
  for (const char* text : {"", "a", "sm_", "sm_9", "sm_90b", "9.10", "0", "-90", "1000", "native"}) {
    EXPECT_FALSE(Target::parse(text)) << text;
  }
}

}  // namespace
}  // namespace gpuscope
