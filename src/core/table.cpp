#include "gpuprobe/table.hpp"

#include <algorithm>
#include <stdexcept>

namespace gpuprobe {

ColumnKey column_key(std::string_view name) {
    return ColumnKey{std::hash<std::string_view>{}(name)};
}

Table::Table(const std::vector<Column>& columns, std::size_t rows)
    : columns_(columns), cells_(columns.size()) {
    for (const Column& column : columns) {
        const ColumnKey key = column_key(column.name);
        guesses_[static_cast<std::uint8_t>(key)] = static_cast<std::uint8_t>(keys_.size());
        keys_.push_back(key);
    }
    resize(rows);
}

Table::Cells& Table::cells(ColumnKey key) {
    const std::size_t guess = guesses_[static_cast<std::uint8_t>(key)];
    if (guess < keys_.size() && keys_[guess] == key) {
        return cells_[guess];
    }
    const auto found = std::ranges::find(keys_, key);
    if (found == keys_.end()) {
        throw std::logic_error(
            "a probe uses a column that is not among its columns, or that it cannot see while it "
            "measures");
    }
    return cells_[found - keys_.begin()];
}

void Table::resize(std::size_t rows) {
    rows_ = rows;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        if (columns_[i].type == CellType::text) {
            cells_[i].texts.resize(rows);
        } else if (columns_[i].type == CellType::series) {
            cells_[i].series.resize(rows);
        } else {
            cells_[i].numbers.resize(rows, missing);
        }
    }
}

const Column* Table::find(std::string_view name) const {
    const auto found = std::ranges::find(columns_, name, &Column::name);
    return found == columns_.end() ? nullptr : &*found;
}

const Column& Table::column(std::string_view name) const {
    const Column* found = find(name);
    if (found == nullptr) {
        throw std::logic_error("the table has no column " + std::string(name));
    }
    return *found;
}

std::size_t Table::index_of(std::string_view name, CellType type) const {
    const Column& found = column(name);
    if (found.type != type) {
        throw std::logic_error("column " + found.name + " is read as the wrong type");
    }
    return static_cast<std::size_t>(&found - columns_.data());
}

std::span<double> Table::numbers(std::string_view name) {
    return cells_[index_of(name, CellType::number)].numbers;
}

std::span<const double> Table::numbers(std::string_view name) const {
    return cells_[index_of(name, CellType::number)].numbers;
}

std::span<std::string> Table::texts(std::string_view name) {
    return cells_[index_of(name, CellType::text)].texts;
}

std::span<const std::string> Table::texts(std::string_view name) const {
    return cells_[index_of(name, CellType::text)].texts;
}

std::span<Series> Table::series(std::string_view name) {
    return cells_[index_of(name, CellType::series)].series;
}

std::span<const Series> Table::series(std::string_view name) const {
    return cells_[index_of(name, CellType::series)].series;
}

void Table::copy_column(const Table& other, std::string_view name) {
    if (other.rows_ != rows_) {
        throw std::logic_error("a column is copied between tables of different lengths");
    }
    const CellType type = column(name).type;
    cells_[index_of(name, type)] = other.cells_[other.index_of(name, type)];
}

void Table::copy_row(std::size_t from, std::size_t to) {
    const auto copy = [&](auto& cells) {
        if (!cells.empty()) {
            cells[to] = cells[from];
        }
    };
    for (Cells& cells : cells_) {
        copy(cells.numbers);
        copy(cells.texts);
        copy(cells.series);
    }
}

void Table::remove_columns_if(const std::function<bool(const Column&)>& test) {
    for (auto i = std::ssize(columns_) - 1; i >= 0; --i) {
        if (test(columns_.begin()[i])) {
            columns_.erase(columns_.begin() + i);
            keys_.erase(keys_.begin() + i);
            cells_.erase(cells_.begin() + i);
        }
    }
}

void Table::round_numbers() {
    const auto round = [](std::vector<double>& values) {
        std::ranges::transform(values, values.begin(), rounded);
    };
    for (Cells& cells : cells_) {
        round(cells.numbers);
        std::ranges::for_each(cells.series, round);
    }
}

}  // namespace gpuprobe
