#include <algorithm>
#include <mutex>

#include "features/compatibility/binary/readers.hpp"
#include "features/compatibility/binary/walk.hpp"
#include "features/compatibility/binary/zip.hpp"
#include "os/parallel.hpp"
#include "os/paths.hpp"

namespace gpuscope {
namespace binary {
namespace {

constexpr int max_zip_depth = 3;

/// What reading one file or member gave. A zip gives no code of its own, only members that are still to be read.
struct Scanned {
  CodeFile file;
  ZipListing zip;
  std::vector<Scanned> members;
};

/// Runs `read`, and turns what it throws into the file's problem.
void guarded(CodeFile& file, const std::function<void()>& read) {
  try {
    read();
  } catch (const std::exception& error) {
    file.problem = error.what();
  }
}

/// `asked_for` is false for a file that was only come across, in a folder or a zip.
void read_file(const Region& bytes, bool asked_for, Scanned& scan) {
  const Format* format = recognise(bytes, scan.file.path);
  if (!format) return;
  scan.file.format = format->name;
  if (format->read) {
    GpuCode code;
    format->read(bytes, code);
    code.write_to(scan.file);
  } else if (asked_for || is_package(scan.file.path)) {
    scan.zip = list_zip(bytes);
  }
}

bool is_worth_listing(const Scanned& scan) {
  return !scan.file.containers.empty() || !scan.file.problem.empty() || !scan.members.empty();
}

using InflationObserver = std::function<void(std::uint64_t)>;

void read_members(const Region& zip, int depth, Scanned& scan);

Scanned read_member(const std::function<Region()>& open_zip, const CodeFile& zip, const ZipEntry& entry, int depth,
                    const InflationObserver& on_inflated) {
  Scanned member{{.path = zip.path + '/' + entry.name, .named = zip.named}};
  guarded(member.file, [&] {
    ZipMemberSource source(open_zip(), entry, on_inflated);
    read_file(Region(source), false, member);
    read_members(Region(source), depth + 1, member);
  });
  return member;
}

/// One after another, since they share the zip's source.
void read_members(const Region& zip, int depth, Scanned& scan) {
  const std::vector<ZipEntry> entries = std::move(scan.zip.candidates);
  if (!entries.empty() && depth > max_zip_depth) unreadable("archives are nested past the limit of {}", max_zip_depth);
  for (const ZipEntry& entry : entries) {
    Scanned member = read_member([&] { return zip; }, scan.file, entry, depth, [](std::uint64_t) {});
    if (is_worth_listing(member)) scan.members.push_back(std::move(member));
  }
}

void gather(Scanned& scan, bool asked_for, Inspection& inspection) {
  inspection.files_seen += scan.zip.files;
  const bool listed = scan.members.empty() ? asked_for || is_worth_listing(scan) : !scan.file.problem.empty();
  if (listed) inspection.files.push_back(std::move(scan.file));
  for (Scanned& member : scan.members) gather(member, false, inspection);
}

class ProgressCounter {
 public:
  ProgressCounter(const InspectObserver& observer, InspectProgress::Unit unit, std::uint64_t total)
      : observer_(observer), progress_{unit, 0, total} {}

  void add(std::uint64_t done) {
    if (!observer_) return;
    const std::scoped_lock lock(mutex_);
    progress_.done += done;
    observer_(progress_);
  }

 private:
  const InspectObserver& observer_;
  InspectProgress progress_;
  std::mutex mutex_;
};

std::vector<Scanned> read_files(std::span<const WalkedFile> files, const InspectObserver& observer) {
  std::vector<Scanned> scans(files.size());
  ProgressCounter progress(observer, InspectProgress::Unit::files, files.size());
  os::for_each_in_parallel(files.size(), [&](std::size_t index) {
    const WalkedFile& file = files[index];
    Scanned& scan = scans[index];
    scan.file = {.path = os::utf8_of(file.path), .named = file.named, .problem = file.problem};
    if (file.problem.empty()) {
      guarded(scan.file, [&] {
        FileSource source(file.path);
        read_file(Region(source), file.named, scan);
      });
    }
    progress.add(1);
  });
  return scans;
}

/// The members of all zips on disk, the largest first so that the cores finish together.
void read_zips(std::span<const WalkedFile> files, std::span<Scanned> scans, const InspectObserver& observer) {
  struct Job {
    std::size_t file;
    const ZipEntry* entry;
  };
  const auto cost = [](const Job& job) { return job.entry->size * ZipMemberSource::usual_passes; };
  std::vector<Job> jobs;
  std::uint64_t total = 0;
  for (std::size_t file = 0; file < files.size(); ++file) {
    for (const ZipEntry& entry : scans[file].zip.candidates) total += cost(jobs.emplace_back(Job{file, &entry}));
  }
  std::ranges::sort(jobs, std::greater(), cost);

  ProgressCounter progress(observer, InspectProgress::Unit::bytes, total);
  std::mutex keeping;
  os::for_each_in_parallel(jobs.size(), [&](std::size_t index) {
    const Job& job = jobs[index];
    std::uint64_t uncounted = cost(job);
    const auto count = [&](std::uint64_t bytes) {
      bytes = std::min(bytes, uncounted);
      uncounted -= bytes;
      progress.add(bytes);
    };
    std::optional<FileSource> zip;
    const auto open_zip = [&] { return Region(zip.emplace(files[job.file].path)); };
    Scanned member = read_member(open_zip, scans[job.file].file, *job.entry, 1, count);
    count(uncounted);
    const std::scoped_lock lock(keeping);
    if (is_worth_listing(member)) scans[job.file].members.push_back(std::move(member));
  });
  for (Scanned& scan : scans) {
    std::ranges::sort(scan.members, {}, [](const Scanned& member) -> auto& { return member.file.path; });
  }
}

}  // namespace
}  // namespace binary

Inspection inspect(std::span<const std::filesystem::path> paths, const InspectObserver& observer) {
  const binary::Walk walk = binary::walk(paths);
  auto scans = binary::read_files(walk.files, observer);
  binary::read_zips(walk.files, scans, observer);
  Inspection inspection{.files_seen = walk.files_seen};
  for (auto& scan : scans) binary::gather(scan, scan.file.named, inspection);
  return inspection;
}

Inspection inspect(std::span<const std::uint8_t> bytes, const std::string& name) {
  binary::MemorySource source(bytes);
  binary::Scanned scan{{.path = name, .named = true}};
  binary::guarded(scan.file, [&] {
    binary::read_file(binary::Region(source), true, scan);
    binary::read_members(binary::Region(source), 1, scan);
  });
  Inspection inspection{.files_seen = 1};
  binary::gather(scan, true, inspection);
  return inspection;
}

}  // namespace gpuscope
