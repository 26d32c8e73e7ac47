#include "sources/recorded/input.hpp"

#include <zlib.h>

#include <cstring>
#include <filesystem>
#include <memory>

#include "base/text.hpp"
#include "os/paths.hpp"
#include "os/terminal.hpp"

namespace gpuscope {
namespace {

constexpr std::size_t block_size = std::size_t{64} << 10;

/// nvidia-bug-report.sh appends a gzip member for each section, and the last is cut short when the script hangs.
class Gunzip {
 public:
  Gunzip() { inflateInit2(&stream_, MAX_WBITS + 16); }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() { inflateEnd(&stream_); }

  /// False if the data is damaged, or `take` has had enough.
  bool unpack(std::span<char> packed, const std::function<bool(std::string_view)>& take) {
    stream_.next_in = reinterpret_cast<Bytef*>(packed.data());
    stream_.avail_in = static_cast<uInt>(packed.size());
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(block_.data());
      stream_.avail_out = block_size;
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) return false;
      if (!take({block_.data(), block_size - stream_.avail_out})) return false;
      if (status == Z_STREAM_END) inflateReset(&stream_);
    } while (stream_.avail_in > 0 || stream_.avail_out == 0);
    return true;
  }

 private:
  z_stream stream_{};
  std::vector<char> block_ = std::vector<char>(block_size);
};

struct CloseUnlessStdin {
  void operator()(std::FILE* file) const {
    if (file != stdin) std::fclose(file);
  }
};

}  // namespace

Result<void> read_blocks(const std::string& path, const std::function<void(std::string_view)>& take) {
  const std::unique_ptr<std::FILE, CloseUnlessStdin> file(path == "-" ? stdin : std::fopen(path.c_str(), "rb"));
  if (!file) return bad_input("{}", std::strerror(errno));
  os::use_binary_mode(file.get());
  const auto too_large = [] { return bad_input("it is larger than the limit of {} MiB", largest_recording >> 20); };
  std::error_code unknown;
  if (path != "-" && std::filesystem::file_size(os::path_of(path), unknown) > largest_recording && !unknown) {
    return too_large();
  }

  std::size_t packed = 0;
  std::size_t unpacked = 0;
  const auto take_within_limit = [&](std::string_view text) {
    unpacked += text.size();
    if (unpacked <= largest_recording) take(text);
    return unpacked <= largest_recording;
  };
  std::optional<Gunzip> gunzip;
  std::vector<char> block(block_size);
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    const std::string_view bytes(block.data(), size);
    if (packed == 0 && bytes.starts_with("\x1f\x8b")) gunzip.emplace();
    packed += size;
    const bool taken = gunzip ? gunzip->unpack({block.data(), size}, take_within_limit) : take_within_limit(bytes);
    if (std::max(packed, unpacked) > largest_recording) return too_large();
    if (!taken) return bad_input("its gzip data is damaged after {} bytes of text", unpacked);
    if (size < block.size()) break;
  }
  if (std::ferror(file.get()) != 0) return bad_input("{}", std::strerror(errno));
  return {};
}

}  // namespace gpuscope
