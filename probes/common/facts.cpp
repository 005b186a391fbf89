#include "probes/common/facts.hpp"

#include <algorithm>

#include "gpuprobe/text.hpp"

namespace gpuprobe {

Values::Values(const Record& record) {
    for (const auto& [name, value] : record) {
        values_.emplace_back(name, std::visit([](const auto& own) { return Datum(own); }, value));
    }
}

Datum Values::find(std::string_view name) const {
    const auto found = std::ranges::find(values_, name, &std::pair<std::string, Datum>::first);
    return found == values_.end() ? Datum(missing) : found->second;
}

double Values::number(std::string_view name) const {
    const Datum value = find(name);
    return std::holds_alternative<double>(value) ? std::get<double>(value) : missing;
}

std::string Values::text(std::string_view name, int decimals) const {
    const Datum value = find(name);
    if (const auto* numbers = std::get_if<std::vector<double>>(&value)) {
        return ranges_text(*numbers, SIZE_MAX);
    }
    return std::holds_alternative<std::string>(value) ? std::get<std::string>(value)
                                                      : number_text(number(name), decimals);
}

std::vector<Values> Values::records(std::string_view name) const {
    const Datum value = find(name);
    const auto* records = std::get_if<std::vector<Record>>(&value);
    return records == nullptr ? std::vector<Values>{}
                              : std::vector<Values>(records->begin(), records->end());
}

Record Values::chosen(const Strings& names) const {
    Record record;
    for (const std::string& name : names) {
        if (const double value = number(name); is_missing(value)) {
            record.emplace_back(name, text(name));
        } else {
            record.emplace_back(name, value);
        }
    }
    return record;
}

std::vector<Values> findings_called(const Result& result, std::string_view id) {
    std::vector<Values> found;
    for (const Finding& finding : result.findings) {
        if (finding.id == id) {
            found.emplace_back(finding);
        }
    }
    return found;
}

double spread_share(const Table& table, const std::string& column, std::size_t row) {
    return std::fmax(table.numbers(table.column(column).spread)[row], 0) /
           table.numbers(column)[row];
}

Fact fact_at(Topic topic, std::string id, const Table& table, const std::string& column,
             std::size_t row, const Strings& axes, std::string text) {
    const Column& own = table.column(column);
    return {topic,
            std::move(id),
            record_of(table, axes, row),
            table.numbers(column)[row],
            own.unit,
            std::fmax(table.numbers(own.spread)[row], 0),
            std::move(text)};
}

}  // namespace gpuprobe
