#include "features/card_test/json.hpp"

#include <charconv>
#include <cmath>

#include "base/encoding.hpp"
#include "base/json_reader.hpp"
#include "base/text.hpp"
#include "features/card_test/readings.hpp"
#include "features/card_test/tests.hpp"
#include "output/readings.hpp"

namespace gpuscope::card_test {
namespace {

/// A link is judged beside those of the GPUs that were left out too.
constexpr FieldId left_out_fields[] = {field("index"), field("mig.index"),  field("name"),
                                       field("uuid"),  field("pci.bus_id"), field("pcie.link.width.current")};

constexpr std::string_view not_a_report = "it is not the JSON of `gpuscope test`";

// Values

template <class T>
Json to_thousandths(const T& value) {
  const std::optional<double> number = value;
  return number ? Json(std::round(*number * 1000) / 1000) : Json();
}

template <class T>
std::optional<T> read_optional_number(const Json& value, std::string_view key) {
  if (value.is_null()) return std::nullopt;
  const auto number = value.get<double>();
  if (!number || std::abs(*number) >= 1e15) refuse_value(key, "a number under 10^15");
  return static_cast<T>(*number);
}

template <class T>
T read_number_or_zero(const Json& value, std::string_view key) {
  return read_optional_number<T>(value, key).value_or(0);
}

double read_number(const Json& value, std::string_view key) {
  if (value.is_null()) refuse_value(key, "a number");
  return read_number_or_zero<double>(value, key);
}

std::int64_t read_small_integer(const Json& value, std::string_view key) {
  const std::int64_t number = required<std::int64_t>(value, key);
  if (number < 0 || number > 0xFFFF) refuse_value(key, "a small whole number");
  return number;
}

std::string read_text(const Json& value, std::string_view key) {
  return printable(trim(unless_null<std::string>(value, key).value_or("")));
}

std::string read_word(const Json& value, std::string_view key) { return lower(read_text(value, key)); }

std::optional<std::string> read_optional_word(const Json& value, std::string_view key) {
  return value.is_null() ? std::nullopt : std::optional(read_word(value, key));
}

/// As text, since JSON's numbers are good for only 53 bits.
Json write_bits(const std::uint64_t& bits) { return formatted("{:#018x}", bits); }

std::uint64_t read_bits(const Json& value, std::string_view key) {
  const std::string text = read_word(value, key);
  std::uint64_t bits = 0;
  if (text.empty()) return bits;
  const char* end = text.data() + text.size();
  if (!text.starts_with("0x") || std::from_chars(text.data() + 2, end, bits, 16).ptr != end) {
    refuse_value(key, "hexadecimal");
  }
  return bits;
}

Json write_verdict(const TestVerdict& verdict) { return name_of(verdict); }

TestVerdict read_verdict(const Json& value, std::string_view key) {
  using enum TestVerdict;
  for (const TestVerdict verdict : {skipped, pass, incomplete, slow, fail}) {
    if (read_word(value, key) == name_of(verdict)) return verdict;
  }
  refuse_value(key, "pass, slow, fail, incomplete or skipped");
}

/// For what judging works out again.
template <class T>
T not_read_back(const Json& /*value*/, std::string_view /*key*/) {
  return {};
}

constexpr JsonFormat<double> number_format{read_number, to_thousandths<double>};
constexpr JsonFormat<std::optional<double>> optional_number_format{read_optional_number<double>,
                                                                   to_thousandths<std::optional<double>>};
constexpr JsonFormat<std::optional<double>> derived_number_format{not_read_back<std::optional<double>>,
                                                                  to_thousandths<std::optional<double>>};
constexpr JsonFormat<std::int64_t> integer_format{read_number_or_zero<std::int64_t>, write_plain<std::int64_t>};
constexpr JsonFormat<std::optional<std::int64_t>> optional_integer_format{read_optional_number<std::int64_t>,
                                                                          write_plain<std::optional<std::int64_t>>};
constexpr JsonFormat<std::string> text_format{read_text, write_plain<std::string>};
constexpr JsonFormat<std::string> derived_text_format{not_read_back<std::string>, write_text_or_null};
constexpr JsonFormat<std::string> word_format{read_word, write_text_or_null};
constexpr JsonFormat<std::uint64_t> bits_format{read_bits, write_bits};
constexpr JsonFormat<TestVerdict> verdict_format{read_verdict, write_verdict};

constexpr std::size_t longest_list = 4096;

template <class Format>
constexpr JsonList<Format> list_of(Format item, std::size_t most = longest_list) {
  return {.item = item, .most = most, .may_be_absent = false};
}

/// A list that earlier reports lack.
template <class Format>
constexpr JsonList<Format> optional_list_of(Format item) {
  return {.item = item, .most = longest_list};
}

constexpr auto small_integers_format = list_of(JsonFormat<std::int64_t>{read_small_integer, write_plain<std::int64_t>});

// Records

bool is_of_peer(const TestFigure& figure) { return figure.peer.has_value(); }
bool has_narrow_link(const TestFigure& figure) { return !figure.narrowest_link.empty(); }
bool is_of_arithmetic(const TestFigure& figure) { return !figure.instruction.empty(); }
bool is_of_memory(const TestFault& fault) { return fault.multiprocessors.empty(); }

// clang-format off
constexpr auto figure_format = json_record<TestFigure>(
    JsonKey{"name", &TestFigure::name, text_format},
    JsonKey{"measured", &TestFigure::measured, number_format},
    JsonKey{"expected", &TestFigure::expected, optional_number_format},
    JsonKey{"peak", &TestFigure::peak, optional_number_format},
    JsonKey{"unit", &TestFigure::unit, text_format},
    JsonKey{"peer", &TestFigure::peer, optional_integer_format, is_of_peer},
    JsonKey{"nvlinks", &TestFigure::nvlinks, integer_format, is_of_peer},
    JsonKey{"pcie_path", &TestFigure::pcie_path, word_format, is_of_peer},
    JsonKey{"narrowest_link", &TestFigure::narrowest_link, derived_text_format, has_narrow_link},
    JsonKey{"instruction", &TestFigure::instruction, word_format, is_of_arithmetic},
    JsonKey{"clock_mhz", &TestFigure::clock_mhz,
            JsonFormat<double>{read_number_or_zero<double>, to_thousandths<double>}, is_of_arithmetic},
    JsonKey{"multiprocessors", &TestFigure::multiprocessors, integer_format, is_of_arithmetic});

constexpr auto wrong_word_format = json_record<TestWrongWord>(
    JsonKey{"address", &TestWrongWord::address, integer_format},
    JsonKey{"expected", &TestWrongWord::expected, bits_format},
    JsonKey{"found", &TestWrongWord::found, bits_format},
    JsonKey{"alias_of", &TestWrongWord::alias_of, optional_integer_format},
    JsonKey{"multiprocessor", &TestWrongWord::multiprocessor, integer_format});

constexpr auto fault_format = json_record<TestFault>(
    JsonKey{"place", &TestFault::place, text_format},
    JsonKey{"count", &TestFault::count, integer_format},
    JsonKey{"bits", &TestFault::bits, bits_format, is_of_memory, /*otherwise_null=*/true},
    JsonKey{"words", &TestFault::words, list_of(wrong_word_format)},
    JsonKey{"multiprocessors", &TestFault::multiprocessors, small_integers_format});

constexpr auto sample_format = json_record<TestSample>(
    JsonKey{"seconds", &TestSample::seconds, number_format},
    JsonKey{"speed", &TestSample::speed, optional_number_format},
    JsonKey{"power", &TestSample::power, optional_number_format},
    JsonKey{"temperature", &TestSample::temperature, optional_number_format},
    JsonKey{"memory_temperature", &TestSample::memory_temperature, optional_number_format},
    JsonKey{"clock_mhz", &TestSample::clock_mhz, optional_number_format},
    JsonKey{"memory_clock_mhz", &TestSample::memory_clock_mhz, optional_number_format},
    JsonKey{"pcie_generation", &TestSample::pcie_generation, optional_number_format},
    JsonKey{"pcie_width", &TestSample::pcie_width, optional_number_format},
    JsonKey{"throttle_reasons", &TestSample::throttle_reasons,
            JsonFormat<std::optional<std::string>>{read_optional_word, write_plain<std::optional<std::string>>}});

constexpr auto test_format = json_record<TestResult>(
    JsonKey{"id", &TestResult::id, word_format},
    JsonKey{"verdict", &TestResult::verdict, verdict_format},
    JsonKey{"measured", &TestResult::measured, derived_number_format},
    JsonKey{"expected", &TestResult::expected, derived_number_format},
    JsonKey{"unit", &TestResult::unit, derived_text_format},
    JsonKey{"reason", &TestResult::reason, text_format},
    JsonKey{"seconds", &TestResult::seconds, number_format},
    JsonKey{"figures", &TestResult::figures, list_of(figure_format, 128)},
    JsonKey{"faults", &TestResult::faults, list_of(fault_format)},
    JsonKey{"hindrances", &TestResult::hindrances, list_of(text_format)},
    JsonKey{"not_tested", &TestResult::not_tested, optional_list_of(text_format)},
    JsonKey{"samples", &TestResult::samples, list_of(sample_format)});

constexpr auto problem_format = json_record<TestProblem>(
    JsonKey{"id", &TestProblem::id, text_format},
    JsonKey{"verdict", &TestProblem::verdict, verdict_format},
    JsonKey{"message", &TestProblem::message, text_format},
    JsonKey{"fix", &TestProblem::fix, JsonFormat<std::string>{read_text, write_text_or_null}});
// clang-format on

// What holds a GPU's readings

/// Only the fields that it has, and none of its processes, whose names are nobody else's business.
Json::Object judged_readings_json(const Gpu& gpu) {
  Json::Object json;
  for (const FieldId id : judged_fields()) {
    if (const auto reading = gpu.reading(id)) json.emplace_back(describe(id).name, *reading);
  }
  return json;
}

Json::Object gpu_report_json(const std::string& host, const GpuTestReport& gpu) {
  return joined(gpu_identity_json(host, gpu.before),
                {{"uuid", gpu.before.get<"uuid">()},
                 {"verdict", name_of(gpu.verdict)},
                 {"reason", gpu.reason},
                 {"tests", list_of(test_format).write(gpu.tests)},
                 {"health", Json::Object{{"verdict", name_of(gpu.health.verdict)}, {"reason", gpu.health.reason}}},
                 {"errors", list_of(problem_format).write(gpu.errors)},
                 {"xids", small_integers_format.write(gpu.xids)},
                 {"before", judged_readings_json(gpu.before)},
                 {"after", gpu.after ? Json(judged_readings_json(*gpu.after)) : Json()}});
}

Json left_out_json(const LeftOutGpu& left_out) {
  Json::Object json;
  for (const FieldId id : left_out_fields) json.emplace_back(describe(id).name, left_out.gpu.reading(id));
  json.emplace_back("reason", left_out.reason);
  return json;
}

LeftOutGpu left_out_from(const Json& json, std::string_view /*key*/) {
  LeftOutGpu left_out{.reason = read_key(json, "reason", text_format)};
  for (const FieldId id : left_out_fields) {
    const std::string_view key = describe(id).name;
    if (const auto* number = json[key].as<std::int64_t>()) {
      left_out.gpu.set(id, *number);
    } else if (!json[key].is_null()) {
      left_out.gpu.set(id, read_key(json, key, text_format));
    }
  }
  return left_out;
}

constexpr auto left_out_format = optional_list_of(JsonFormat<LeftOutGpu>{left_out_from, left_out_json});

/// By way of the snapshot's reader, which knows each field's type and range.
Result<Machine> machine_from(const Json& document, Json::Array gpus) {
  return parse_snapshot(Json::Object{{"schema", document["schema"]},
                                     {"origin", document["origin"]},
                                     {"host", document["host"]},
                                     {"taken_at", document["taken_at"]},
                                     {"gpus", std::move(gpus)}});
}

/// Reads one of a report's "gpus".
struct GpuReportReader {
  const Json* document;

  [[nodiscard]] Gpu readings(const Json& json, std::string_view key) const {
    if (required<Json::Object>(json[key], key).empty()) return {};
    const auto machine = machine_from(*document, {json[key]});
    if (!machine) throw JsonError{machine.error().message};
    return machine->gpus.at(0);
  }

  [[nodiscard]] GpuTestReport read(const Json& json, std::string_view /*key*/) const {
    GpuTestReport gpu{.before = readings(json, "before"),
                      .xids = read_key(json, "xids", small_integers_format),
                      .tests = read_key(json, "tests", list_of(test_format, test_kinds().size())),
                      .errors = read_key(json, "errors", optional_list_of(problem_format))};
    if (!json["after"].is_null()) gpu.after = readings(json, "after");
    for (const TestResult& test : gpu.tests) {
      if (find_test_kind(test.id) == nullptr) refuse_value("id", "that of a test");
    }
    return gpu;
  }
};

CardTestReport report_from(const Json& document, const Machine& machine) {
  return {.machine = machine,
          .verdict = read_key(document, "verdict", verdict_format),
          .seconds = read_key(document, "seconds", number_format),
          .planted = read_key(document, "planted", text_format),
          .ignored_findings = read_key(document, "ignored", list_of(text_format)),
          .gpus = read_key(document, "gpus", list_of(GpuReportReader{&document}, 128)),
          .left_out = read_key(document, "left_out", left_out_format),
          .problems = read_key(document, "problems", optional_list_of(problem_format)),
          .exclusive = document["exclusive"].get<bool>().value_or(false)};
}

/// From the next report on, if there is one after the first character. Every report begins with this key.
std::string_view from_next_report(std::string_view text) {
  constexpr std::string_view first_key = "\"schema\"";
  for (auto key = text.find(first_key); key != std::string_view::npos; key = text.find(first_key, key + 1)) {
    const std::size_t brace = text.find_last_not_of(" \t\r\n", key - 1);
    if (brace > 0 && text[brace] == '{') return text.substr(brace);
  }
  return {};
}

}  // namespace

Json::Object to_json(const TestResult& test) { return test_format.write(test); }

Json::Object to_json(const CardTestReport& report) {
  const auto gpu_json = [&](const GpuTestReport& gpu) { return gpu_report_json(report.machine.host, gpu); };
  return joined(json_header({&report.machine, 1}), {{"host", text_or_null(report.machine.host)},
                                                    {"taken_at", text_or_null(report.machine.taken_at)},
                                                    {"verdict", name_of(report.verdict)},
                                                    {"reason", report.reason},
                                                    {"seconds", to_thousandths(report.seconds)},
                                                    {"planted", text_or_null(report.planted)},
                                                    {"ignored", report.ignored_findings},
                                                    {"exclusive", report.exclusive},
                                                    {"problems", list_of(problem_format).write(report.problems)},
                                                    {"left_out", left_out_format.write(report.left_out)},
                                                    {"gpus", json_array(report.gpus, gpu_json)}});
}

Json to_json(const std::vector<LeftOutGpu>& left_out) { return left_out_format.write(left_out); }

Result<TestResult> test_from_json(const Json& json) {
  return read_json(not_a_report, [&] { return test_format.read(json, "result"); });
}

Result<CardTestReport> report_from_json(const Json& json) {
  if (json["verdict"].is_null() || json["seconds"].is_null()) return bad_input("{}", not_a_report);
  const auto machine = machine_from(json, {});
  if (!machine) return failure(machine.error());
  return read_json(not_a_report, [&] { return report_from(json, *machine); });
}

void parse_reports(std::string bytes, const std::function<void(Result<CardTestReport>)>& take) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const auto text = to_utf8(std::move(bytes));
  if (!text) return take(failure(text.error()));
  std::optional<bool> last_was_whole;
  const auto hand_over = [&](Result<CardTestReport> report) {
    const bool is_whole = report.has_value();
    if (is_whole || last_was_whole != false) take(std::move(report));
    last_was_whole = is_whole;
  };
  for (std::string_view rest = trim(*text); !rest.empty(); rest = trim(rest)) {
    if (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());
    if (rest.starts_with('{')) {
      const auto json = Json::parse_front(rest);
      if (!json) rest = from_next_report(rest);
      hand_over(json.and_then(report_from_json));
      continue;
    }
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(line.size());
    // It may be the one that failed, as when pdsh has put a host before each line.
    if (contains(line, "\"verdict\"")) {
      hand_over(bad_input("it holds a part of a report that cannot be read: {}", in_quotes(line)));
    }
  }
  if (!last_was_whole.has_value()) take(bad_input("it holds no JSON; make it with 'gpuscope test -o FILE'"));
}

}  // namespace gpuscope::card_test
