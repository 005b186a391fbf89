#include "gpuprobe/row.hpp"

#include "core/cells.hpp"
#include "gpuprobe/formula.hpp"
#include "gpuprobe/sampler.hpp"

namespace gpuprobe {
namespace {

ColumnKey reason_key() {
    static const ColumnKey key = column_key(reason_column);
    return key;
}

}  // namespace

double Row::operator[](const Formula& formula) const {
    return *this ? formula.value(*this) : missing;
}

const Series& Row::operator[](const Timeline& field) const {
    static const Series none;
    return *this ? table_->cells(field.key).series.at(index_) : none;
}

double Row::number(ColumnKey key) const {
    return *this ? table_->cells(key).numbers.at(index_) : missing;
}

const std::string& Row::word(ColumnKey key) const {
    static const std::string none;
    return *this ? table_->cells(key).texts.at(index_) : none;
}

void Row::set(const Number& field, const Formula& value) const {
    set(field, (*this)[value]);
}

void Row::set(const Number& field, double value) const {
    if (*this) {
        table_->cells(field.key).numbers.at(index_) = rounded(value);
    }
}

void Row::set(const Metric& metric, const Estimate& estimate) const {
    set(metric, estimate.value);
    set(metric.spread, estimate.spread);
}

void Row::set(const Text& field, std::string text) const {
    if (*this) {
        table_->cells(field.key).texts.at(index_) = std::move(text);
    }
}

void Row::set(const Timeline& field, Series series) const {
    if (*this) {
        table_->cells(field.key).series.at(index_) = std::move(series);
    }
}

const std::string& Row::reason() const {
    return word(reason_key());
}

bool Row::admit(const std::string& obstacle) const {
    if (*this && reason().empty()) {
        table_->cells(reason_key()).texts.at(index_) = obstacle;
    }
    return reason().empty();
}

std::string Row::text(const std::string& column, int decimals) const {
    return *this ? cell_text(*table_, column, index_, decimals) : "-";
}

std::string Row::name(const Strings& columns) const {
    return *this ? row_text(*table_, columns.empty() ? axis_names(*table_) : columns, index_) : "";
}

Record Row::record(const Strings& columns) const {
    return *this ? record_of(*table_, columns.empty() ? axis_names(*table_) : columns, index_)
                 : Record{};
}

Row Row::neighbour(std::ptrdiff_t distance) const {
    if (!*this) {
        return {};
    }
    const auto last = static_cast<std::ptrdiff_t>(table_->rows()) - 1;
    const auto place = static_cast<std::ptrdiff_t>(index_) + distance;
    return {*table_, static_cast<std::size_t>(std::clamp<std::ptrdiff_t>(place, 0, last))};
}

}  // namespace gpuprobe
