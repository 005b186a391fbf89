#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprobe {

/// A number that was not measured. Files show it as null, and empty text too.
inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

inline bool is_missing(double value) {
    return std::isnan(value);
}

/// To the six decimals that a file holds.
inline double rounded(double value) {
    return std::abs(value) < 1e9 ? std::round(value * 1e6) / 1e6 : value;
}

/// The larger of the two applies.
struct Tolerance {
    double absolute = 0;
    double relative = 0;

    [[nodiscard]] double at(double expected) const {
        return std::fmax(absolute, relative * std::abs(expected));
    }
};

enum class Role : std::uint8_t { axis, measured, predicted, derived, label };
enum class Better : std::uint8_t { neither, lower, higher };
enum class CellType : std::uint8_t { number, text, series };

/// Numbers at equal steps of time, in one cell. Files show an empty one as null.
using Series = std::vector<double>;

struct Column {
    std::string name;
    std::string unit;
    Role role = Role::label;
    std::string help{};
    CellType type = CellType::number;
    Better better = Better::neither;
    double tolerance = missing;           ///< in the column's unit
    double relative_tolerance = missing;  ///< the larger of the two applies
    std::string spread{};                 ///< the column that holds this one's spread
    bool by_events = false;               ///< another process or a drifting clock spoils it
    bool is_restated = false;             ///< see `Restated`
    std::string label{};                  ///< in words, where the name does not read as such
};

/// A measured number with a tolerance, which comparisons judge.
inline bool is_metric(const Column& column) {
    return column.role == Role::measured && column.type == CellType::number &&
           !is_missing(std::fmax(column.tolerance, column.relative_tolerance));
}

/// Finds a column faster than its name does.
enum class ColumnKey : std::size_t {};
ColumnKey column_key(std::string_view name);

/// Every probe has this column: it says why a row was not measured.
inline constexpr const char* reason_column = "reason";

/// Rows of cells, stored by column.
class Table {
  public:
    /// Of one column. Only those of its type are there.
    struct Cells {
        std::vector<double> numbers;
        std::vector<std::string> texts;
        std::vector<Series> series;
    };

    Table() = default;
    /// Every cell starts as missing.
    Table(const std::vector<Column>& columns, std::size_t rows);

    [[nodiscard]] std::size_t rows() const { return rows_; }
    [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
    [[nodiscard]] const Column* find(std::string_view name) const;
    [[nodiscard]] const Column& column(std::string_view name) const;

    [[nodiscard]] std::span<double> numbers(std::string_view name);
    [[nodiscard]] std::span<const double> numbers(std::string_view name) const;
    [[nodiscard]] std::span<std::string> texts(std::string_view name);
    [[nodiscard]] std::span<const std::string> texts(std::string_view name) const;
    [[nodiscard]] std::span<Series> series(std::string_view name);
    [[nodiscard]] std::span<const Series> series(std::string_view name) const;

    [[nodiscard]] Cells& cells(std::size_t column) { return cells_[column]; }
    [[nodiscard]] Cells& cells(ColumnKey key);

    /// New cells are missing.
    void resize(std::size_t rows);
    /// Takes the cells of `other`'s column of that name, which has as many rows.
    void copy_column(const Table& other, std::string_view name);
    void copy_row(std::size_t from, std::size_t to);
    void remove_columns_if(const std::function<bool(const Column&)>& test);

    /// Rounds to what a file holds, so that judging a file repeats judging the run.
    void round_numbers();

  private:
    [[nodiscard]] std::size_t index_of(std::string_view name, CellType type) const;

    std::vector<Column> columns_;
    std::vector<ColumnKey> keys_;
    /// By a key's last byte, where its column probably is. A sweep looks up millions of cells.
    std::array<std::uint8_t, 256> guesses_{};
    std::vector<Cells> cells_;
    std::size_t rows_ = 0;
};

}  // namespace gpuprobe
