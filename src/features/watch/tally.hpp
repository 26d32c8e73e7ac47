#pragma once

#include <gpuscope/gpu.hpp>

namespace gpuscope {

/// What a series of samples adds up to, GPU by GPU.
class Tally {
 public:
  struct Statistic {
    FieldId id;
    std::optional<Value> peak;
    double sum = 0;
    std::size_t count = 0;

    [[nodiscard]] std::optional<double> mean() const {
      return count > 0 ? std::optional(sum / static_cast<double>(count)) : std::nullopt;
    }
  };

  struct Account {
    Gpu first;
    std::vector<Statistic> statistics;
    std::optional<double> counted_energy;
    std::optional<double> integrated_energy;
    std::optional<std::pair<double, double>> last_draw;  ///< Seconds and watts

    /// Joules: by the GPU's own counter, or else from its power draw.
    [[nodiscard]] std::optional<double> energy() const { return counted_energy ? counted_energy : integrated_energy; }
  };

  /// Of these fields, those that are numbers.
  explicit Tally(std::span<const FieldId> fields);

  /// A sample, taken this long after the first. It should hold power.draw.
  void add(const Machine& sample, std::chrono::duration<double> when);
  /// The energy counters at the two ends. They take 3 ms a GPU to read, which is too long for every sample.
  void count_energy(const Machine& before, const Machine& after);

  [[nodiscard]] const std::vector<Account>& accounts() const { return accounts_; }
  [[nodiscard]] std::size_t samples() const { return samples_; }
  /// Of all the GPUs, or nothing unless each has told its own.
  [[nodiscard]] std::optional<double> energy() const;

 private:
  std::vector<Statistic> blank_;
  std::vector<Account> accounts_;
  std::size_t samples_ = 0;
};

}  // namespace gpuscope
