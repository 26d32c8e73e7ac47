// For a library that hides a C++ runtime of its own. A C++ caller frees strings and vectors that the library made, so
// both must use one allocator: the caller's, which it or AddressSanitizer may have replaced. The runtime's other forms
// of new and delete call these.

#include <dlfcn.h>

#include <cstdlib>
#include <new>

namespace {

// They stay as they are in a C or Python program, which has no operator new.
void* (*allocate)(std::size_t) = std::malloc;
void (*release)(void*) = std::free;

// 101 is the earliest priority that a program may use, so this runs before the library's other initializers.
[[gnu::constructor(101)]] void find_process_allocator() {
  void* const operator_new = dlsym(RTLD_DEFAULT, "_Znwm");
  void* const operator_delete = dlsym(RTLD_DEFAULT, "_ZdlPv");
  if (operator_new == nullptr || operator_delete == nullptr) {
    dlerror();  // Or the program would find our failure there.
    return;
  }
  allocate = reinterpret_cast<decltype(allocate)>(operator_new);
  release = reinterpret_cast<decltype(release)>(operator_delete);
}

}  // namespace

void* operator new(std::size_t size) {
  void* const memory = allocate(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { release(memory); }
