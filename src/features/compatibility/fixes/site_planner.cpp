#include "features/compatibility/fixes/site_planner.hpp"

#include "base/contains.hpp"
#include "base/text.hpp"
#include "model/cuda_libraries.hpp"

namespace gpuscope {
namespace {

using software::Framework;

bool has_action(std::span<const Remedy> remedies, std::initializer_list<Remedy::Action> actions) {
  return std::ranges::any_of(remedies,
                             [&](const Remedy& each) { return std::ranges::count(actions, each.action) != 0; });
}

bool asks_for_a_match(std::span<const Remedy> remedies) {
  using enum Remedy::Action;
  return has_action(remedies, {match_cuda_of, match_release_of, match_packages});
}

bool asks_for_libraries(std::span<const Remedy> remedies) {
  using enum Remedy::Action;
  return has_action(remedies, {install_packages, install_wheel_for_cuda, install_requirements}) &&
         std::ranges::none_of(remedies, &Remedy::add_to_library_path);
}

std::string name_in_requirement(const std::string& requirement) {
  return requirement.substr(0, requirement.find_first_of("[=<>"));
}

/// Another build of the framework is no answer to a NumPy that is too new.
bool only_lowers_numpy(std::span<const Remedy> remedies) {
  const std::vector<std::string>& packages = remedies.front().packages;
  return contains(packages, "numpy", name_in_requirement) &&
         std::ranges::none_of(packages, [](const std::string& each) { return each.starts_with("nvidia-"); });
}

}  // namespace

bool asks_for_other_build(std::span<const Remedy> remedies) {
  using enum Remedy::Action;
  return has_action(remedies, {build_for_gpu, build_for_cuda, install_driver_for_cuda, replace_cpu_only});
}

SitePlanner::SitePlanner(const InstallSite* site, software::Destination destination, bool on_this_machine)
    : site_(site), destination_(std::move(destination)), on_this_machine_(on_this_machine) {
  if (!site_) return;
  wheels_.assign(site_->wheels().begin(), site_->wheels().end());
  destination_.python = site_->python().version;
}

void SitePlanner::notice(const Package& package, const Judgement& judgement) {
  if (!wheel_named(package.name) && package.kind == Package::Kind::wheel) {
    wheels_.push_back({package.name, package.version});
  }
  const auto framework = software::framework_of(package.name);
  if (framework) frameworks_.try_emplace(*framework, package.kind);
  if (framework && asks_for_other_build(judgement.remedies)) doomed_.try_emplace(*framework, judgement.remedies);
}

void SitePlanner::notice(const Package& package, const Problem& problem, std::optional<int> cuda_major) {
  if (problem.remedies.empty()) return;
  const Remedy& remedy = problem.remedies.front();
  if (remedy.action == Remedy::Action::remove_both_and_restore) {
    overlapping_[remedy.counterpart].insert(remedy.packages.begin(), remedy.packages.end());
  }
  if (problem.kind != Problem::Kind::missing_library) return;
  if (remedy.action != Remedy::Action::extend_library_path && remedy.action != Remedy::Action::reinstall)
    lacking_libraries_.insert(package.name);
  if (remedy.add_to_library_path) library_path_of_.try_emplace(package.name);
  if (remedy.action == Remedy::Action::extend_library_path) {
    for (const std::string_view folder : split(remedy.subject, ':')) library_path_of_[package.name].emplace(folder);
  }
  if (remedy.action == Remedy::Action::install_packages) {
    libraries_to_add_[package.name].insert(remedy.packages.begin(), remedy.packages.end());
  }
  // The name of cuDNN's library tells its own release, and not its CUDA.
  const auto release = library_version(problem.subject);
  for (const software::InstalledWheel& wheel : wheels_) {
    if (!cuda_major && wheel.name.starts_with("nvidia-cublas-")) cuda_major = software::cuda_major_in_name(wheel.name);
  }
  if (remedy.action == Remedy::Action::install_wheel_for_cuda && cuda_major && release) {
    libraries_to_add_[package.name].insert(formatted("{}-cu{}=={}.*", remedy.subject, *cuda_major, release->part(0)));
  }
}

Remedies SitePlanner::plan(const Package& package, Remedies remedies) const {
  if (remedies.empty()) return remedies;
  if (auto replacement = replace_framework_of(package, remedies); !replacement.empty()) return replacement;
  const bool extends_torch = frameworks_.contains(Framework::torch) && !software::framework_of(package.name);
  if (package.kind == Package::Kind::wheel && extends_torch && asks_for_a_match(remedies)) {
    return match_torch(package, std::move(remedies));
  }
  for (Remedy& remedy : remedies) address(remedy, package);
  return remedies;
}

Remedies SitePlanner::first_replacement() const {
  if (doomed_.empty()) return {};
  const auto& [framework, remedies] = *doomed_.begin();
  return replace_framework_of({.name = std::string(software::name_of(framework))}, remedies);
}

Remedies SitePlanner::libraries_from_wheels(std::optional<Framework> user) const {
  const auto found = frameworks_.size() == 1 ? frameworks_.begin() : user ? frameworks_.find(*user) : frameworks_.end();
  if (found == frameworks_.end()) return {};
  const Package framework{.kind = found->second, .name = std::string(software::name_of(found->first))};
  Remedies planned = replace_framework_of(framework, {Remedy{Remedy::Action::install_requirements}});
  std::erase_if(planned, [](const Remedy& each) { return each.action != Remedy::Action::install_build; });
  return planned;
}

const software::InstalledWheel* SitePlanner::wheel_named(std::string_view name) const {
  const auto found = std::ranges::find(wheels_, name, &software::InstalledWheel::name);
  return found == wheels_.end() ? nullptr : &*found;
}

std::span<const software::InstalledWheel> SitePlanner::damaged_wheels() const {
  if (!damaged_) damaged_ = site_ ? site_->damaged_wheels() : std::vector<software::InstalledWheel>();
  return *damaged_;
}

/// One uninstall damages many of NVIDIA's wheels, and the first library that is missing hides the rest.
void SitePlanner::add_other_damaged_wheels(Remedy& remedy) const {
  for (const auto& [name, version] : damaged_wheels()) {
    if (name.starts_with("nvidia-")) remedy.packages.push_back(formatted("{}=={}", name, version));
  }
}

/// An installer skips a wheel that is at the right release, whatever became of its files, so that has to go first.
void SitePlanner::replace_damaged_wheels(Remedy& remedy, Framework framework) const {
  if (remedy.action != Remedy::Action::install_build) return;
  for (const auto& [name, version] : damaged_wheels()) {
    const auto owner = software::framework_of(name);
    if (owner.value_or(framework) != framework || contains(remedy.uninstall, name)) continue;
    remedy.uninstall.push_back(name);
    // PyTorch brings back the releases that it pins. The others may not require this wheel.
    if (!owner && framework != Framework::torch && !contains(remedy.packages, name, name_in_requirement))
      remedy.packages.push_back(formatted("{}=={}", name, version));
  }
}

/// conda-forge's pytorch-cpu and its like require a CPU build, and so stand in the way of one for CUDA.
std::vector<std::string> SitePlanner::conda_packages_forcing_cpu(Framework framework) const {
  std::vector<std::string> names = site_ ? site_->conda_packages() : std::vector<std::string>();
  std::erase_if(names, [&](std::string_view name) {
    if (name == "cpuonly") return framework != Framework::torch;
    return !name.ends_with("-cpu") || software::framework_of(name.substr(0, name.rfind('-'))) != framework;
  });
  return names;
}

/// Fills in the installer, and the folders that the loader has to be told of.
void SitePlanner::address(Remedy& remedy, const Package& package) const {
  const bool is_for_conda = remedy.installer.kind == Installer::Kind::conda;  // A wheel may need one of conda's
  const bool reinstalls_wheel = remedy.action == Remedy::Action::reinstall && !is_for_conda;
  remedy.installer = installer_of(is_for_conda       ? Package::Kind::conda
                                  : reinstalls_wheel ? Package::Kind::wheel
                                                     : package.kind);
  if (reinstalls_wheel) add_other_damaged_wheels(remedy);
  if (const auto all = overlapping_.find(remedy.counterpart);
      remedy.action == Remedy::Action::remove_both_and_restore && all != overlapping_.end()) {
    remedy.packages.assign(all->second.begin(), all->second.end());
  }
  const auto libraries = libraries_to_add_.find(package.name);
  if (!site_ || !library_path_of_.contains(package.name) || libraries == libraries_to_add_.end()) return;
  const auto is_among_them = [&](const std::string& wheel) { return libraries->second.contains(wheel); };
  const bool extends_path = remedy.add_to_library_path || remedy.action == Remedy::Action::extend_library_path;
  if (!extends_path && std::ranges::none_of(remedy.packages, is_among_them)) return;
  std::set<std::string> folders;
  for (const std::string& requirement : libraries->second) {
    folders.insert(software::library_folder_of(name_in_requirement(requirement)));
  }
  if (folders.contains("")) return;
  // To install cuDNN 8 over the cuDNN 9 that PyTorch requires would only break that.
  const bool would_overwrite = std::ranges::any_of(wheels_, [&](const software::InstalledWheel& wheel) {
    return software::cuda_major_in_name(wheel.name) && folders.contains(software::library_folder_of(wheel.name));
  });
  if (would_overwrite) remedy.counterpart = site_->python().prefix + "/cuda-libraries";
  const std::string root = would_overwrite ? remedy.counterpart : site_->folder_of(package.name);
  std::vector<std::string> paths;
  paths.reserve(folders.size());
  for (const std::string& folder : folders) paths.push_back(formatted("{}/{}", root, folder));
  for (const std::string& path : library_path_of_.at(package.name)) {
    if (std::ranges::count(paths, path) == 0) paths.push_back(path);
  }
  remedy.action = Remedy::Action::install_packages;
  remedy.packages.assign(libraries->second.begin(), libraries->second.end());
  remedy.subject = join(paths, ":");
  remedy.add_to_library_path = false;
}

Installer SitePlanner::installer_of(Package::Kind kind) const {
  Installer installer = site_ ? site_->installer_of(kind) : Installer();
  if (kind != Package::Kind::conda) return installer;
  if (!site_) installer.kind = Installer::Kind::conda;
  if (!on_this_machine_) installer.cuda = destination_.cuda;
  return installer;
}

/// The framework that brought one of NVIDIA's libraries, by their CUDA. PyTorch comes first, since it pins them.
std::optional<Framework> SitePlanner::user_of_library(const Package& library) const {
  const int major = software::cuda_major_of_nvidia_wheel(library.name);
  for (const auto& [framework, kind] : frameworks_) {
    const auto build = software::installed_build(framework, wheels_, destination_.platform);
    if (library.kind == Package::Kind::conda ? kind == library.kind : build && build->cuda.part(0) == major) {
      return framework;
    }
  }
  return doomed_.empty() ? std::nullopt : std::optional(doomed_.begin()->first);
}

/// The framework whose installation, done again, fixes the package.
std::optional<Framework> SitePlanner::framework_to_install(const Package& package, const Remedies& remedies) const {
  if (const auto own = software::framework_of(package.name)) {
    // The others bring their libraries through an extra, and leave the installer to choose a cuDNN.
    const bool is_incomplete =
        *own != Framework::torch && package.kind == Package::Kind::wheel &&
        (asks_for_a_match(remedies) ||
         (asks_for_libraries(remedies) &&
          (!only_lowers_numpy(remedies) || lacking_libraries_.contains(package.name))) ||
         (has_action(remedies, {Remedy::Action::reinstall}) && lacking_libraries_.contains(package.name)));
    // Its builds for the CPU and the GPU overwrite each other, and the one for the GPU serves for both.
    const bool is_overwritten =
        *own == Framework::onnxruntime &&
        has_action(remedies, {Remedy::Action::remove_both, Remedy::Action::remove_both_and_restore});
    return doomed_.contains(*own) || is_incomplete || is_overwritten ? own : std::nullopt;
  }
  if (package.is_nvidia_library) return asks_for_other_build(remedies) ? user_of_library(package) : std::nullopt;
  const bool follows_torch = software::is_companion(package.name) || asks_for_a_match(remedies) ||
                             software::framework_of(remedies.front().subject) == Framework::torch;
  return follows_torch && doomed_.contains(Framework::torch) ? std::optional(Framework::torch) : std::nullopt;
}

/// Empty if that would not help.
Remedies SitePlanner::replace_framework_of(const Package& package, const Remedies& remedies) const {
  const auto framework = framework_to_install(package, remedies);
  if (!framework) return {};
  const Package::Kind kind = frameworks_.at(*framework);
  const auto doom = doomed_.find(*framework);
  const Remedies& cause = doom != doomed_.end() ? doom->second : remedies;

  Remedies planned;
  if (kind == Package::Kind::conda) {
    const auto command = software::conda_command_for(*framework, destination_, installer_of(kind));
    planned.push_back({.action = Remedy::Action::install_build,
                       .subject = std::string(software::name_of(*framework)),
                       .packages = command.install,
                       .installer = command.installer,
                       .uninstall = conda_packages_forcing_cpu(*framework)});
  } else {
    Remedies& known = replacements_[*framework];
    if (known.empty()) known = software::remedies_replacing(*framework, destination_, wheels_, installer_of(kind));
    planned = known;
    for (Remedy& remedy : planned) replace_damaged_wheels(remedy, *framework);
    const bool lacks_wheels = !asks_for_other_build(cause) || has_action(cause, {Remedy::Action::replace_cpu_only});
    std::erase_if(planned, [&](const Remedy& each) { return changes_nothing(each, lacks_wheels); });
  }
  const auto driver = std::ranges::find(cause, Remedy::Action::install_driver_for_cuda, &Remedy::action);
  if (planned.empty() || driver == cause.end()) return planned;
  if (planned.front().action != Remedy::Action::install_build) planned.clear();
  planned.push_back(*driver);
  return planned;
}

/// `lacks_wheels` says that an extra, such as [and-cuda], has something to bring.
bool SitePlanner::changes_nothing(const Remedy& remedy, bool lacks_wheels) const {
  const auto is_installed = [&](const std::string& pin) {
    if (lacks_wheels && pin.find('[') != std::string::npos) return false;
    const software::InstalledWheel* wheel = wheel_named(name_in_requirement(pin));
    return wheel != nullptr && pin.ends_with("==" + wheel->version);
  };
  return remedy.action == Remedy::Action::install_build && remedy.uninstall.empty() &&
         std::ranges::all_of(remedy.packages, is_installed);
}

/// The PyTorch that an extension was built against: the one that it requires, or else the oldest that it accepts.
std::optional<software::Build> SitePlanner::torch_of_extension(const Package& package) const {
  const std::string versions = site_ ? site_->requirement(package.name, "torch").value_or("") : "";
  for (const std::string_view clause : split(versions, ',')) {
    if (!clause.starts_with("==") && !clause.starts_with(">=")) continue;
    auto build = software::find_build(Framework::torch, clause.substr(2), destination_.platform);
    if (build && software::fit_of(*build, destination_) == software::Fit::runs) return build;
  }
  return std::nullopt;
}

Remedies SitePlanner::match_torch(const Package& package, Remedies remedies) const {
  const Installer installer = installer_of(package.kind);
  const auto installing = [&](const software::Build& build, Remedy::Action action) {
    Remedy remedy = software::remedy_installing(build, software::command_for(build, destination_, wheels_, installer));
    remedy.action = action;
    remedy.counterpart = package.name;
    return remedy;
  };
  const auto present = software::installed_build(Framework::torch, wheels_, destination_.platform);
  if (present && present->companion(package.name)) {
    Remedy matching = installing(*present, Remedy::Action::install_companions);
    const software::Companion& wanted = *present->companion(package.name);
    if (wanted.version != package.version || !present->index.empty()) return {std::move(matching)};
  }

  // What installs a missing library, and leaves PyTorch alone, still holds.
  std::erase_if(remedies, [](const Remedy& remedy) { return asks_for_a_match({&remedy, 1}); });
  for (Remedy& remedy : remedies) address(remedy, package);
  if (!remedies.empty()) return remedies;

  const software::InstalledWheel* torch = wheel_named("torch");
  const std::string torch_label = torch ? "torch " + torch->version : "PyTorch";
  if (const auto own = torch_of_extension(package); own && (!present || own->version != present->version)) {
    remedies.push_back(installing(*own, Remedy::Action::install_torch_of));
  }
  remedies.push_back({.action = Remedy::Action::rebuild_or_remove,
                      .subject = package.name,
                      .counterpart = torch_label,
                      .installer = installer,
                      .uninstall = {package.name}});
  return remedies;
}

}  // namespace gpuscope
