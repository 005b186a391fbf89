#pragma once

#include <initializer_list>
#include <ranges>
#include <vector>

#include "gpuprobe/formula.hpp"

namespace gpuprobe {

/// Some rows of one table. Each query keeps their order, and passes over missing figures.
class Rows : public std::vector<Row> {
  public:
    Rows() = default;
    explicit Rows(Table& table);
    /// None, for the null row.
    Rows(Row row);  // NOLINT(*-explicit-*): one row serves wherever several do

    /// These give the null row if there is none, and the first among equals.
    [[nodiscard]] Row first() const { return empty() ? Row{} : front(); }
    [[nodiscard]] Row last() const { return empty() ? Row{} : back(); }
    [[nodiscard]] Row middle() const { return empty() ? Row{} : at(size() / 2); }
    [[nodiscard]] Row find(const Formula& test) const;
    [[nodiscard]] Row least(const Formula& figure) const;
    [[nodiscard]] Row greatest(const Formula& figure) const;

    [[nodiscard]] Rows where(const Formula& test) const;
    /// Those that have all of these figures.
    [[nodiscard]] Rows with(std::initializer_list<Formula> figures) const;
    /// Those that have no reason to be left unmeasured.
    [[nodiscard]] Rows admitted() const;
    /// By rising figure; those without it come last.
    [[nodiscard]] Rows sorted(const Formula& figure) const;
    /// Those with a `figure` above 0, by rising `axis`.
    [[nodiscard]] Rows along(const Formula& axis, const Formula& figure) const;
    [[nodiscard]] Rows shuffled(std::int64_t seed) const;
    [[nodiscard]] Rows at_most(std::size_t count) const;

    /// The rows that agree in those columns, group by group in the order of first appearance.
    [[nodiscard]] std::vector<Rows> by(const Strings& columns) const;
    /// The rows that agree in a figure, by its rising value.
    [[nodiscard]] std::vector<Rows> by_value(const Formula& figure) const;

    [[nodiscard]] std::size_t count(const Formula& test) const { return where(test).size(); }
    [[nodiscard]] Reals values(const Formula& figure) const;
    /// Rising, each once.
    [[nodiscard]] Reals distinct(const Formula& figure) const;
    /// Those in the syntax of --set, such as "1..3, 8"; "..." after `most_parts` parts.
    [[nodiscard]] std::string ranges(const Formula& figure,
                                     std::size_t most_parts = SIZE_MAX) const;
    [[nodiscard]] double sum(const Formula& figure) const;
    /// These are missing if no row has the figure.
    [[nodiscard]] double min(const Formula& figure) const { return least(figure)[figure]; }
    [[nodiscard]] double max(const Formula& figure) const { return greatest(figure)[figure]; }
    [[nodiscard]] double mean(const Formula& figure) const;
    [[nodiscard]] double median(const Formula& figure) const;

    /// For each of these rows, the figure of the one before it.
    [[nodiscard]] Formula previous(const Formula& figure) const;

    template <class Cells, class Value>
    void set(const Cells& field, const Value& value) const {
        for (const Row row : *this) {
            row.set(field, value);
        }
    }
    /// As `Row::admit`. True if it is no obstacle.
    bool admit(const std::string& obstacle) const;  // NOLINT(*-nodiscard): mostly called for effect

    void append(const Rows& more) { insert(end(), more.begin(), more.end()); }
};

/// What `convert` makes of each item.
template <class Items, class Convert>
auto each(const Items& items, const Convert& convert) {
    std::vector<std::decay_t<std::invoke_result_t<const Convert&, decltype(*items.begin())>>>
        converted;
    if constexpr (std::ranges::sized_range<const Items>) {
        converted.reserve(std::ranges::size(items));
    }
    for (const auto& item : items) {
        converted.push_back(std::invoke(convert, item));
    }
    return converted;
}

}  // namespace gpuprobe
