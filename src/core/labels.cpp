#include "core/labels.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "core/cells.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

bool is_capital(char c) {
    return std::isupper(static_cast<unsigned char>(c)) != 0;
}

/// Charts tell rows apart by their words, so no two sizes may round to the same ones.
std::string exact_size_text(double bytes) {
    double in_largest_unit = bytes;
    while (in_largest_unit >= 1024 && std::fmod(in_largest_unit, 1024) == 0) {
        in_largest_unit /= 1024;
    }
    return in_largest_unit < 1024 ? size_text(bytes) : number_text(bytes) + " B";
}

std::string cell_in_words(const Table& table, const Column& column, std::size_t row) {
    std::string text = cell_text(table, column.name, row);
    if (column.type != CellType::number) {
        return column.label.empty() ? text : noun_of(column) + " " + text;
    }
    const double value = table.numbers(column.name)[row];
    std::string noun = noun_of(column);
    if (column.unit == "bytes") {
        return noun + " " + exact_size_text(value);
    }
    if (!noun.ends_with('s') || noun.find(' ') != std::string::npos) {
        return noun + " " + text;
    }
    const std::size_t plural_ending = noun.ends_with("sses") ? 2 : 1;
    return text + " " + noun.substr(0, noun.size() - (value == 1 ? plural_ending : 0));
}

}  // namespace

std::string label_of(const Column& column) {
    // Names that are little more than a unit.
    static const std::map<std::string, std::string> usual{
        {"bytes", "Size"},
        {"gb_per_s", "Bandwidth"},
        {"limit_gb_per_s", "Hardware limit"},
        {"tflops", "Throughput"},
        {"gflop_per_s", "Throughput"},
        {"ops_per_cycle_per_sm", "Throughput of one SM"},
        {"flops_per_cycle_per_sm", "Throughput of one SM"}};
    if (!column.label.empty()) {
        return column.label;
    }
    if (const auto found = usual.find(column.name); found != usual.end()) {
        return found->second;
    }
    std::string words = column.name;
    if (std::ranges::any_of(words, is_capital)) {  // a user's macro
        return words;
    }
    if (const std::string ending = "_" + column.unit; words.ends_with(ending)) {
        words.resize(words.size() - ending.size());
    }
    std::ranges::replace(words, '_', ' ');
    return capitalised(words);
}

std::string noun_of(const Column& column) {
    std::string label = label_of(column);
    const std::string first_word = label.substr(0, label.find(' '));
    if (!label.empty() && label != column.name &&
        std::ranges::count_if(first_word, is_capital) == 1) {
        label[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(label[0])));
    }
    return label;
}

std::string with_unit(const std::string& label, const std::string& unit) {
    const bool is_said = canonical(label).find(canonical(unit)) != std::string::npos;
    return is_said ? label : label + " (" + unit + ")";
}

std::string cells_in_words(const Table& table, const Strings& columns, std::size_t row) {
    Strings parts;
    for (const std::string& name : columns) {
        parts.push_back(cell_in_words(table, table.column(name), row));
    }
    return join(parts, ", ");
}

}  // namespace gpuprobe
