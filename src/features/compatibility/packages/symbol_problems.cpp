// The symbols and symbol versions that a loaded file lacks.
#include <algorithm>

#include "features/compatibility/packages/opened_libraries.hpp"
#include "features/compatibility/packages/problems.hpp"
#include "features/compatibility/packages/requirements.hpp"
#include "formats/containers/paths.hpp"
#include "model/cuda_libraries.hpp"

namespace gpuscope::packages {
namespace {

bool has_what_is_needed(const File* library, const File::Unresolved& needed) {
  const binary::Symbols* symbols = library ? library->linkage().symbols.get() : nullptr;
  if (!symbols) return false;
  return needed.symbol.empty() ? !symbols->lacks_version(needed.version)
                               : symbols->defines(binary::gnu_hash(needed.symbol), needed.version);
}

/// The release of GCC whose libstdc++ first had a version, by the list in its manual's "ABI Policy and Guidelines".
std::optional<int> gcc_with(std::string_view version) {
  constexpr std::pair<std::string_view, int> firsts[] = {
      {"GLIBCXX_3.4.26", 9},  {"GLIBCXX_3.4.29", 11}, {"GLIBCXX_3.4.30", 12}, {"GLIBCXX_3.4.31", 13},
      {"GLIBCXX_3.4.32", 13}, {"GLIBCXX_3.4.33", 14}, {"GLIBCXX_3.4.34", 15}, {"CXXABI_1.3.13", 11},
      {"CXXABI_1.3.14", 13},  {"CXXABI_1.3.15", 14}};
  const auto* found = std::ranges::find(firsts, version, &std::pair<std::string_view, int>::first);
  return found == std::end(firsts) ? std::nullopt : std::optional(found->second);
}

/// Of all the versions that the file needs, since the loader names only the first.
std::optional<int> gcc_for(const File& file) {
  std::optional<int> newest;
  for (const auto& [index, version] : file.linkage().symbols->needed_versions())
    newest = std::max(newest, gcc_with(version.name));
  return newest;
}

Remedy fix_for_symbol(const File& file, const File::Unresolved& needed, const InstalledFiles& installation) {
  const File* library = needed.library.found;
  if (!library) return {Remedy::Action::match_release_of, label_of(file), "the libraries that are installed"};
  if (has_what_is_needed(needed.library.hidden, needed)) {
    return {Remedy::Action::remove_from_library_path, std::string(containers::folder_of(library->result.path))};
  }
  if (auto restore = fix_for_overwritten(*library, installation)) return std::move(*restore);
  if (is_torch_library(needed.library.name)) {
    Remedy replace{Remedy::Action::match_release_of, label_of(file), label_of(*library)};
    if (library->package) replace.packages = upgrade_to_match(file, *library->package);
    return replace;
  }
  const bool is_condas = library->package && library->package->package->kind == Package::Kind::conda;
  if (const auto gcc = gcc_for(file); gcc && is_condas && library_stem(needed.library.name) == "stdc++") {
    return {.action = Remedy::Action::install_packages,
            .packages = {formatted("{}>={}", library->package->name(), *gcc)},
            .installer = {Installer::Kind::conda, library->package->root}};
  }
  if (const auto wrong = wrong_release_of(needed.library.name, file, installation)) {
    return {.action = Remedy::Action::install_requirements, .packages = {pinned(*wrong->requirer)}};
  }
  // The system's copy is loaded since the wheel's is missing.
  if (!library->package && cuda_library_named(needed.library.name)) {
    if (const auto* damaged = package_that_lost(needed.library.name, file, installation)) return reinstalling(*damaged);
    if (const auto* requirer = package_requiring_library(needed.library.name, file, installation))
      return {.action = Remedy::Action::install_requirements, .packages = {pinned(*requirer)}};
  }
  return {Remedy::Action::replace_library, library->package ? label_of(*library) : library->result.path,
          label_of(file)};
}

std::string symbol_text(const File::Unresolved& needed) {
  return needed.symbol.empty() ? "version " + needed.version : binary::readable_symbol(needed.symbol);
}

std::string lack_text(const File& file, const File::Unresolved& needed) {
  const File* library = needed.library.found;
  std::string text = formatted("{} needs {}, which ", file.name(), symbol_text(needed));
  if (!library) {
    text += "none of its libraries has";
  } else if (!library->package) {
    text += library->result.path + " lacks";
  } else {
    text += formatted("{}{} lacks", is_torch_library(needed.library.name) ? "" : needed.library.name + " of ",
                      label_of(*library));
  }
  if (has_what_is_needed(needed.library.hidden, needed)) text += "; it hides a copy that has it";
  return text;
}

}  // namespace

void find_symbol_problems(File& file, const InstalledFiles& installation) {
  const bool are_unread = file.is_readable() && !file.linkage().needed.empty() && !file.linkage().symbols;
  if (are_unread && file.package && file.package->uses_gpu() && installation.is_on_disk()) {
    file.package->package->doubt = formatted("the symbols of {} cannot be read", file.name());
  }
  for (const File::Unresolved& needed : file.unresolved) {
    const bool is_gpu_library =
        cuda_library_named(needed.library.name) != nullptr || is_torch_library(needed.library.name);
    // A program calls what it asks for. Of a library that it uses, it may never call that part.
    const bool stops_it = !needed.is_lazy || file.is_program() || is_gpu_library;
    if (stops_it && (file.is_vital || is_gpu_library)) {
      const auto is_same_fix = [&](const Problem& other) {
        return other.remedies.front() == fix_for_symbol(file, needed, installation);
      };
      if (std::ranges::any_of(file.result.problems, is_same_fix)) continue;
      add_problem(file, {.kind = Problem::Kind::missing_symbol,
                         .subject = needed.symbol.empty() ? needed.version : binary::demangled(needed.symbol),
                         .message = lack_text(file, needed),
                         .remedies = {fix_for_symbol(file, needed, installation)}});
    } else if (file.result.note.empty()) {
      file.result.note =
          lack_text(file, needed) + (stops_it ? ", and is taken to be optional" : ", but only if it calls that");
    }
  }
}

}  // namespace gpuscope::packages
