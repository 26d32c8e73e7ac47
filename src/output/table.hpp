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
    cut,      ///< Left, and shortened when the table is too wide
    wrap,     ///< Left, and continued on more lines. For the last column
    command,  ///< Like cut, but keeps the name of the program or its script in view
  };
  struct Heading {
    std::string title;
    Fit fit = Fit::left;
    int drop_order = 0;  ///< On a narrow screen those with 1 are left out first, then 2, and so on; 0 always stays
    std::size_t least_useful_width = 0;  ///< Columns are left out rather than cut this one shorter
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
  /// On a narrow screen, puts one space between columns rather than leave out more than the first.
  void allow_narrow_gaps() { may_narrow_gaps_ = true; }

  [[nodiscard]] std::string render(const Style& style) const;

  /// The same in pieces, for a caller that paints them itself.
  struct Piece {
    std::size_t spaces_before;
    std::string text;
    Tone tone;
  };
  using Line = std::vector<Piece>;
  [[nodiscard]] std::vector<Line> lines(std::size_t width) const;

 private:
  struct Shape {
    struct Column {
      std::size_t position;  ///< Among the headings
      std::size_t width;
    };
    std::vector<Column> columns;
    std::size_t gap = 2;
  };

  [[nodiscard]] Shape shape_for(std::size_t room) const;
  void drop_columns(Shape& shape, std::size_t room) const;
  [[nodiscard]] std::size_t width_of(const Shape& shape) const;
  [[nodiscard]] Line line(const std::vector<Cell>& row, const Shape& shape) const;

  std::vector<Heading> headings_;
  std::size_t indent_;
  bool may_narrow_gaps_ = false;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace gpuscope
