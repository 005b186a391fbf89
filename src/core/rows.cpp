#include "gpuprobe/rows.hpp"

#include <map>
#include <memory>
#include <numeric>
#include <unordered_map>

#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

Rows in_order(const Rows& rows, const std::vector<std::size_t>& places) {
    Rows ordered;
    ordered.reserve(places.size());
    for (const std::size_t place : places) {
        ordered.push_back(rows[place]);
    }
    return ordered;
}

}  // namespace

Rows::Rows(Table& table) {
    reserve(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
        emplace_back(table, row);
    }
}

Rows::Rows(Row row) : std::vector<Row>(row ? 1 : 0, row) {}

Row Rows::find(const Formula& test) const {
    const auto found = std::ranges::find_if(*this, [&](Row row) { return row[test] > 0; });
    return found == end() ? Row{} : *found;
}

Row Rows::least(const Formula& figure) const {
    Row best;
    double lowest = missing;
    for (const Row row : *this) {
        if (const double value = row[figure]; value < lowest || (!best && !is_missing(value))) {
            best = row;
            lowest = value;
        }
    }
    return best;
}

Row Rows::greatest(const Formula& figure) const {
    return least(0 - figure);
}

Rows Rows::where(const Formula& test) const {
    Rows chosen;
    std::ranges::copy_if(*this, std::back_inserter(chosen), [&](Row row) { return row[test] > 0; });
    return chosen;
}

Rows Rows::with(std::initializer_list<Formula> figures) const {
    return where([&](Row row) {
        return std::ranges::none_of(figures,
                                    [&](const Formula& figure) { return is_missing(row[figure]); });
    });
}

Rows Rows::admitted() const {
    return where([](Row row) { return row.reason().empty(); });
}

Rows Rows::sorted(const Formula& figure) const {
    const Reals keys = each(*this, [&](Row row) { return std::fmin(row[figure], HUGE_VAL); });
    std::vector<std::size_t> places = first_indices(size());
    std::ranges::stable_sort(places, {}, [&](std::size_t place) { return keys[place]; });
    return in_order(*this, places);
}

Rows Rows::along(const Formula& axis, const Formula& figure) const {
    return where(figure > 0).sorted(axis);
}

Rows Rows::shuffled(std::int64_t seed) const {
    return in_order(*this, gpuprobe::shuffled(first_indices(size()), seed));
}

Rows Rows::at_most(std::size_t count) const {
    return in_order(*this, first_indices(std::min(count, size())));
}

std::vector<Rows> Rows::by(const Strings& columns) const {
    std::vector<Rows> groups;
    std::unordered_map<std::string, std::size_t> places;
    for (const Row row : *this) {
        const auto [entry, is_new] = places.try_emplace(row.name(columns), groups.size());
        (is_new ? groups.emplace_back() : groups[entry->second]).push_back(row);
    }
    return groups;
}

std::vector<Rows> Rows::by_value(const Formula& figure) const {
    std::map<double, Rows> groups;
    for (const Row row : *this) {
        if (const double value = row[figure]; !is_missing(value)) {
            groups[value].push_back(row);
        }
    }
    return each(groups, [](const auto& group) { return group.second; });
}

Reals Rows::values(const Formula& figure) const {
    Reals all = each(*this, [&](Row row) { return row[figure]; });
    std::erase_if(all, is_missing);
    return all;
}

Reals Rows::distinct(const Formula& figure) const {
    Reals all = values(figure);
    std::ranges::sort(all);
    all.erase(std::ranges::unique(all).begin(), all.end());
    return all;
}

std::string Rows::ranges(const Formula& figure, std::size_t most_parts) const {
    return ranges_text(distinct(figure), most_parts);
}

double Rows::sum(const Formula& figure) const {
    const Reals all = values(figure);
    return std::accumulate(all.begin(), all.end(), 0.0);
}

double Rows::mean(const Formula& figure) const {
    return sum(figure) / static_cast<double>(count(known(figure)));
}

double Rows::median(const Formula& figure) const {
    return gpuprobe::median(values(figure));
}

Formula Rows::previous(const Formula& figure) const {
    const auto before = std::make_shared<std::unordered_map<std::size_t, Row>>();
    for (std::size_t i = 1; i < size(); ++i) {
        before->emplace(at(i).index(), at(i - 1));
    }
    return [before, figure](Row row) {
        const auto found = before->find(row.index());
        return found == before->end() ? missing : found->second[figure];
    };
}

bool Rows::admit(const std::string& obstacle) const {
    for (const Row row : *this) {
        row.admit(obstacle);
    }
    return obstacle.empty();
}

}  // namespace gpuprobe
