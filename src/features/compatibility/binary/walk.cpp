#include "features/compatibility/binary/walk.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "features/compatibility/binary/readers.hpp"
#include "os/paths.hpp"

namespace gpuscope::binary {
namespace {

namespace fs = std::filesystem;

class Walker {
 public:
  explicit Walker(Walk& result) : result_(result) {}

  void add_named(const fs::path& path) {
    std::error_code error;
    if (!fs::is_directory(path, error)) {
      ++result_.files_seen;
      result_.files.push_back({path, true});
      return;
    }
    const auto first = static_cast<std::ptrdiff_t>(result_.files.size());
    const fs::path root = fs::canonical(path, error);
    add_tree({path, root}, true);
    // Links come last, so that a file is known by its own name: lib/x.so, not lib64/x.so.
    for (; !links_.empty(); links_.pop_front()) follow(links_.front(), root);
    std::sort(result_.files.begin() + first, result_.files.end(),
              [](const WalkedFile& a, const WalkedFile& b) { return a.path.native() < b.path.native(); });
  }

 private:
  struct Place {
    fs::path shown;
    fs::path real;
  };

  void add_tree(Place top, bool named) {
    for (std::vector<Place> pending{std::move(top)}; !pending.empty(); named = false) {
      const Place folder = std::move(pending.back());
      pending.pop_back();
      if (!visited_.insert(folder.real.native()).second) continue;
      std::error_code error;
      for (fs::directory_iterator entry(folder.shown, error); !error && entry != fs::end(entry);
           entry.increment(error)) {
        std::error_code vanished;
        if (entry->is_symlink(vanished)) {
          links_.push_back(entry->path());
        } else if (entry->is_directory(vanished)) {
          pending.push_back({entry->path(), folder.real / entry->path().filename()});
        } else if (entry->is_regular_file(vanished)) {
          add_file(entry->path());
        }
      }
      if (error) result_.files.push_back({folder.shown, named, error.message()});
    }
  }

  void add_file(const fs::path& path) {
    ++result_.files_seen;
    if (may_hold_code(os::utf8_of(path))) result_.files.push_back({path});
  }

  void follow(const fs::path& link, const fs::path& root) {
    std::error_code error;
    const fs::path real = fs::canonical(link, error);
    if (error) return;  // It dangles or loops, and so holds nothing.
    if (fs::is_directory(real, error)) {
      const bool leads_back_here = std::ranges::mismatch(real, root).in1 == real.end();
      if (!leads_back_here) add_tree({link, real}, false);
    } else if (fs::is_regular_file(real, error) && !visited_.contains(real.parent_path().native())) {
      if (visited_.insert(real.native()).second) add_file(link);
    }
  }

  Walk& result_;
  std::set<fs::path::string_type> visited_;
  std::deque<fs::path> links_;
};

}  // namespace

Walk walk(std::span<const fs::path> paths) {
  Walk result;
  Walker walker(result);
  for (const fs::path& path : paths) walker.add_named(path);
  return result;
}

}  // namespace gpuscope::binary
