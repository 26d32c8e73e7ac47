// Written against release 0.1, and never to be changed. It runs on the played machine "h100x8".
#include <gpuscope/architecture.hpp>
#include <gpuscope/check.hpp>
#include <gpuscope/diagnosis.hpp>
#include <gpuscope/difference.hpp>
#include <gpuscope/reserve.hpp>
#include <gpuscope/sampler.hpp>

#include "../../check.h"

namespace {

using namespace gpuscope;
using namespace std::chrono_literals;

void reads(const System& system) {
  const Device device = system.find("5").value();
  CHECK(device.get<"temperature.gpu">() == 35);
  CHECK(device.get<"state">() == "ok");
  CHECK(device.get<"fan.speed">() == no_reading(Reason::not_supported));
  CHECK(describe(parse_field("cc").value()).name == "compute_cap");
  CHECK(all_fields().size() == field_count && catalogue[1].name == "index");
  CHECK(find_architecture({9, 0})->family == "Hopper");

  const Lists lists{true, true, false, false, true, false, false};
  const Request request{{field("name")}, lists, Selection{{"1", "2"}, Condition::parse("cc>=9").value(), false}};
  const Machine machine = Sampler(system, request, 1s).sample().value();
  CHECK(machine.gpus.size() == 2 && machine.origin == Origin::simulated && !machine.has_dead_driver());
  const Gpu& gpu = machine.gpus[0];
  CHECK(gpu.answers() && gpu.label() == "GPU 1" && gpu.processes->empty() && gpu.links->size() == 18);
  const Process process{7, "ada", "python", "python train.py", true, false};
  CHECK(process.user == "ada" && !process.memory);
}

void judges(const System& system, const std::filesystem::path& sm_90_image) {
  const std::vector<CodeFile> files = inspect(std::span(&sm_90_image, 1)).files;
  CHECK(count_images(files[0].containers)[0].image.target.name() == "sm_90");
  CHECK(judge(files[0], Platform{{9, 0}, Version(13, 0), JitSettings()}).verdict == Verdict::runs);

  const Machine machines[] = {imagine(parse_targets("sm_80").value()), system.read(check_request()).value()};
  const CheckReport report = check(system, machines, CheckOptions{files, Condition(), Launch::never, std::nullopt});
  CHECK(report.verdict == Verdict::fails && report.gpus.size() == 9);
  CHECK(report.gpus[0].whole.verdict == Verdict::fails && report.gpus[1].files->verdict == Verdict::runs);
  CHECK(build_targets(targets_of(machines[1]).value(), BuildSyntax::cmake) == "90");
  CHECK(!runs_a_job(machines[1].gpus[0]));
  CHECK(plan_occupancy({9, 0}, BlockShape{256, 32, 0})->blocks_per_sm == 8);
  CHECK(!plan_fft(system, machines[1].gpus[0], fft_geometry({900, 900, 32, 4}).value(), Launch::never).work);
}

void shares(const System& system) {
  const Wish wish{.count = 7, .selection = {}, .share = false, .by_index = true, .program = {}, .title = "pinned"};
  const Patience patience{.limit = Patience::unlimited, .keep_waiting = [](const std::string&) { return false; }};
  Reservation held = reserve(system, wish, patience).value();
  const Choice& choice = held.choice();
  CHECK(choice.visible_devices == "0,1,2,3,4,5,6" && choice.machine.gpus.size() == 7);
  CHECK(holders()->at(0).program == "pinned");
  CHECK(pick(system, Wish{2}).error().kind == ErrorKind::no_match);
  held.release();
  CHECK(pick(system, Wish{8}).has_value());
}

void diagnoses_and_records() {
  const Machine machine = examine(diagnosis_request(), Options{60s, false}).value();
  CHECK(diagnose(machine).findings.empty());
  const Finding missing = diagnose(machine, Expectations{9}).findings.at(0);
  CHECK(missing.id == "gpu-missing" && missing.severity == Severity::error && !missing.gpu);
  CHECK(std::ranges::count(finding_ids(), "xid") == 1);
  CHECK(to_snapshot(machine, SnapshotOptions{true, false, true}).starts_with("{\"schema\":1"));

  const std::string sources[] = {"h100", "desktop"};
  const Fleet fleet = read_fleet(sources, Request::everything());
  CHECK(fleet.errors.empty() && !differences(fleet.machines[0], fleet.machines[1], DiffOptions{false}).empty());
  CHECK(System::of(fleet.machines[1]).devices()->size() == 3 && !System::recorded("h100")->is_live());
}

}  // namespace

int main(int count, char** arguments) try {
  CHECK(count == 2);
  diagnoses_and_records();
  const System system = System::live({.timeout = 60s, .no_wake = false});
  reads(system);
  judges(system, arguments[1]);
  shares(system);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
