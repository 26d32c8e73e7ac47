#include "cli/print_machines.hpp"
#include "features/inventory/overview.hpp"
#include "model/usage.hpp"

namespace gpuscope::cli {
namespace {

// GPUs are worth listing even when the lock folder cannot be read.
std::vector<Holder> live_holders(const Arguments& arguments) {
  if (arguments.has(from_option)) return {};
  auto found = holders();
  if (!found) warn(found.error().message);
  return std::move(found).value_or(std::vector<Holder>());
}

int run_list(const Arguments& arguments) {
  Request request{{std::begin(overview_fields), std::end(overview_fields)}, {.instances = true, .processes = true}};
  std::ranges::copy(usage_fields, std::back_inserter(request.fields));
  const LoadedMachines loaded = load_machines(arguments, std::move(request));
  const Format format = format_of(arguments);
  if (format == Format::json && !arguments.has(from_option)) {
    auto document = readings_json(loaded.machines, columns_of(overview_fields));
    document.emplace_back("reservations", json_array(live_holders(arguments), holder_json));
    print_json(std::move(document));
  } else if (format != Format::text) {
    print_readings(arguments, loaded, columns_of(overview_fields));
  } else if (loaded.gpu_count() > 0) {
    print_text(loaded.machines, render_overview(loaded.machines, live_holders(arguments), Style::of(stdout)));
  }
  return loaded.listing_status();
}

constexpr Example list_examples[] = {
    {"", "every GPU of this machine"},
    {"--where 'cc>=8.0, memory.free>=20GiB'", "those that are new enough and have room"},
    {"--from h100x8", "a machine that ships with gpuscope"},
};

}  // namespace

extern const Command list_command{
    .name = "list",
    .summary = "one line for each GPU (the default command)",
    .description =
        "Shows each GPU's index, its number inside CUDA, its name and compute capability, its memory, load, "
        "temperature and power, and who uses it or has reserved it.",
    .options = {selection_options, source_options, format_options},
    .examples = list_examples,
    .run = run_list};

}  // namespace gpuscope::cli
