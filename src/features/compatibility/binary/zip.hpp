#pragma once

#include <functional>
#include <vector>

#include "features/compatibility/binary/region.hpp"

namespace gpuscope::binary {

struct ZipEntry {
  std::string name;
  std::uint64_t size = 0;
  std::uint64_t compressed_size = 0;
  bool encrypted = false;
  std::uint64_t directory_offset = 0;  ///< With `number`, how minizip finds the entry again
  std::uint64_t number = 0;
};

struct ZipListing {
  std::vector<ZipEntry> candidates;  ///< The members that may hold GPU code
  std::uint64_t files = 0;
};

[[nodiscard]] ZipListing list_zip(const Region& zip);

/// A member of a zip, inflated as it is read and never held whole.
///
/// An ELF file has its table at the end, so it is inflated twice: one stream runs ahead to the tables, and a second
/// follows to the sections. A static library thus costs two passes too, not one for each of its objects.
class ZipMemberSource final : public ByteSource {
 public:
  static constexpr std::uint64_t usual_passes = 2;

  /// `on_inflated` is told of each run of bytes.
  ZipMemberSource(const Region& zip, ZipEntry entry, std::function<void(std::uint64_t)> on_inflated);
  ~ZipMemberSource() override;

  [[nodiscard]] std::uint64_t size() const override { return entry_.size; }
  [[nodiscard]] Bytes fetch(std::uint64_t offset) override;

 private:
  class Stream;
  Stream& stream_for(std::uint64_t offset);

  Region zip_;
  ZipEntry entry_;
  std::function<void(std::uint64_t)> on_inflated_;
  std::vector<std::unique_ptr<Stream>> streams_;
  std::uint64_t inflated_ = 0;
};

}  // namespace gpuscope::binary
