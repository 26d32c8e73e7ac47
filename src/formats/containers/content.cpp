#include "formats/containers/content.hpp"

namespace gpuscope::containers {
namespace {

constexpr std::uint64_t max_metadata_mib = 32;  // The largest RECORD that we have seen has 3 MiB.
constexpr std::uint64_t max_wheel_headers = 256 << 10;

void read_metadata(const binary::Region& bytes, std::string_view path, Content& content) {
  if (is_wheel_record(path)) {
    content.manifest = read_wheel_record(path, read_text(bytes));
  } else if (is_wheel_description(path)) {
    content.requirements = read_requirements(bytes.head(max_wheel_headers));
  } else if (is_conda_record(path)) {
    content.manifest = read_conda_record(read_text(bytes));
  } else {
    content.text = read_text(bytes);
  }
}

void read_binary(const binary::Region& bytes, std::string_view path, binary::Detail detail, Content& content) {
  const binary::Format* format = binary::recognise(bytes, path);
  if (!format) return;
  content.code.format = format->name;
  if (!format->read) {
    content.archive = format;
    return;
  }
  binary::GpuCode code;
  code.detail = detail;
  binary::read_as(*format, bytes, code);
  // A zip checks a member's checksum at its last byte.
  if (bytes.size() > 0) static_cast<void>(bytes.view(bytes.size() - 1));
  code.write_to(content.code);
  content.linkage = std::move(code.linkage);
}

}  // namespace

std::uint64_t Content::memory() const {
  std::uint64_t bytes = sizeof(Content) + text.size() + linkage.rpath.size() + linkage.runpath.size();
  const auto add_texts = [&](const std::vector<std::string>& texts) {
    for (const std::string& each : texts) bytes += sizeof(std::string) + each.size();
  };
  add_texts(linkage.needed);
  add_texts(linkage.opened);
  if (linkage.symbols) bytes += linkage.symbols->memory();
  for (const ContainerGroup& group : code.containers) bytes += sizeof group + group.images.size() * sizeof(Image);
  for (const ContainerGroup& group : code.relinkable) bytes += sizeof group + group.images.size() * sizeof(Image);
  for (const Requirement& each : requirements) bytes += sizeof each + each.name.size() + each.versions.size();
  if (!manifest) return bytes;
  for (const Manifest::File& file : manifest->files) bytes += sizeof file + file.path.size() + file.hash.size();
  return bytes;
}

std::string read_text(const binary::Region& bytes) {
  if (bytes.size() > max_metadata_mib << 20) binary::unreadable("it is past the limit of {} MiB", max_metadata_mib);
  return bytes.head(bytes.size());
}

Content read_content(const binary::Region& bytes, std::string_view path, binary::Detail detail) {
  Content content{.size = bytes.size()};
  try {
    if (is_metadata(path)) {
      read_metadata(bytes, path, content);
    } else {
      read_binary(bytes, path, detail, content);
    }
  } catch (const std::exception& error) {
    content.code.problem = error.what();
  }
  return content;
}

Content read_content_on_disk(const std::filesystem::path& file, std::string_view path, binary::Detail detail) {
  try {
    binary::FileSource source(file);
    return read_content(binary::Region(source), path, detail);
  } catch (const std::exception& error) {
    return unreadable_content(error.what());
  }
}

Content unreadable_content(std::string problem) { return {.code = {.problem = std::move(problem)}}; }

}  // namespace gpuscope::containers
