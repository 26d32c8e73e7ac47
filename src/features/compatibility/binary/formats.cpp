#include <algorithm>

#include "base/text.hpp"
#include "features/compatibility/binary/readers.hpp"

namespace gpuscope::binary {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t head_size = 64;

bool is_elf(const Region& /*file*/, std::string_view head) { return head.starts_with("\177ELF"); }

bool is_fatbin(const Region& /*file*/, std::string_view head) { return head.starts_with("\x50\xED\x55\xBA"); }

bool is_cubin(const Region& file, std::string_view head) {
  constexpr auto machine_cuda = "\xBE\0"sv;
  return is_elf(file, head) && head.size() >= 20 && head.substr(18, 2) == machine_cuda;
}

bool is_pe(const Region& file, std::string_view head) {
  if (!head.starts_with("MZ") || head.size() < head_size) return false;
  const auto signature = file.record<4>(60, "the DOS header").number<0, 4>();
  // Text may begin with MZ too. Its offset is then huge, and not worth inflating a stream up to.
  return signature < std::min<std::uint64_t>(file.size(), 65536) &&
         file.from(signature, "the PE header").head(4) == "PE\0\0"sv;
}

// An object has no magic number: only its machine (x86-64 or Arm64), and no optional header.
bool is_coff(const Region& /*file*/, std::string_view head) {
  return (head.starts_with("\x64\x86") || head.starts_with("\x64\xAA")) && head.size() >= 20 &&
         head.substr(16, 2) == "\0\0"sv;
}

bool is_archive(const Region& /*file*/, std::string_view head) {
  return head.starts_with("!<arch>\n") || head.starts_with("!<thin>\n");
}

bool is_zip(const Region& /*file*/, std::string_view head) { return head.starts_with("PK\3\4"); }

constexpr Format formats[] = {
    {"cubin", is_cubin, read_cubin},
    {"elf", is_elf, read_elf},
    {"pe", is_pe, read_pe},
    {"coff", is_coff, read_coff},
    {"archive", is_archive, read_archive},
    {"fatbin", is_fatbin, read_fatbin},
    {"zip", is_zip, nullptr},
};
constexpr Format ptx_format{"ptx", nullptr, read_ptx};

struct Promise {
  std::string_view extension;
  std::string_view what;
  bool may_be_linker_script = false;
};

constexpr Promise promises[] = {
    {"so", "a shared library", true},
    {"a", "a static library", true},
    {"dll", "a DLL"},
    {"pyd", "a DLL"},
    {"exe", "a program"},
    {"cubin", "a cubin"},
    {"fatbin", "a fat binary"},
    {"whl", "a wheel"},
};

constexpr std::string_view plain_extensions[] = {"py",  "pyc", "pyi", "h",    "hpp",  "cuh",  "inl",
                                                 "c",   "cpp", "cu",  "txt",  "md",   "json", "rst",
                                                 "png", "js",  "css", "html", "yaml", "cmake"};
constexpr std::string_view package_extensions[] = {"whl", "zip", "egg", "jar"};

/// In lower case; that of libcublas.so.13 is "so".
std::string extension_of(std::string_view name) {
  name = file_name(name);
  const auto version = name.rfind(".so.");
  if (version != std::string_view::npos && Version::parse(name.substr(version + 4))) return "so";
  const auto dot = name.rfind('.');
  return dot == std::string_view::npos ? "" : lower(name.substr(dot + 1));
}

bool is_linker_script(const Region& file) {
  const std::string text = file.c_string(4096);
  return text.find("GROUP") != std::string::npos || text.find("INPUT") != std::string::npos;
}

}  // namespace

const Format* recognise(const Region& file) {
  const std::string head = file.head(head_size);
  const auto* found =
      std::ranges::find_if(formats, [&](const Format& format) { return format.recognises(file, head); });
  return found == std::end(formats) ? nullptr : found;
}

const Format* recognise(const Region& file, std::string_view name) {
  if (const Format* format = recognise(file)) return format;
  const std::string extension = extension_of(name);
  if (extension == "ptx") return &ptx_format;
  const auto* promise = std::ranges::find(promises, extension, &Promise::extension);
  if (promise == std::end(promises) || (promise->may_be_linker_script && is_linker_script(file))) return nullptr;
  if (file.size() == 0) unreadable("the file is empty");
  unreadable("corrupt, or not {} for Linux or Windows: it does not begin like one", promise->what);
}

bool may_hold_code(std::string_view name) {
  return std::ranges::find(plain_extensions, extension_of(name)) == std::end(plain_extensions);
}

bool is_package(std::string_view name) {
  return std::ranges::find(package_extensions, extension_of(name)) != std::end(package_extensions);
}

}  // namespace gpuscope::binary
