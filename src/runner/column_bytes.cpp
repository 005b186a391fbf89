#include "runner/column_bytes.hpp"

#include <algorithm>
#include <cstring>

#include "gpuprobe/text.hpp"

namespace gpuprobe {

std::string column_bytes(const Table& table, const std::string& name) {
    const CellType type = table.column(name).type;
    if (type == CellType::text) {
        return join(table.texts(name), std::string(1, '\0'));
    }
    std::vector<double> ended;  // each series, and a missing value after it
    if (type == CellType::series) {
        for (const Series& series : table.series(name)) {
            ended.insert(ended.end(), series.begin(), series.end());
            ended.push_back(missing);
        }
    }
    const std::span<const double> numbers = type == CellType::series ? ended : table.numbers(name);
    std::string bytes(numbers.size_bytes(), '\0');
    std::memcpy(bytes.data(), numbers.data(), bytes.size());
    return bytes;
}

bool store_column(Table& table, const std::string& name, std::string_view bytes) {
    const CellType type = table.column(name).type;
    const auto store = [&](const auto& values, auto cells) {
        if (values.size() == cells.size()) {
            std::ranges::copy(values, cells.begin());
        }
        return values.size() == cells.size();
    };
    if (type == CellType::text) {
        return store(split(bytes, '\0'), table.texts(name));
    }
    std::vector<double> numbers(bytes.size() / sizeof(double));
    std::memcpy(numbers.data(), bytes.data(), numbers.size() * sizeof(double));
    if (type == CellType::number) {
        return store(numbers, table.numbers(name));
    }
    std::vector<Series> all(1);
    for (const double number : numbers) {
        if (is_missing(number)) {
            all.emplace_back();
        } else {
            all.back().push_back(number);
        }
    }
    all.pop_back();
    return store(all, table.series(name));
}

}  // namespace gpuprobe
