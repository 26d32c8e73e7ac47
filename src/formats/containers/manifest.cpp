#include "formats/containers/manifest.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "formats/binary/readers.hpp"
#include "formats/containers/paths.hpp"

namespace gpuscope::containers {
namespace {

std::string decoded(std::string bytes) {
  auto text = to_utf8(std::move(bytes));
  if (!text) throw binary::Unreadable(text.error().message);
  return std::move(*text);
}

void add_if_wanted(Manifest& manifest, Manifest::File file) {
  std::ranges::replace(file.path, '\\', '/');
  if (binary::may_hold_code(file.path) || is_metadata('/' + file.path)) manifest.files.push_back(std::move(file));
}

/// "path,hash,size". Only the path may be quoted, and hold a comma.
Manifest::File read_record_line(std::string_view line) {
  const auto take_last = [&]() -> std::string_view {
    const std::size_t comma = line.rfind(',');
    if (comma == std::string_view::npos || line.ends_with('"')) return "";
    const std::string_view cell = trim(line.substr(comma + 1));
    line = trim(line.substr(0, comma));
    return cell;
  };
  if (!line.starts_with('"') || line.ends_with('"')) {
    // With every cell quoted, or none, the quotes tell nothing.
    std::string plain(line);
    if (std::erase(plain, '"') > 0) return read_record_line(plain);
  }
  const auto size = parse_integer(take_last());
  Manifest::File file{.hash = std::string(take_last())};
  if (size >= 0) file.size = *size;
  file.path = line;
  std::erase(file.path, '"');
  return file;
}

/// "gpu" for the marker `; extra == 'gpu'`.
std::string extra_in(std::string_view marker) {
  const std::size_t start = marker.find_first_of("'\"", std::min(marker.find("extra"), marker.size()));
  if (start == std::string_view::npos) return "";
  return std::string(marker.substr(start + 1, marker.find(marker[start], start + 1) - start - 1));
}

std::string_view relation_of(std::string_view clause) {
  return clause.substr(0, clause.find_first_not_of(relation_signs));
}

/// One clause of PEP 440, such as ">=9.3" or "==2.8.*", by the numbers of the releases alone.
bool clause_allows(std::string_view clause, const Version& release) {
  const std::string_view relation = relation_of(clause);
  const auto bound = release_numbers(clause.substr(relation.size()));
  if (!bound) return true;
  const auto agree_in = [&](std::size_t parts) {
    for (std::size_t part = 0; part < parts; ++part) {
      if (release.part(part) != bound->part(part)) return false;
    }
    return true;
  };
  const std::size_t written = split(bound->text(), '.').size();
  const bool is_equal = clause.ends_with(".*") ? agree_in(written) : release == *bound;
  if (relation == "!=") return !is_equal;
  if (relation == "~=") return release >= *bound && agree_in(written - 1);
  if (relation.starts_with('<') && release < *bound) return true;
  if (relation.starts_with('>') && release > *bound) return true;
  return relation.ends_with('=') && is_equal;
}

}  // namespace

std::optional<Version> release_numbers(std::string_view release) {
  const std::string_view numbers = release.substr(0, release.find_first_not_of("0123456789."));
  return Version::parse(numbers.substr(0, numbers.find_last_not_of('.') + 1));
}

bool Requirement::allows(std::string_view release) const {
  const auto numbers = release_numbers(release);
  return !numbers || std::ranges::all_of(split(versions, ','),
                                         [&](std::string_view clause) { return clause_allows(clause, *numbers); });
}

bool Requirement::has_plain_versions() const {
  constexpr std::string_view relations[] = {"==", "!=", "~=", "<", "<=", ">", ">="};
  return std::ranges::all_of(split(versions, ','), [&](std::string_view clause) {
    const std::string_view relation = relation_of(clause);
    if (clause.ends_with(".*")) clause.remove_suffix(2);
    return contains(relations, relation) && Version::parse(clause.substr(relation.size()));
  });
}

bool is_wheel_record(std::string_view path) { return path.ends_with(".dist-info/RECORD"); }

bool is_wheel_description(std::string_view path) { return path.ends_with(".dist-info/METADATA"); }

bool is_conda_record(std::string_view path) {
  return path.ends_with(".json") && folder_of(path).ends_with("/conda-meta");
}

bool is_metadata(std::string_view path) {
  constexpr std::string_view whole_paths[] = {"/info/index.json", "/etc/ld.so.cache", "/etc/ld.so.conf"};
  return is_wheel_record(path) || is_wheel_description(path) || is_conda_record(path) ||
         path.ends_with("/torch/version.py") || path.ends_with("/tensorflow/python/platform/build_info.py") ||
         path.starts_with("/etc/ld.so.conf.d/") || std::ranges::count(whole_paths, path) > 0;
}

Manifest read_wheel_record(std::string_view path, std::string text) {
  std::string_view label = file_name(folder_of(path));
  label = label.substr(0, label.rfind('.'));
  const std::size_t hyphen = std::min(label.rfind('-'), label.size());
  Manifest manifest{{.kind = Package::Kind::wheel,
                     .name = canonical_package_name(label.substr(0, hyphen)),
                     .version = std::string(label.substr(std::min(hyphen + 1, label.size())))}};
  std::string lines = decoded(std::move(text));
  std::ranges::replace(lines, '\r', '\n');
  for (const std::string_view line : split(lines, '\n')) {
    if (!trim(line).empty()) add_if_wanted(manifest, read_record_line(trim(line)));
  }
  return manifest;
}

std::vector<Requirement> read_requirements(std::string_view text) {
  constexpr std::string_view key = "Requires-Dist:";
  std::vector<Requirement> requirements;
  for (const std::string_view line : split(text, '\n')) {
    if (line.empty() || line == "\r") break;  // The description follows.
    if (!equal_ignoring_case(line.substr(0, key.size()), key)) continue;
    const std::size_t marker = std::min(line.find(';'), line.size());
    std::string words(line.substr(key.size(), marker - key.size()));
    std::erase_if(words,
                  [](char letter) { return std::string_view(" \t\r()").find(letter) != std::string_view::npos; });
    const std::size_t versions = std::min(words.find_first_of(relation_signs), words.size());
    requirements.push_back({canonical_package_name(words.substr(0, std::min(words.find('['), versions))),
                            words.substr(versions), extra_in(line.substr(marker))});
  }
  return requirements;
}

Manifest read_conda_record(std::string text) {
  const Json record = parse_metadata(std::move(text), [](std::string_view key, std::size_t /*depth*/) {
    return key == "name" || key == "version" || key == "files";
  });
  Manifest manifest{{.kind = Package::Kind::conda, .name = record["name"].text(), .version = record["version"].text()}};
  if (manifest.package.name.empty()) binary::unreadable("corrupt: it names no package");
  for (const Json& file : record["files"].items()) add_if_wanted(manifest, {file.text()});
  return manifest;
}

Package read_deb_control(std::string_view text) {
  Package package{.kind = Package::Kind::deb};
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    if (equal_ignoring_case(line.substr(0, colon), "Package")) package.name = trim(line.substr(colon + 1));
    if (equal_ignoring_case(line.substr(0, colon), "Version")) package.version = trim(line.substr(colon + 1));
  }
  if (package.name.empty()) binary::unreadable("corrupt: its control file names no package");
  return package;
}

Json parse_metadata(std::string text, const Json::KeyFilter& wanted) {
  const std::string utf8 = decoded(std::move(text));
  std::string_view rest = utf8;
  auto document = Json::parse_front(rest, wanted);
  if (!document) binary::unreadable("corrupt: {}", document.error().message);
  return std::move(*document);
}

std::string canonical_package_name(std::string_view name) {
  std::string result = lower(trim(name));
  std::ranges::replace_if(result, [](char letter) { return letter == '_' || letter == '.'; }, '-');
  return result;
}

}  // namespace gpuscope::containers
