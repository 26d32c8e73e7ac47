#pragma once

#include <vector>

#include "output/style.hpp"

namespace gpuscope {

/// Aligned columns for people. Whatever goes into a cell comes out as printable text.
class Table {
 public:
  enum class Fit {
    left,
    right,
    cut,   ///< Left, and shortened when the table is too wide
    wrap,  ///< Left, and continued on more lines. For the last column
  };
  struct Heading {
    std::string title;
    Fit fit = Fit::left;
  };
  struct Cell {
    Cell(std::string_view content, Tone look = Tone::plain);
    Cell(const std::string& content, Tone look = Tone::plain) : Cell(std::string_view(content), look) {}
    Cell(const char* content, Tone look = Tone::plain) : Cell(std::string_view(content), look) {}
    std::string text;
    Tone tone;
  };

  /// If every title is empty, there is no line of headings.
  explicit Table(std::vector<Heading> headings, std::size_t indent = 0)
      : headings_(std::move(headings)), indent_(indent) {}

  /// One cell for each heading.
  void add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }
  [[nodiscard]] bool empty() const { return rows_.empty(); }
  [[nodiscard]] std::string render(const Style& style) const;

 private:
  [[nodiscard]] std::vector<std::size_t> widths(std::size_t room) const;
  [[nodiscard]] std::string line(const std::vector<Cell>& row, const std::vector<std::size_t>& widths,
                                 const Style& style) const;

  std::vector<Heading> headings_;
  std::size_t indent_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace gpuscope
