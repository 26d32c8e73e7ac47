// From paths to the files that a verdict is made of: walk, read, open the archives, and see what would be loaded.
#include <algorithm>
#include <mutex>

#include "features/compatibility/forward_compatibility.hpp"
#include "features/compatibility/packages/import_path.hpp"
#include "features/compatibility/packages/problems.hpp"
#include "features/compatibility/report/fixes.hpp"
#include "formats/containers/walk.hpp"
#include "os/file_kind.hpp"
#include "os/files.hpp"
#include "os/parallel.hpp"
#include "os/paths.hpp"

namespace gpuscope {
namespace {

using containers::image_folder_format;
using packages::Reach;

class ProgressCounter {
 public:
  ProgressCounter(const InspectObserver& observer, InspectProgress::Unit unit, std::uint64_t total)
      : observer_(observer), progress_{unit, 0, total} {}

  void add(std::uint64_t done) {
    if (!observer_) return;
    const std::scoped_lock lock(mutex_);
    progress_.done = std::min(progress_.done + done, progress_.total);
    observer_(progress_);
  }

 private:
  const InspectObserver& observer_;
  InspectProgress progress_;
  std::mutex mutex_;
};

containers::Tree read_disk(containers::Tree tree, Reach reach, const InspectObserver& observer) {
  const auto detail = reach == Reach::files ? binary::Detail::without_symbols : binary::Detail::with_symbols;
  ProgressCounter progress(observer, InspectProgress::Unit::files, tree.files.size());
  os::for_each_in_parallel(tree.files.size(), [&](std::size_t index) {
    containers::TreeFile& file = tree.files[index];
    if (!file.content) {
      containers::Content content = containers::read_content_on_disk(os::path_of(file.shown), file.path, detail);
      if (file.named || !content.is_blank()) file.content = std::make_shared<containers::Content>(std::move(content));
    }
    progress.add(1);
  });
  std::erase_if(tree.files, [](const containers::TreeFile& file) { return !file.content; });
  return tree;
}

/// One that a package installed is its data.
bool is_archive_to_open(const packages::File& file) {
  const binary::Format* format = file.content->archive;
  if (!format || !file.wanted) return false;
  return file.asked_for || format == &image_folder_format || (!file.package && binary::is_package(*format, file.path));
}

using Listings = std::map<const packages::File*, containers::Listing>;

Listings list_archives(const packages::InstalledFiles& disk, const InspectObserver& observer) {
  Listings listings;
  std::vector<const packages::File*> zips;
  std::vector<const packages::File*> others;
  std::uint64_t bytes = 0;
  for (const packages::File& file : disk.files) {
    if (!is_archive_to_open(file)) continue;
    listings[&file] = {};
    (file.result.format == "zip" ? zips : others).push_back(&file);
    bytes += file.content->size;
  }
  ProgressCounter progress(observer, InspectProgress::Unit::bytes, bytes);
  const auto list = [&](const packages::File* file) {
    const auto path = os::path_of(file->result.path);
    const binary::Format& format = *file->content->archive;
    listings.at(file) =
        &format == &image_folder_format
            ? containers::list_image_folder(path)
            : containers::list_archive_on_disk(path, format, [&](std::uint64_t read) { progress.add(read); });
  };
  // A zip is shared among the cores, where a tar can only be read by one.
  std::ranges::for_each(zips, list);
  containers::for_each_stream_in_parallel(others.size(), [&](std::size_t index) { list(others[index]); });
  return listings;
}

void analyse(packages::InstalledFiles& installation, Reach reach) {
  packages::decide_uses(installation, reach);
  if (reach != Reach::files) packages::find_problems(installation, reach);
}

bool is_worth_listing(const packages::File& file, Reach reach) {
  if (file.asked_for) return true;
  if (!file.wanted && (reach == Reach::files || !file.loaded)) return false;
  if (file.has_code() || !file.is_readable()) return true;
  return reach != Reach::files && file.loaded && (!file.result.needs.empty() || !file.result.problems.empty());
}

CodeFile entry_for_package(std::shared_ptr<const Package> package, std::string path, std::vector<Problem> problems) {
  return {.path = std::move(path),
          .format = CodeFile::package_format,
          .package = std::move(package),
          .problems = std::move(problems)};
}

/// Those that have something to say which none of their files does.
void add_packages(const packages::InstalledFiles& installation, Reach reach, Inspection& inspection) {
  if (reach == Reach::files) return;
  if (const containers::Tree& tree = installation.tree; installation.is_image()) {
    inspection.files.push_back(entry_for_package(std::make_shared<Package>(*tree.package), tree.shown,
                                                 packages::problems_of_image(tree, reach)));
  }
  for (const packages::InstalledPackage& package : installation.packages) {
    const bool has_something_to_say =
        !(package.package->note + package.package->doubt + package.package->advice).empty();
    if (package.problems.empty() && (!has_something_to_say || package.is_shadowed || !package.is_concerned())) continue;
    inspection.files.push_back(entry_for_package(package.package, package.shown, package.problems));
  }
}

void add_archive(const containers::Listing& listing, const CodeFile& archive, Reach reach, Inspection& inspection) {
  const std::size_t before = inspection.files.size();
  for (const containers::Tree& tree : containers::trees_of(listing, archive.path, archive.named)) {
    packages::InstalledFiles installation(tree);
    analyse(installation, reach);
    const auto compat_driver = compat_driver_of(tree);
    for (packages::File& file : installation.files) {
      file.result.compat_driver = compat_driver;
      if (is_worth_listing(file, reach)) inspection.files.push_back(file.result);
    }
    add_packages(installation, reach, inspection);
    inspection.files_seen += tree.files_seen;
  }
  if (archive.named && inspection.files.size() == before) inspection.files.push_back(archive);
}

/// What the paths stand for.
struct Subjects {
  std::vector<std::filesystem::path> paths;  ///< Without the interpreters
  std::vector<packages::PythonEnvironment> pythons;
  std::vector<containers::FurtherPlace> further;
  std::vector<CodeFile> broken_interpreters;

  void add(const std::filesystem::path& path) {
    const auto python = packages::find_python_environment(path);
    const std::string given = os::utf8_of(path);
    const bool is_interpreter = python && python->is_whole && !os::is_folder(given);
    if (!is_interpreter) paths.push_back(path);
    if (python) return add(*python, is_interpreter ? given : python->interpreter, is_interpreter);
    // A project's folder often holds its virtual environment.
    for (const std::string& name : os::list_folder(given)) {
      if (!os::is_file(formatted("{}/{}/pyvenv.cfg", given, name))) continue;
      if (const auto inner = packages::find_python_environment(path / os::path_of(name)))
        add(*inner, inner->interpreter, false);
    }
  }

  void add(const packages::PythonEnvironment& python, const std::string& shown, bool named) {
    if (!python.problem.empty() && python.is_whole)
      broken_interpreters.push_back({.path = shown, .named = named, .problem = python.problem});
    if (named && python.standard_library.empty()) return;
    std::ranges::copy(packages::places_to_read(python), std::back_inserter(further));
    if (std::ranges::count(pythons, python.prefix, &packages::PythonEnvironment::prefix) == 0)
      pythons.push_back(python);
  }
};

Inspection inspect_paths(std::span<const std::filesystem::path> paths, Reach reach, const InspectObserver& observer) {
  Subjects subjects;
  if (reach == Reach::files) {
    subjects.paths.assign(paths.begin(), paths.end());
  } else {
    for (const std::filesystem::path& path : paths) subjects.add(path);
  }
  const auto scope = reach == Reach::files ? containers::WalkScope::paths : containers::WalkScope::whole_environments;
  const containers::Tree tree = read_disk(containers::walk(subjects.paths, scope, subjects.further), reach, observer);
  packages::InstalledFiles disk(tree, subjects.pythons);
  analyse(disk, reach);
  const Listings listings = list_archives(disk, observer);

  Inspection inspection{.files = std::move(subjects.broken_interpreters), .files_seen = tree.files_seen};
  for (const packages::File& file : disk.files) {
    if (const auto archive = listings.find(&file); archive != listings.end()) {
      add_archive(archive->second, file.result, reach, inspection);
    } else if (is_worth_listing(file, reach)) {
      inspection.files.push_back(file.result);
    }
  }
  add_packages(disk, reach, inspection);
  for (CodeFile& file : inspection.files) {
    for (Problem& problem : file.problems) write_fix(problem);
  }
  return inspection;
}

}  // namespace

Inspection inspect(std::span<const std::filesystem::path> paths, const InspectObserver& observer) {
  return inspect_paths(paths, Reach::files, observer);
}

Inspection inspect_as_loaded(std::span<const std::filesystem::path> paths, const LoadOptions& options) {
  return inspect_paths(paths, options.on_this_machine ? Reach::this_machine : Reach::target, options.observer);
}

Inspection inspect(std::span<const std::uint8_t> bytes, const std::string& name) {
  binary::MemorySource source(bytes);
  containers::Content content = containers::read_content(binary::Region(source), name, binary::Detail::without_symbols);
  content.code.path = name;
  content.code.named = true;
  Inspection inspection{.files_seen = 1};
  if (content.archive) {
    add_archive(containers::list_archive(binary::Region(source), *content.archive), content.code, Reach::files,
                inspection);
  } else {
    inspection.files.push_back(std::move(content.code));
  }
  return inspection;
}

}  // namespace gpuscope
