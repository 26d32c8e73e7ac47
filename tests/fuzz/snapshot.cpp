#include "judge_recording.hpp"
#include "sources/recorded/recordings.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  judge_recording(gpuscope::parse_recording, data, size);
  return 0;
}
