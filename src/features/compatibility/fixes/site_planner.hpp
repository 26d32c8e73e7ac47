#pragma once

#include <map>
#include <set>

#include "features/compatibility/fixes/environment.hpp"
#include "software/replacement.hpp"

namespace gpuscope {

using Remedies = std::vector<Remedy>;

[[nodiscard]] bool asks_for_other_build(std::span<const Remedy> remedies);

/// The fixes for the packages of one environment.
class SitePlanner {
 public:
  /// `site` is null for packages that are in no Python environment on this machine.
  SitePlanner(const InstallSite* site, software::Destination destination, bool on_this_machine);

  /// First, for every package: the fix for one depends on whether its framework has to go.
  void notice(const Package& package, const Judgement& judgement);

  /// A package that does not look for NVIDIA's wheels gets all that it lacks in one command.
  void notice(const Package& package, const Problem& problem, std::optional<int> cuda_major);
  [[nodiscard]] Remedies plan(const Package& package, Remedies remedies) const;

  /// Empty if no framework has to go.
  [[nodiscard]] Remedies first_replacement() const;

  /// The own wheels of `user`, or else of the only framework, to be loaded in place of the system's libraries. Empty if
  /// it has no such extra.
  [[nodiscard]] Remedies libraries_from_wheels(std::optional<software::Framework> user) const;

 private:
  [[nodiscard]] const software::InstalledWheel* wheel_named(std::string_view name) const;
  [[nodiscard]] std::span<const software::InstalledWheel> damaged_wheels() const;
  void add_other_damaged_wheels(Remedy& remedy) const;
  void replace_damaged_wheels(Remedy& remedy, software::Framework framework) const;
  [[nodiscard]] std::vector<std::string> conda_packages_forcing_cpu(software::Framework framework) const;
  void address(Remedy& remedy, const Package& package) const;
  [[nodiscard]] Installer installer_of(Package::Kind kind) const;
  [[nodiscard]] std::optional<software::Framework> user_of_library(const Package& library) const;
  [[nodiscard]] std::optional<software::Framework> framework_to_install(const Package& package,
                                                                        const Remedies& remedies) const;
  [[nodiscard]] Remedies replace_framework_of(const Package& package, const Remedies& remedies) const;
  [[nodiscard]] bool changes_nothing(const Remedy& remedy, bool lacks_wheels) const;
  [[nodiscard]] std::optional<software::Build> torch_of_extension(const Package& package) const;
  [[nodiscard]] Remedies match_torch(const Package& package, Remedies remedies) const;

  const InstallSite* site_;
  software::Destination destination_;
  bool on_this_machine_;
  std::vector<software::InstalledWheel> wheels_;
  std::map<std::string, std::set<std::string>> libraries_to_add_;  ///< By the package that lacks them
  /// For each package that needs LD_LIBRARY_PATH, the folders of the wheels that it has and does not find
  std::map<std::string, std::set<std::string>> library_path_of_;
  std::set<std::string> lacking_libraries_;
  std::map<std::string, std::set<std::string>> overlapping_;  ///< By the package that brings the right ones back
  mutable std::optional<std::vector<software::InstalledWheel>> damaged_;  ///< Read only if a fix needs them
  std::map<software::Framework, Package::Kind> frameworks_;
  std::map<software::Framework, Remedies>
      doomed_;  ///< Those that need another build, with what their verdicts asked for
  mutable std::map<software::Framework, Remedies> replacements_;  ///< Searched for once, and not for each file
};

}  // namespace gpuscope
