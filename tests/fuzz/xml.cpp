#include "judge_recording.hpp"
#include "sources/recorded/dump.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  judge_recording(gpuscope::parse_dumps, data, size);
  return 0;
}
