#include "features/compatibility/nvcc.hpp"

#include <algorithm>
#include <gpuscope/architecture.hpp>

#include "base/text.hpp"
#include "os/environment.hpp"
#include "os/file_kind.hpp"
#include "os/files.hpp"
#include "os/paths.hpp"
#include "software/builds.hpp"

namespace gpuscope {
namespace {

#ifdef _WIN32
constexpr char path_separator = ';';
constexpr std::string_view nvcc_name = "nvcc.exe";
#else
constexpr char path_separator = ':';
constexpr std::string_view nvcc_name = "nvcc";
#endif

std::vector<std::string> folders_to_search(const std::string& prefix) {
  std::vector<std::string> folders;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = os::environment(variable)) folders.push_back(*root + "/bin");
  }
  if (!prefix.empty()) folders.push_back(prefix + "/bin");
  const std::string path = os::environment("PATH").value_or("");
  for (const std::string_view folder : split(path, path_separator)) folders.emplace_back(folder);
  folders.emplace_back("/usr/local/cuda/bin");
  return folders;
}

bool asks_to_rebuild(const Judgement& judgement) {
  return std::ranges::any_of(judgement.remedies, [](const Remedy& remedy) {
    return remedy.action == Remedy::Action::build_for_gpu && (remedy.subject.empty() || remedy.from_source);
  });
}

}  // namespace

std::optional<Version> toolkit_version(const std::filesystem::path& root) {
  constexpr std::string_view definition = "#define CUDA_VERSION ";
  for (const char* folder : {"include", "targets/x86_64-linux/include", "targets/sbsa-linux/include"}) {
    // The file has over 1 MB, and the version is near its top.
    const std::string text = os::read_start(os::utf8_of(root / folder / "cuda.h"), 64 << 10);
    const std::size_t found = text.find(definition);
    if (found == std::string::npos) continue;
    const std::size_t start = found + definition.size();
    const auto number = parse_integer(trim(std::string_view(text).substr(start, text.find('\n', start) - start)));
    if (number > 0 && number < 100'000)
      return Version(static_cast<int>(*number / 1000), static_cast<int>(*number % 1000 / 10));
  }
  return std::nullopt;
}

std::optional<Nvcc> find_nvcc(const std::string& prefix) {
  for (const std::string& folder : folders_to_search(prefix)) {
    std::error_code missing;
    const std::filesystem::path named = os::path_of(folder) / nvcc_name;
    const std::filesystem::path real = std::filesystem::canonical(named, missing);
    if (missing) continue;
    // A wrapper script has no toolkit around it, and usually runs one that is found later.
    if (const auto version = toolkit_version(real.parent_path().parent_path()))
      return Nvcc{os::utf8_of(named), *version};
  }
  return std::nullopt;
}

std::string note_on_nvcc(const Nvcc& nvcc, Capability gpu) {
  const Architecture* architecture = find_architecture(gpu);
  if (!architecture) return "";
  const auto last = Version::parse(architecture->last_cuda);
  const bool is_too_old = nvcc.version < Version::parse(architecture->first_cuda);
  if (!is_too_old && (!last || nvcc.version <= *last)) return "";
  return formatted("nvcc {} ({}) cannot build for {}, which needs CUDA {} or {}", nvcc.version.text(),
                   printable(nvcc.path), Target{gpu}.name(),
                   is_too_old ? architecture->first_cuda : architecture->last_cuda, is_too_old ? "newer" : "older");
}

std::vector<std::string> notes_on_nvcc(const CheckReport& report, const std::string& prefix) {
  const auto torch = std::ranges::find_if(report.files, [](const CodeFile& file) {
    return file.package && file.package->cuda &&
           software::framework_of(file.package->name) == software::Framework::torch;
  });
  const bool has_torch = !prefix.empty() && torch != report.files.end();
  const auto would_build = [&](const PlatformCheck& checked) { return has_torch || asks_to_rebuild(checked.whole); };
  const auto nvcc = std::ranges::any_of(report.platforms, would_build) ? find_nvcc(prefix) : std::nullopt;
  if (!nvcc) return {};

  std::vector<std::string> notes;
  // torch.utils.cpp_extension refuses another major, and only warns of another minor.
  if (has_torch && torch->package->cuda->part(0) != nvcc->version.part(0)) {
    notes.push_back(
        formatted("nvcc {} ({}) cannot build extensions for {}, which is for CUDA {}; to build one, set "
                  "CUDA_HOME to a CUDA {} toolkit",
                  nvcc->version.text(), printable(nvcc->path), torch->package->label(), torch->package->cuda->text(),
                  torch->package->cuda->part(0)));
  }
  for (const PlatformCheck& checked : report.platforms) {
    std::string note = would_build(checked) ? note_on_nvcc(*nvcc, checked.platform.capability) : "";
    if (!note.empty() && std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
  }
  return notes;
}

}  // namespace gpuscope
