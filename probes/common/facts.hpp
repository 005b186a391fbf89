#pragma once

#include "core/rows.hpp"
#include "gpuprobe/fact.hpp"

/// The entries of a profile, from a result's rows and findings.
namespace gpuprobe {

/// The values of a finding, or one of its records. What it lacks is missing or empty.
class Values {
  public:
    explicit Values(const Finding& finding) : values_(finding.values) {}
    explicit Values(const Record& record);

    [[nodiscard]] double number(std::string_view name) const;
    /// A number as a message would give it, and a list of them as --set would.
    [[nodiscard]] std::string text(std::string_view name, int decimals = 1) const;
    [[nodiscard]] std::vector<Values> records(std::string_view name) const;
    /// Those values, as conditions.
    [[nodiscard]] Record chosen(const Strings& names) const;

  private:
    [[nodiscard]] Datum find(std::string_view name) const;

    std::vector<std::pair<std::string, Datum>> values_;
};

/// Of each finding with that id.
std::vector<Values> findings_called(const Result& result, std::string_view id);

/// The spread of a row's figure in a column that has one, over that figure.
double spread_share(const Table& table, const std::string& column, std::size_t row);

/// A row's figure, with its column's unit and spread, on condition of those `axes`.
Fact fact_at(Topic topic, std::string id, const Table& table, const std::string& column,
             std::size_t row, const Strings& axes, std::string text = "");

}  // namespace gpuprobe
