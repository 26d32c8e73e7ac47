// A C++ program with a runtime and an operator new of its own, which trades memory and exceptions with the library.
#include <cstdio>
#include <cstdlib>
#include <gpuscope/reserve.hpp>
#include <stdexcept>

// Offset from malloc's blocks, so that memory which one allocator makes and the other frees ends the program.
constexpr std::size_t offset = 16;
void* operator new(std::size_t size) {
  char* const block = static_cast<char*>(std::malloc(size + offset));
  return block + offset;
}
void operator delete(void* memory) noexcept { std::free(memory ? static_cast<char*>(memory) - offset : nullptr); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }

int main() {
  const auto system = gpuscope::System::live();
  std::puts(system.devices().value().front().get<"name">().value_or("").c_str());

  gpuscope::WaitOptions wait;
  wait.limit = std::chrono::seconds(30);
  wait.keep_waiting = [](const std::string&) -> bool { throw std::runtime_error("thrown by the caller"); };
  const auto held = gpuscope::reserve(system).value();
  try {
    std::puts(gpuscope::reserve(system, {}, wait).error().message.c_str());
  } catch (const std::runtime_error& error) {
    std::puts(error.what());
  }
}
