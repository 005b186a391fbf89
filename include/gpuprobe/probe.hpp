#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpuprobe/chart.hpp"
#include "gpuprobe/error.hpp"
#include "gpuprobe/fact.hpp"
#include "gpuprobe/params.hpp"
#include "gpuprobe/result.hpp"
#include "gpuprobe/table.hpp"

namespace gpuprobe {

class Gpu;    // cuda/gpu.hpp
class Judge;  // checks/judge.hpp

/// Labels stacked over numbered slots, such as lanes over banks.
struct Stacks {
    struct Layer {
        std::string name;
        std::vector<Strings> slots;  ///< each from the bottom up
    };
    std::string caption;
    std::string slot_name;
    int slot_step = 1;  ///< from one slot's number to the next
    std::vector<Layer> layers;
};

/// How a result is drawn at the terminal.
struct Plot {
    enum class Kind : std::uint8_t {
        curves,    ///< each of `values` against `x`, once for every combination of the other axes
        heat_map,  ///< the first of `values` over `x` and `y`
        listing,   ///< a line per row, with a bar for the first of `values`
    };
    Kind kind = Kind::listing;
    Strings values;
    std::string x{};
    std::string y{};
    Strings listed{};  ///< the columns of a listing, which any result of a few rows gets
    int decimals = 2;  ///< of the listed numbers
    /// For a listed series: the column that says what height fills its line.
    std::string full_height{};
    /// A heat map too large for the window shows its corner, where merging would hide its pattern.
    bool corner = false;
    /// A picture to go under a listing. It has no layers if the table gives none.
    Stacks (*stacks)(const Table&) = nullptr;
};

/// How the rows of two results are held against each other.
struct Joining {
    /// What identifies a row, if not its axes. Rows that are alike in these pair up by rank.
    Strings columns{};
    /// The share by which a row's figures differ between two sound cards of one model.
    double (*between_cards)(const Table&, std::size_t row) = nullptr;
    /// Likewise between two sound runs on one card, where that is more than the tolerance.
    double (*between_runs)(const Table&, std::size_t row) = nullptr;
};

/// One experiment. Only `measure` touches the GPU. The later steps read nothing but the parameters
/// and the table, so they give the same answer for a stored result as for a fresh one.
struct Probe {
    std::string name;
    std::string family;  ///< a built-in suite of this name runs all its probes
    std::string question;
    std::string reading;  ///< how to read the result
    std::vector<Parameter> parameters;
    std::vector<Column> columns;

    /// The rows to measure, with their axes filled in. Refuses parameters that make no sense.
    Table (*plan)(const Params&, const std::vector<Column>&) = nullptr;
    /// In its place, where the rows follow from the GPU's size. With no GPU it gets a typical one.
    Table (*plan_for)(const Device&, const Params&, const std::vector<Column>&) = nullptr;
    /// Fills the measured columns, or a row's reason.
    void (*measure)(const Params&, Gpu&, Table&) = nullptr;
    /// Fills the predicted columns, if there are any.
    void (*predict)(const Params&, Table&) = nullptr;
    /// Holds measurement against prediction, and fills the derived columns.
    void (*calibrate)(const Params&, Table&, Judge&) = nullptr;
    /// Says what the rows show, and fills the labels.
    std::vector<Finding> (*explain)(const Params&, Table&, Source) = nullptr;
    Plot (*plot)(const Params&, Source) = nullptr;
    /// For the report, if `plot` does not say enough.
    std::vector<Chart> (*charts)(const Params&) = nullptr;
    /// What a hardware profile takes from an assessed result, whose figures may still be missing.
    std::vector<Fact> (*facts)(const Result&) = nullptr;
    Joining joining{};
    /// The clock wanders for a while after it, so a built-in suite runs it after those that do not.
    bool draws_power = false;
    /// If this build cannot measure it: how to get one that can. Its results still open, but no
    /// built-in suite has it.
    std::string not_built{};
};

/// The usual plan: a row for every combination of the parameters that are axis columns, the last
/// of them changing fastest.
Table every_combination(const Params& params, const std::vector<Column>& columns);

/// The probe's plan on that GPU, with its predicted columns still empty.
Table planned_table(const Probe& probe, const Params& params, const std::optional<Device>& device);

/// Registers a probe: `const Registration registration{make_probe};`. It gains the parameter `seed`
/// and the column `reason`.
struct Registration {
    explicit Registration(Probe (*make)()) noexcept;
};

}  // namespace gpuprobe
