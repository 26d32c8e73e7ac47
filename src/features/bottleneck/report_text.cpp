#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"
#include "features/bottleneck/causes.hpp"
#include "features/bottleneck/report.hpp"
#include "features/bottleneck/timeline.hpp"
#include "output/readings.hpp"

namespace gpuscope::bottleneck {
namespace {

/// Seconds. A shorter run has no phases to show.
constexpr double shortest_timeline = 8;

double figure(const GpuBottleneck& gpu, const std::string& key) {
  const auto found = gpu.evidence.find(key);
  return found == gpu.evidence.end() ? unmeasured : found->second;
}

std::string sparkline(std::span<const double> percents) {
  constexpr std::string_view bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string line;
  for (const double percent : percents)
    line += std::isnan(percent) ? " " : bars[std::lround(std::clamp(percent, 0.0, 100.0) * 7 / 100)];
  return line;
}

/// Where in the run a cause was the limit, under the plot.
std::string strip_of(const GpuBottleneck& gpu, Cause cause) {
  const double from = gpu.timeline.front().from;
  const double cell = (gpu.timeline.back().to - from) / static_cast<double>(gpu.busy.size());
  std::string line;
  for (std::size_t i = 0; i < gpu.busy.size(); ++i) {
    const double start = from + cell * static_cast<double>(i);
    double covered = 0;
    for (const auto& span : gpu.timeline)
      covered += span.cause == cause ? std::max(std::min(span.to, start + cell) - std::max(span.from, start), 0.0) : 0;
    line += covered >= cell / 2 ? "━" : covered > cell / 100 ? "╌" : " ";
  }
  return line;
}

std::string plots_of(const GpuBottleneck& gpu) {
  if (gpu.timeline.empty() || std::isnan(figure(gpu, "busy"))) return "";
  const double seconds = gpu.timeline.back().to - gpu.timeline.front().from;
  const bool has_timeline = seconds >= shortest_timeline || gpu.startup_seconds > 0;
  const auto causes = has_timeline ? seconds_by_cause(gpu.timeline) : std::vector<std::pair<Cause, double>>();
  std::size_t width = std::string_view("GPU busy").size();
  for (const auto& [cause, taken] : causes) width = std::max(width, name_of(cause).size());
  const auto row = [&](std::string_view title, const std::string& plot, double percent) {
    return formatted("  {:<{}}  {} {:3.0f} %\n", title, width, plot, percent);
  };
  Mean busy;
  for (const double part : gpu.busy) busy.add(part, 1);
  std::string text = row("GPU busy", sparkline(gpu.busy), has_timeline ? busy.value() : figure(gpu, "busy"));
  for (const auto& [cause, taken] : causes) text += row(name_of(cause), strip_of(gpu, cause), 100 * taken / seconds);
  if (has_timeline) {
    const std::string startup =
        gpu.startup_seconds > 0
            ? formatted(", after {} of start-up", human_duration(std::chrono::duration<double>(gpu.startup_seconds)))
            : "";
    text += formatted("  {:<{}}  {}{}\n", "", width, human_duration(std::chrono::duration<double>(seconds)), startup);
  }
  return text;
}

/// How near the job is to the card's two limits.
std::string limits_of(const GpuBottleneck& gpu) {
  if (!(figure(gpu, "busy") >= 1) || std::isnan(figure(gpu, "dram") + figure(gpu, "arithmetic"))) return "";
  const double bandwidth = figure(gpu, "memory_bandwidth");
  return formatted("Of the card's peaks: arithmetic {}, memory bandwidth {}{}.",
                   causes::percent(figure(gpu, "arithmetic")), causes::percent(figure(gpu, "dram")),
                   bandwidth >= 1e9 ? formatted(" ({})", causes::rate(bandwidth)) : "");
}

std::string alternatives_of(const GpuBottleneck& gpu) {
  if (gpu.alternatives.empty()) return "";
  std::vector<std::string> phrases;
  phrases.reserve(gpu.alternatives.size());
  for (const Cause cause : gpu.alternatives) phrases.emplace_back(record_of(cause).phrase);
  return formatted("The cause {} be {}.", gpu.cause == Cause::unknown ? "may" : "could also", join_with_or(phrases));
}

std::string subject_of(const GpuBottleneck& gpu) {
  if (gpu.processes.empty()) return gpu.gpu.label();
  const Process& process = gpu.processes.front();
  if (process.command.empty()) return formatted("{}, pid {}", gpu.gpu.label(), process.pid);
  return formatted("{}, {} (pid {})", gpu.gpu.label(), printable(process.command), process.pid);
}

Tone tone_of_cause(Cause cause) {
  if (is_healthy(cause)) return Tone::good;
  if (cause == Cause::stalled) return Tone::bad;
  return cause == Cause::idle || cause == Cause::unknown ? Tone::plain : Tone::warning;
}

std::string heading_of(const GpuBottleneck& gpu, const Style& style) {
  return formatted("{}: {}", style.paint(subject_of(gpu), Tone::strong),
                   style.paint(gpu.summary, tone_of_cause(gpu.cause)));
}

std::string gpu_text(const GpuBottleneck& gpu, const Style& style) {
  std::string text = heading_of(gpu, style) + '\n';
  const auto add = [&](const std::string& sentence, Tone tone = Tone::plain) {
    if (!sentence.empty()) text += "  " + style.paint(wrapped(sentence, 2, style.width), tone) + '\n';
  };
  if (gpu.cause != Cause::idle) text += plots_of(gpu);
  add(gpu.reason);
  add(alternatives_of(gpu));
  if (!gpu.fix.empty()) add("Try: " + gpu.fix);
  add(limits_of(gpu), Tone::faint);
  for (const std::string& note : gpu.notes) add(note, Tone::faint);
  return text;
}

}  // namespace

std::string report_text(const BottleneckReport& report, const Style& style) {
  std::string text = provenance({&report.machine, 1});
  if (!text.empty()) text = style.paint(text, Tone::faint) + '\n';
  // So that eight GPUs fit a screen, a cause is explained only once.
  std::vector<const GpuBottleneck*> explained;
  for (const GpuBottleneck& gpu : report.gpus) {
    const bool is_empty = gpu.cause == Cause::idle && gpu.processes.empty();
    const auto same = std::ranges::find_if(explained, [&](const GpuBottleneck* earlier) {
      return earlier->cause == gpu.cause && earlier->alternatives == gpu.alternatives;
    });
    if (report.gpus.size() <= 2 || (!is_empty && same == explained.end())) {
      text += gpu_text(gpu, style);
    } else {
      const std::string see = is_empty ? "" : formatted(" (see {})", (*same)->gpu.label());
      text += heading_of(gpu, style) + style.paint(see, Tone::faint) + '\n';
    }
    if (!is_empty) explained.push_back(&gpu);
  }
  return text;
}

}  // namespace gpuscope::bottleneck
