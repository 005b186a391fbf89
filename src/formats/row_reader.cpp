#include "formats/row_reader.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/json_input.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

/// Receives the parser's events. Members that are no column are passed over.
class RowEvents {
  public:
    RowEvents(Table& table, std::string_view text, std::size_t offset)
        : text_(text), offset_(offset) {
        for (const Column& column : table.columns()) {
            Cells& cells = columns_.emplace_back(Cells{&column});
            if (column.type == CellType::number) {
                cells.numbers = table.numbers(column.name);
            } else if (column.type == CellType::text) {
                cells.texts = table.texts(column.name);
            } else {
                cells.series = table.series(column.name);
            }
        }
    }

    bool null() { return depth_ == in_row || refuse("null"); }
    bool boolean(bool /*flag*/) { return refuse("boolean"); }
    bool binary(nlohmann::json::binary_t& /*bytes*/) { return refuse("binary value"); }
    bool number_integer(std::int64_t value) { return number(static_cast<double>(value)); }
    bool number_unsigned(std::uint64_t value) { return number(static_cast<double>(value)); }
    bool number_float(double value, const std::string& /*text*/) { return number(value); }

    bool string(std::string& text) {
        if (!is_at(in_row, CellType::text)) {
            return refuse("string");
        }
        cell_->texts[row_] = text;
        cell_->filled_rows = row_ + 1;
        return true;
    }

    bool key(const std::string& name) {
        if (depth_ == in_row) {
            // Nearly always it is the column after the last.
            if (next_ >= columns_.size() || columns_[next_].column->name != name) {
                next_ = static_cast<std::size_t>(
                    std::ranges::find(columns_, name, [](auto& c) { return c.column->name; }) -
                    columns_.begin());
            }
            cell_ = next_ < columns_.size() ? &columns_[next_++] : nullptr;
        }
        return true;
    }

    bool start_object(std::size_t /*size*/) {
        if (depth_ == in_rows) {
            next_ = 0;
        } else {
            refuse("object");
        }
        ++depth_;
        return true;
    }

    bool end_object() {
        if (--depth_ == in_rows) {
            for (const Cells& cells : columns_) {
                if (cells.column->role == Role::axis && cells.filled_rows <= row_) {
                    throw error("the axis " + in_quotes(cells.column->name) + " has no value");
                }
            }
            ++row_;
        }
        return true;
    }

    bool start_array(std::size_t /*size*/) {
        if (depth_ > 0 && !is_at(in_row, CellType::series)) {
            refuse("array");
        }
        ++depth_;
        return true;
    }

    bool end_array() {
        --depth_;
        return true;
    }

    [[nodiscard]] bool parse_error(std::size_t bytes, const std::string& /*token*/,
                                   const std::exception& failure) const {
        throw syntax_error(text_, offset_ + bytes, failure);
    }

  private:
    struct Cells {
        const Column* column;
        std::span<double> numbers{};
        std::span<std::string> texts{};
        std::span<Series> series{};
        std::size_t filled_rows = 0;
    };
    static constexpr int in_rows = 1;
    static constexpr int in_row = 2;
    static constexpr int in_series = 3;

    [[nodiscard]] bool is_at(int depth, CellType type) const {
        return depth_ == depth && cell_ != nullptr && cell_->column->type == type;
    }

    bool number(double value) {
        if (is_at(in_row, CellType::number)) {
            cell_->numbers[row_] = value;
            cell_->filled_rows = row_ + 1;
        } else if (is_at(in_series, CellType::series)) {
            cell_->series[row_].push_back(value);
        } else {
            refuse("number");
        }
        return true;
    }

    /// For a value that has no place in the table.
    bool refuse(const std::string& found) {
        if (depth_ == in_rows) {
            throw error("expected an object, found " + found);
        }
        if (cell_ != nullptr) {
            constexpr std::array expected{"a number", "text", "an array of numbers"};
            throw error(cell_->column->name + " must be " +
                        expected.at(static_cast<std::size_t>(cell_->column->type)) +
                        " or null; found " + found);
        }
        return true;
    }

    [[nodiscard]] Error error(const std::string& message) const {
        return bad_input(message).within("rows[" + std::to_string(row_) + "]");
    }

    std::string_view text_;
    std::size_t offset_;
    std::vector<Cells> columns_;
    Cells* cell_ = nullptr;
    std::size_t next_ = 0;
    std::size_t row_ = 0;
    int depth_ = 0;
};

}  // namespace

Table read_rows(std::string_view text, const ArraySpan& rows, const std::vector<Column>& columns) {
    Table table(columns, rows.items);
    RowEvents events(table, text, rows.offset);
    nlohmann::json::sax_parse(text.substr(rows.offset, rows.size), &events);
    return table;
}

}  // namespace gpuprobe
