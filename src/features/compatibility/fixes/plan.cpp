#include "features/compatibility/fixes/plan.hpp"

#include <algorithm>
#include <map>

#include "base/contains.hpp"
#include "base/text.hpp"
#include "features/compatibility/fixes/site_planner.hpp"
#include "model/cuda_libraries.hpp"
#include "software/replacement.hpp"

namespace gpuscope {
namespace {

using software::Framework;

software::Destination destination_of(const CheckReport& report) {
  software::Destination destination;
  for (const PlatformCheck& checked : report.platforms) {
    destination.gpus.push_back(checked.platform.capability);
    if (const auto& cuda = checked.platform.cuda) destination.cuda = std::min(destination.cuda.value_or(*cuda), *cuda);
  }
  return destination;
}

/// By the libraries that a package links to or lacks.
std::optional<int> cuda_major_used_by(const Package& package, const CheckReport& report) {
  std::optional<int> major;
  for (const CodeFile& file : report.files) {
    if (file.package.get() != &package) continue;
    for (const std::string& library : file.needs) major = std::max(major, cuda_major_of(library));
    for (const Problem& problem : file.problems) major = std::max(major, cuda_major_of(problem.subject));
  }
  return major;
}

std::optional<Framework> framework_linking_to(const CodeFile& library, std::span<const CodeFile> files) {
  for (const CodeFile& file : files) {
    if (!file.package || file.use != Use::loaded || !contains(file.needs, file_name(library.path))) continue;
    if (const auto framework = software::framework_of(file.package->name)) return framework;
  }
  return std::nullopt;
}

class ReportPlanner {
 public:
  ReportPlanner(const CheckReport& report, std::span<const InstallSite> sites, bool on_this_machine) {
    for (const PlatformCheck& checked : report.platforms) {
      for (const PackageJudgement& judged : checked.packages) {
        const Package& package = *judged.package;
        const InstallSite* site = site_of(package, report.files, sites);
        SitePlanner& planner = planners_.try_emplace(site, site, destination_of(report), on_this_machine).first->second;
        planner.notice(package, judged.judgement);
        for (const Problem& problem : checked.problems) {
          if (problem.package == package.name) planner.notice(package, problem, cuda_major_used_by(package, report));
        }
        const bool is_wheel_file = std::ranges::any_of(report.files, [&](const CodeFile& file) {
          return file.package == judged.package && file.path.find(".whl") != std::string::npos;
        });
        const bool is_known = software::framework_of(package.name) || package.is_nvidia_library;
        places_[&package] = {&planner, site ? site->is_built_here(package.name) : is_wheel_file && !is_known};
      }
    }
  }

  void plan(const Package* package, Remedies& remedies) {
    const auto place = places_.find(package);
    if (place == places_.end() || remedies.empty()) return;
    Remedies planned = place->second.planner->plan(*package, remedies);
    for (Remedy& remedy : planned) remedy.from_source = place->second.is_the_users_own;
    if (std::ranges::count(planned_, remedies, &Planned::first) == 0) planned_.emplace_back(remedies, planned);
    remedies = std::move(planned);
  }

  /// A library of the system is loaded for a framework, and is no matter once that has been replaced.
  void plan_for_loose_file(const CodeFile& file, std::span<const CodeFile> files, Remedies& remedies) {
    if (!cuda_library_named(file_name(file.path)) || !asks_for_other_build(remedies)) return;
    for (const auto& [site, planner] : planners_) {
      Remedies planned = planner.first_replacement();
      if (planned.empty()) {
        planned = planner.libraries_from_wheels(framework_linking_to(file, files));
        if (planned.empty()) continue;
        planned.insert(planned.end(), remedies.begin(), remedies.end());
      }
      planned_.emplace_back(remedies, planned);
      remedies = std::move(planned);
      return;
    }
  }

  /// A verdict on a whole has the remedies of the package that decided it.
  void follow(Remedies& remedies) const {
    const auto found = std::ranges::find(planned_, remedies, &Planned::first);
    if (found != planned_.end()) remedies = found->second;
  }

 private:
  struct Place {
    const SitePlanner* planner;
    bool is_the_users_own;
  };
  using Planned = std::pair<Remedies, Remedies>;

  std::map<const InstallSite*, SitePlanner> planners_;
  std::map<const Package*, Place> places_;
  std::vector<Planned> planned_;
};

}  // namespace

void plan_fixes(CheckReport& report, std::span<const InstallSite> sites, bool on_this_machine) {
  ReportPlanner planner(report, sites, on_this_machine);
  for (PlatformCheck& checked : report.platforms) {
    for (PackageJudgement& judged : checked.packages) planner.plan(judged.package.get(), judged.judgement.remedies);
    for (std::size_t index = 0; index < report.files.size(); ++index) {
      const CodeFile& file = report.files[index];
      if (file.package) {
        planner.plan(file.package.get(), checked.files[index].remedies);
      } else {
        planner.plan_for_loose_file(file, report.files, checked.files[index].remedies);
      }
    }
    for (Problem& problem : checked.problems) {
      const auto owner = std::ranges::find_if(report.files, [&](const CodeFile& file) {
        return file.package && file.package->name == problem.package &&
               (file.path == problem.file || contains(file.problems, problem.message, &Problem::message));
      });
      if (owner != report.files.end()) planner.plan(owner->package.get(), problem.remedies);
    }
    planner.follow(checked.whole.remedies);
  }
  for (GpuCheck& checked : report.gpus) {
    if (checked.files) planner.follow(checked.files->remedies);
    planner.follow(checked.whole.remedies);
  }
}

}  // namespace gpuscope
