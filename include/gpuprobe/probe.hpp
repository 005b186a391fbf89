#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpuprobe/error.hpp"
#include "gpuprobe/result.hpp"
#include "gpuprobe/rows.hpp"

namespace gpuprobe {

class Analysis;
class Bench;
class Plan;

/// What charts call a column, such as "Working set". The unit is added.
struct ColumnLabel {
    std::string column;
    std::string words;
};

/// One experiment, as a value. Only `measure` touches the GPU.
struct Probe {
    std::string name;
    std::string family{};  ///< a built-in suite of this name runs all its probes
    std::string question;
    std::string reading;  ///< how to read the result
    Columns columns;
    std::vector<ColumnLabel> labels{};  ///< of those whose names do not read as words
    /// Those of the axes come first, unless they are listed here. It gains `seed`.
    std::vector<Parameter> parameters{};
    /// It times the user's code, which its parameters hold. So no suite has it, and its rows are a
    /// result even if none has a figure.
    bool takes_code = false;
    /// Further axes, which come first, where the parameters name them.
    std::function<Columns(const Params&)> axes_for{};
    /// Reads the files that the parameters name. Gives what a run stores of them, as NAME=VALUES.
    std::function<Strings(const Params&)> read_inputs{};

    /// If it adds no grid, the rows are every combination of the axes.
    std::function<void(Plan&)> plan{};
    /// Throws `bad_input` for rows, planned or stored, that no run can have.
    std::function<void(const Params&, const Rows&)> validate{};
    /// Fills the predicted columns.
    std::function<void(const Params&, const Rows&)> predict{};
    /// Fills the measured columns, or gives a row a reason. It sees no others but the axes.
    std::function<void(Bench&)> measure{};
    /// Where it compiles its kernels as it runs: does that alone, with no GPU, for a compute
    /// capability such as 90. Fills the columns that say what came of it.
    std::function<void(const Params&, const Rows&, int sm)> compile{};
    std::function<void(Analysis&)> analyse{};
    /// The findings of a prediction. By default it says that there is no model.
    std::function<void(Analysis&)> explain_model{};

    View view{};
    /// In its place, where the charts follow the parameters.
    std::function<View(const Params&)> view_for{};

    /// What identifies a row when two results are compared, if not its axes. Rows that are alike in
    /// these pair up by rank.
    Strings row_key{};
    /// The share by which a row's figures differ between two sound cards of one model.
    Formula between_cards = 0;
    /// Likewise between two sound runs on one card, where that is more than the tolerance.
    Formula between_runs = 0;

    /// The clock wanders for a while after it, so a built-in suite runs it after those that do not.
    bool draws_power = false;
    /// If this build cannot measure it: how to get one that can. No built-in suite has it.
    std::string not_built{};

    /// What `make_probe` made it from, so that the measuring process can make it too.
    std::string maker{};
    std::string recipe{};
};

/// Those of a run with these parameters.
std::vector<Column> columns_of(const Probe& probe, const Params& params);

/// Makes it known to every command, and adds the column `reason`. Throws `bad_input` if the name is
/// taken, or is not of lower-case letters, digits and underscores.
const Probe& register_probe(Probe probe);

/// For a probe that is part of the program: `const Registration registration{{.name = ...}};`.
/// Its family is by default the folder of its file.
struct Registration {
    explicit Registration(Probe probe, const char* file = __builtin_FILE());
};

/// For probes that are made at run time, each from a text such as a kernel's source.
struct ProbeMaker {
    ProbeMaker(const std::string& name, std::function<Probe(const std::string& recipe)> make);
};

/// Registers what that maker makes of the recipe, or gives the probe that it made of it before.
const Probe& make_probe(const std::string& maker, const std::string& recipe);

}  // namespace gpuprobe
