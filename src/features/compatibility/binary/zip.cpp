#include "features/compatibility/binary/zip.hpp"

#include <minizip/unzip.h>

#include <algorithm>
#include <exception>

#include "features/compatibility/binary/readers.hpp"

namespace gpuscope::binary {
namespace {

// The largest wheels inflate to a few GiB, and their libraries at less than 10 to 1.
constexpr std::uint64_t max_zip_gib = 32;
constexpr std::uint64_t max_zip_members = 1'000'000;
constexpr std::uint64_t max_zip_names_mib = 32;
constexpr std::uint64_t max_inflation_ratio = 200;
constexpr std::uint64_t free_inflation = 16 << 20;  // Up to here, no ratio or number of passes is held against it.
constexpr std::uint64_t max_inflation_passes = 6;

}  // namespace

/// minizip, reading from a region.
class Unzipper {
 public:
  explicit Unzipper(const Region& zip) : zip_(zip) {
    zlib_filefunc64_def functions{
        .zopen64_file = [](voidpf self, const void*, int) { return self; },
        .zread_file = [](voidpf, voidpf self, void* into, uLong size) { return of(self).read(into, size); },
        .ztell64_file = [](voidpf, voidpf self) -> ZPOS64_T { return of(self).position_; },
        .zseek64_file = [](voidpf, voidpf self, ZPOS64_T offset, int origin) { return of(self).seek(offset, origin); },
        .zclose_file = [](voidpf, voidpf) { return 0; },
        .zerror_file = [](voidpf, voidpf) { return 1; },
        .opaque = this};
    handle_.reset(unzOpen2_64("", &functions));
    expect(handle_ != nullptr, "the zip's directory is missing");
  }
  Unzipper(const Unzipper&) = delete;
  Unzipper& operator=(const Unzipper&) = delete;

  [[nodiscard]] unzFile handle() const { return handle_.get(); }

  void expect(bool success, std::string_view otherwise) const {
    if (failure_) std::rethrow_exception(failure_);
    if (!success) unreadable("truncated or corrupt: {}", otherwise);
  }

 private:
  static Unzipper& of(voidpf self) { return *static_cast<Unzipper*>(self); }

  uLong read(void* into, uLong size) {
    try {
      const std::size_t count = std::min<std::uint64_t>(size, zip_.size() - position_);
      zip_.from(position_, "the zip").copy_to({static_cast<std::uint8_t*>(into), count});
      position_ += count;
      return count;
    } catch (...) {
      failure_ = std::current_exception();  // It must not unwind through C.
      return 0;
    }
  }

  long seek(std::uint64_t offset, int origin) {
    if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += position_;
    if (origin == ZLIB_FILEFUNC_SEEK_END) offset += zip_.size();
    if (offset > zip_.size()) return -1;
    position_ = offset;
    return 0;
  }

  Region zip_;
  std::uint64_t position_ = 0;
  std::exception_ptr failure_;
  std::unique_ptr<void, int (*)(unzFile)> handle_{nullptr, unzClose};
};

namespace {

ZipEntry current_zip_entry(const Unzipper& unzipper) {
  unz_file_info64 info{};
  unz64_file_pos position{};
  char name[1024] = {};
  unzipper.expect(
      unzGetCurrentFileInfo64(unzipper.handle(), &info, name, sizeof name - 1, nullptr, 0, nullptr, 0) == UNZ_OK &&
          unzGetFilePos64(unzipper.handle(), &position) == UNZ_OK,
      "the zip's directory is damaged");
  return {name,
          info.uncompressed_size,
          info.compressed_size,
          (info.flag & 1) != 0,
          position.pos_in_zip_directory,
          position.num_of_file};
}

}  // namespace

ZipListing list_zip(const Region& zip) {
  const Unzipper unzipper(zip);
  unz_global_info64 info{};
  unzGetGlobalInfo64(unzipper.handle(), &info);
  if (info.number_entry > max_zip_members) unreadable("more than {} members", max_zip_members);

  ZipListing listing;
  std::uint64_t room = max_zip_gib << 30;
  std::uint64_t compressed = 0;
  std::uint64_t names = 0;
  for (std::uint64_t index = 0; index < info.number_entry; ++index) {
    const int status = index == 0 ? unzGoToFirstFile(unzipper.handle()) : unzGoToNextFile(unzipper.handle());
    unzipper.expect(status == UNZ_OK, "the zip's directory is damaged");
    ZipEntry entry = current_zip_entry(unzipper);
    // Members that share their bytes would get round the limit on each one's ratio.
    unzipper.expect(entry.compressed_size <= zip.size() - compressed, "the members are larger than the zip");
    compressed += entry.compressed_size;
    if (entry.name.ends_with('/')) continue;
    ++listing.files;
    if (!may_hold_code(entry.name)) continue;
    if (entry.size > room) unreadable("it inflates past the limit of {} GiB", max_zip_gib);
    room -= entry.size;
    names += entry.name.size() + sizeof entry;
    if (names > max_zip_names_mib << 20) unreadable("its directory is past the limit of {} MiB", max_zip_names_mib);
    listing.candidates.push_back(std::move(entry));
  }
  return listing;
}

/// Inflates forwards, and keeps the last stretch so that a short step back is free.
class ZipMemberSource::Stream {
 public:
  Stream(const Region& zip, const ZipEntry& entry) : unzipper_(zip), size_(entry.size) {
    if (entry.encrypted) unreadable("it is encrypted");
    const unz64_file_pos position{entry.directory_offset, entry.number};
    unzipper_.expect(
        unzGoToFilePos64(unzipper_.handle(), &position) == UNZ_OK && unzOpenCurrentFile(unzipper_.handle()) == UNZ_OK,
        "the member is damaged, or compressed with something other than deflate");
  }

  [[nodiscard]] std::uint64_t start() const { return start_; }
  [[nodiscard]] std::uint64_t end() const { return start_ + window_.size(); }
  [[nodiscard]] Bytes from(std::uint64_t offset) const { return Bytes(window_).subspan(offset - start_); }

  /// How many bytes it inflated. The first step is short, since most members need no more than a look.
  std::size_t advance() {
    constexpr std::size_t kept = 128 << 10;
    constexpr std::size_t longest_step = 256 << 10;
    const std::size_t step = std::min<std::uint64_t>(end() == 0 ? 4096 : longest_step, size_ - end());
    const std::size_t dropped = window_.size() - std::min(window_.size(), kept);
    window_.erase(window_.begin(), window_.begin() + static_cast<std::ptrdiff_t>(dropped));
    start_ += dropped;
    window_.resize(window_.size() + step);
    const int count = unzReadCurrentFile(unzipper_.handle(), &window_[window_.size() - step], step);
    unzipper_.expect(count == static_cast<int>(step), "the member does not inflate to its stated size");
    if (end() == size_) unzipper_.expect(unzCloseCurrentFile(unzipper_.handle()) == UNZ_OK, "its checksum is wrong");
    return step;
  }

 private:
  Unzipper unzipper_;
  std::uint64_t size_;
  std::uint64_t start_ = 0;
  std::vector<std::uint8_t> window_;
};

ZipMemberSource::ZipMemberSource(const Region& zip, ZipEntry entry, std::function<void(std::uint64_t)> on_inflated)
    : zip_(zip), entry_(std::move(entry)), on_inflated_(std::move(on_inflated)) {}

ZipMemberSource::~ZipMemberSource() = default;

ZipMemberSource::Stream& ZipMemberSource::stream_for(std::uint64_t offset) {
  std::ranges::sort(streams_, std::greater(), [](const auto& stream) { return stream->start(); });
  for (const auto& stream : streams_) {
    if (stream->start() <= offset) return *stream;
  }
  if (streams_.size() == usual_passes) streams_.pop_back();
  return *streams_.emplace_back(std::make_unique<Stream>(zip_, entry_));
}

Bytes ZipMemberSource::fetch(std::uint64_t offset) {
  if (offset > free_inflation && entry_.size / max_inflation_ratio > entry_.compressed_size) {
    unreadable("it inflates past the limit of {} times its compressed size", max_inflation_ratio);
  }
  Stream& stream = stream_for(offset);
  while (stream.end() <= offset) {
    if (inflated_ > free_inflation + max_inflation_passes * entry_.size) {
      unreadable("it would be inflated more than the limit of {} times: unpack it first", max_inflation_passes);
    }
    const std::size_t count = stream.advance();
    inflated_ += count;
    on_inflated_(count);
  }
  return stream.from(offset);
}

}  // namespace gpuscope::binary
