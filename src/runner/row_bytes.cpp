#include "runner/row_bytes.hpp"

#include <cstring>
#include <stdexcept>

#include "core/cells.hpp"

namespace gpuprobe {
namespace {

struct Packer {
    std::string bytes;

    void move(const void* data, std::size_t size) {
        bytes.append(static_cast<const char*>(data), size);
    }
};

struct Unpacker {
    std::string_view bytes;

    void move(void* data, std::size_t size) {
        const std::string_view rest = bytes.substr(size);  // throws past the end
        std::copy_n(bytes.begin(), size, static_cast<char*>(data));
        bytes = rest;
    }
};

/// One routine for both directions, so that they cannot disagree.
template <class Mover>
void move_rows(Mover& mover, Table& table, RowIndices& rows) {
    const auto move_list = [&](auto& list) {
        std::size_t size = list.size();
        mover.move(&size, sizeof size);
        list.resize(size);
        mover.move(list.data(), std::as_bytes(std::span(list)).size());
    };
    std::size_t all_rows = table.rows();
    mover.move(&all_rows, sizeof all_rows);
    if (all_rows != table.rows()) {
        throw std::out_of_range("the measuring process planned another number of rows");
    }
    move_list(rows);
    for (const std::string& name : measured_names(table)) {
        const CellType type = table.column(name).type;
        Table::Cells& cells = table.cells(column_key(name));
        if (type == CellType::number) {
            Reals numbers = each(rows, [&](std::size_t row) { return cells.numbers.at(row); });
            mover.move(numbers.data(), numbers.size() * sizeof(double));
            for (std::size_t i = 0; i < rows.size(); ++i) {
                cells.numbers[rows[i]] = numbers[i];
            }
            continue;
        }
        for (const std::size_t row : rows) {
            type == CellType::text ? move_list(cells.texts.at(row))
                                   : move_list(cells.series.at(row));
        }
    }
}

}  // namespace

std::string row_bytes(Table& table, const Rows& rows) {
    RowIndices indices = each(rows, &Row::index);
    Packer packer;
    move_rows(packer, table, indices);
    return std::move(packer.bytes);
}

Rows store_rows(Table& table, std::string_view bytes) {
    RowIndices indices;
    Unpacker unpacker{bytes};
    move_rows(unpacker, table, indices);
    Rows rows;
    for (const std::size_t index : indices) {
        rows.emplace_back(table, index);
    }
    return rows;
}

}  // namespace gpuprobe
