#include "base/text.hpp"
#include "capi/boundary.hpp"
#include "features/card_test/json.hpp"

namespace gpuscope::c {
namespace {

gpuscope_test_verdict c_test_verdict(TestVerdict verdict) {
  switch (verdict) {
    case TestVerdict::pass: return GPUSCOPE_TEST_PASS;
    case TestVerdict::slow: return GPUSCOPE_TEST_SLOW;
    case TestVerdict::fail: return GPUSCOPE_TEST_FAIL;
    default: return GPUSCOPE_TEST_INCOMPLETE;
  }
}

}  // namespace

extern "C" GPUSCOPE_API gpuscope_status gpuscope_test(const gpuscope_system* system,
                                                      const gpuscope_selection* selection,
                                                      const gpuscope_test_options* options,
                                                      gpuscope_test_verdict* verdict, char** json) {
  return guarded({system, verdict}, [&] {
    *verdict = GPUSCOPE_TEST_INCOMPLETE;
    const gpuscope_test_options given = options != nullptr ? *options : gpuscope_test_options{};
    const auto on_progress = [&](const CardTestProgress& progress) {
      return given.progress == nullptr ||
             given.progress(std::string(progress.test).c_str(), progress.fraction, given.context) != 0;
    };
    CardTestOptions wanted{.selection = selection_from(selection),
                           .duration = duration_of(given.duration_seconds),
                           .force = given.force != 0,
                           .on_progress = on_progress};
    if (given.only != nullptr && !trim(given.only).empty()) wanted.only = {given.only};
    const CardTestReport report = need(test_gpus(*system, wanted));
    *verdict = c_test_verdict(report.verdict);
    hand_out(card_test::to_json(report), json);
  });
}

}  // namespace gpuscope::c
