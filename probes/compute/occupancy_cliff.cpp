#include <fmt/format.h>

#include "gpuprobe/text.hpp"
#include "kernels/compute/resident.hpp"
#include "probes/common/facts.hpp"
#include "probes/compute/compute_rows.hpp"
#include "probes/compute/occupancy_measure.hpp"

namespace gpuprobe {
namespace {

constexpr const char* rate_column = "ops_per_cycle_per_sm";
constexpr double rate_tolerance = 0.05;
/// So few do not wait for each other.
constexpr double light_warps = 16;

Strings axes() {
    return {"registers", "shared_bytes", "threads"};
}

std::string axis_of(const std::string& sweep) {
    return sweep == "spills" ? "registers" : sweep;
}

/// Those of the first axis that was given several values; failing that, of the axes not given.
std::string default_sweeps(const Params& params) {
    Strings sweeps;
    for (const std::string& axis : axes()) {
        const Setting* given = params.find(axis);
        if (given != nullptr && given->size() > 1) {
            return axis;
        }
        if (given == nullptr) {
            sweeps.push_back(axis);
        }
    }
    if (params.find("registers") == nullptr) {
        sweeps.emplace_back("spills");
    }
    return sweeps.empty() ? "registers" : join(sweeps, ",");
}

/// The largest size that lets each number of blocks in, and the next.
Integers shared_sizes(const Device& device) {
    Integers sizes{0};
    const std::int64_t kib = device.shared_bytes_per_block >> 10;
    // From sm_80 on each block costs 1 KiB more, which makes the most that it can have odd.
    const std::int64_t reserved = kib % 2;
    for (const int blocks : {12, 8, 6, 4, 3, 2}) {
        const std::int64_t fitting = (kib + reserved) / blocks - reserved;
        sizes.insert(sizes.end(), {fitting << 10, (fitting + 1) << 10});
    }
    sizes.push_back(kib << 10);
    sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
    return sizes;
}

Integers values_of(const Device& device, const Params& params, const std::string& sweep,
                   const std::string& axis) {
    const bool swept = axis == axis_of(sweep);
    Integers values{0};
    if (params.find(axis) != nullptr) {
        values = params.integers(axis);
    } else if (axis == "registers") {
        values = swept ? Integers(kernels::register_limits.begin(), kernels::register_limits.end())
                       : Integers{32};
    } else if (axis == "threads") {
        values = swept ? Integers{32, 64, 96, 128, 192, 256, 384, 512, 640, 704, 768, 1024}
                       : Integers{128};
    } else if (swept) {
        values = shared_sizes(device);
    }
    if (sweep == "spills" && swept) {
        std::erase_if(values,
                      [](std::int64_t limit) { return limit > kernels::most_squeezed_registers; });
    }
    return values;
}

Table plan_for(const Device& device, const Params& params, const std::vector<Column>& columns) {
    std::vector<Record> rows;
    for (const std::string& sweep : params.words("sweep")) {
        Params own{{{"sweep", Arity::list, Strings{sweep}}}};
        for (const std::string& axis : axes()) {
            own.settings.push_back({axis, Arity::list, values_of(device, params, sweep, axis)});
        }
        if (own.integers("registers").empty()) {
            throw bad_input("the sweep of spills takes registers up to " +
                            std::to_string(kernels::most_squeezed_registers));
        }
        constexpr std::size_t most_launches = 20'000;
        const Table part = every_combination(own, columns);
        if (rows.size() + part.rows() > most_launches) {
            throw bad_input("the sweep is past the limit of " + counted(most_launches, "row") +
                            "; split it");
        }
        for (const std::size_t row : all_rows(part)) {
            rows.push_back(record_of(part, axis_names(part), row));
        }
    }
    return table_of(columns, rows);
}

void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    const auto blocks = table.numbers("resident_blocks");
    const auto warps = table.numbers("resident_warps");
    const auto rates = table.numbers(rate_column);
    std::vector<Comparison> residents;
    RowIndices whole;  // no spills, and no idle lanes
    for (const std::size_t row : all_rows(table)) {
        const double threads = table.numbers("threads")[row];
        warps[row] = blocks[row] * std::ceil(threads / warp_lanes);
        residents.push_back(
            observed_at(table, "resident_blocks", row, table.numbers("api_blocks")[row]));
        if (table.numbers("spill_bytes")[row] == 0 && std::fmod(threads, warp_lanes) == 0 &&
            warps[row] > 0) {
            whole.push_back(row);
        }
    }
    require_uninterrupted(judge, "compute", table, {"resident_blocks", "api_blocks", rate_column},
                          all_rows(table));
    judge.compare({"compute.occupancy.as_the_api_says", {0, 0}}, CheckKind::law, residents);
    // Against the row with the fewest warps: each does as much under light load, and never more.
    whole = along(table, whole, "resident_warps", rate_column);
    std::vector<Comparison> floors;
    std::vector<Comparison> ceilings;
    for (const std::size_t row : whole) {
        if (const std::size_t fewest = whole.front(); row != fewest) {
            const double each = rates[fewest] / warps[fewest];
            const double surely = std::max(warps[fewest], std::min(warps[row], light_warps));
            floors.push_back(observed_at(table, rate_column, row, each * surely));
            ceilings.push_back(observed_at(table, rate_column, row, each * warps[row]));
        }
    }
    if (floors.empty()) {
        judge.skip("compute.occupancy.warps", "fewer than two rows have whole warps and no spills");
        return;
    }
    judge.compare({"compute.occupancy.follows_warps", {0, 0.25}}, CheckKind::law, floors,
                  Bound::at_least);
    judge.compare({"compute.occupancy.little_bound", {0, 0.2}}, CheckKind::law, ceilings,
                  Bound::at_most);
}

/// The step between neighbours at which the largest share of the resident warps goes.
std::optional<Finding> cliff_of(const Table& table, const RowIndices& rows,
                                const std::string& axis) {
    const auto warps = table.numbers("resident_warps");
    std::vector<double> places;
    std::optional<std::size_t> steepest;
    const auto kept = [&](std::size_t i) { return warps[rows[i]] / warps[rows[i - 1]]; };
    for (std::size_t i = 1; i < rows.size(); ++i) {
        if (kept(i) < 1) {
            places.push_back(table.numbers(axis)[rows[i]]);
            steepest = steepest && kept(*steepest) <= kept(i) ? steepest : i;
        }
    }
    if (!steepest) {
        return std::nullopt;
    }
    const std::size_t before = rows[*steepest - 1];
    const std::size_t after = rows[*steepest];
    const double share = table.numbers(rate_column)[after] / table.numbers(rate_column)[before];
    return Finding{
        "cliffs",
        fmt::format("{}: {} in resident warps; the steepest, from {} to {}, is {} to {} warps, at "
                    "{:.0f}% of the speed.",
                    axis, counted(places.size(), "drop"), table.numbers(axis)[before],
                    table.numbers(axis)[after], warps[before], warps[after], 100 * share),
        {{"axis", axis},
         {"at", places},
         {"steepest_at", table.numbers(axis)[after]},
         {"speed_kept", share}}};
}

std::optional<Finding> spills_of(const Table& table, const RowIndices& rows) {
    const auto registers = table.numbers("registers");
    const auto rates = table.numbers(rate_column);
    const auto fits = std::ranges::find_if(
        rows, [&](std::size_t row) { return table.numbers("spill_bytes")[row] == 0; });
    if (fits == rows.begin() || fits == rows.end()) {
        return std::nullopt;
    }
    const std::size_t first = *(fits - 1);
    const std::size_t best = best_row(table, rows, rate_column).value_or(first);
    return Finding{
        "spills",
        fmt::format(
            "A kernel with {} live values fits {} registers and spills from {} down. It is fastest "
            "with {}; with {} it has {:.0f}% of that speed.",
            kernels::live_values(0, true), registers[*fits], registers[first], registers[best],
            registers[rows.front()], 100 * rates[rows.front()] / rates[best]),
        {{"fits_registers", registers[*fits]},
         {"spills_registers", registers[first]},
         {"fastest_registers", registers[best]}}};
}

std::vector<Finding> explain(const Params& params, Table& table, Source source) {
    std::vector<Finding> findings = no_model(params, table, source);
    if (source == Source::predicted) {
        return findings;
    }
    for (const std::string& sweep : params.words("sweep")) {
        const std::string axis = axis_of(sweep);
        Strings others = axes();
        std::erase(others, axis);
        std::vector<RowIndices> curves = group_rows(table, {"sweep", others[0], others[1]});
        std::erase_if(curves, [&](const RowIndices& rows) {
            return table.texts("sweep")[rows.front()] != sweep;
        });
        for (const RowIndices& curve : curves) {
            const RowIndices rows = along(table, curve, axis, rate_column);
            if (auto finding =
                    sweep == "spills" ? spills_of(table, rows) : cliff_of(table, rows, axis)) {
                finding->text.insert(
                    0, curves.size() > 1 ? row_text(table, others, rows.front()) + ", " : "");
                for (const std::string& other : others) {
                    finding->values.emplace_back(other, table.numbers(other)[rows.front()]);
                }
                findings.push_back(*finding);
            }
        }
    }
    note_clocks(findings, table);
    return findings;
}

std::vector<Column> columns() {
    std::vector<Column> all{
        {"sweep", "", Role::axis, "what varies", CellType::text},
        {"registers", "registers", Role::axis, "the most that a thread may have"},
        {"shared_bytes", "bytes", Role::axis, "of a block"},
        {"threads", "threads", Role::axis, "of a block"},
        {"used_registers", "registers", Role::measured, "that the compiler gave a thread"},
        {"spill_bytes", "bytes", Role::measured, "of local memory, for each thread"},
        {.name = "resident_blocks",
         .unit = "blocks",
         .role = Role::measured,
         .help = "the most that were seen on an SM at once",
         .better = Better::higher,
         .tolerance = 0,
         .spread = "spread_blocks"},
        {"spread_blocks", "blocks", Role::measured, "between its repeats"},
        {"api_blocks", "blocks", Role::measured, "what the occupancy API predicts"},
        {"resident_warps", "warps", Role::derived, "of those seen"},
        {"limited_by", "", Role::measured, "what has no room for one block more", CellType::text}};
    add_per_cycle(all, "ops", "multiply-adds of a kernel that waits for L2 after every 8",
                  rate_tolerance);
    all.push_back(clock_column());
    return all;
}

std::vector<Chart> charts(const Params& params) {
    std::vector<Chart> charts;
    for (const std::string& sweep : params.words("sweep")) {
        const std::string only = "sweep=" + sweep;
        charts.push_back({.values = {rate_column},
                          .x = axis_of(sweep),
                          .only = only,
                          .title = "Speed, " + only});
        const bool spills = sweep == "spills";
        charts.push_back({.values = {spills ? "spill_bytes" : "resident_blocks"},
                          .x = axis_of(sweep),
                          .expected = spills ? Strings{} : Strings{"api_blocks"},
                          .only = only,
                          .title = (spills ? "Spills, " : "Resident blocks, ") + only});
    }
    return charts;
}

std::vector<Fact> facts(const Result& result) {
    const Table& table = result.table;
    std::vector<Fact> facts;
    for (const std::size_t row : all_rows(table)) {
        if (table.texts("sweep")[row] != "spills") {
            facts.push_back(fact_at(Topic::hiding, "occupancy.resident_blocks", table,
                                    "resident_blocks", row,
                                    {"used_registers", "shared_bytes", "threads"}));
        }
    }
    return facts;
}

Probe make_probe() {
    const Integers limits(kernels::register_limits.begin(), kernels::register_limits.end());
    return {
        .name = "occupancy_cliff",
        .family = "compute",
        .question = "How many blocks does an SM really hold, and what does losing one cost?",
        .reading =
            "The kernel waits for L2, so its speed follows its resident warps, which fall in "
            "steps. "
            "In the sweep of registers its need grows with the limit. In that of spills the need "
            "is fixed, and a lower limit buys warps with traffic to local memory.",
        .parameters =
            {sized_parameter("registers", {limits.front(), limits.back(), limits},
                             "all in their sweeps, else 32", "the most that a thread may have"),
             sized_parameter("shared_bytes", {0, 1 << 20},
                             "either side of each cliff in its sweep, else 0", "of a block"),
             sized_parameter("threads", {1, 1024}, "32 to 1024 in its sweep, else 128",
                             "of a block"),
             {"sweep", Arity::list, WordDomain{{"registers", "shared_bytes", "threads", "spills"}},
              "that of an axis given as a list, or else of those not given", "what varies",
              default_sweeps}},
        .columns = columns(),
        .plan_for = plan_for,
        .measure = measure_occupancy,
        .calibrate = calibrate,
        .explain = explain,
        .plot =
            [](const Params&, Source) {
                return Plot{.values = {rate_column},
                            .listed = {"registers", "shared_bytes", "threads", "resident_blocks",
                                       "api_blocks", rate_column, "spill_bytes"},
                            .decimals = 1};
            },
        .charts = charts,
        .facts = facts,
        .joining = {.between_cards = [](const Table&, std::size_t) { return 0.12; },
                    // Spills go through the caches, whose hits depend on where the driver puts
                    // local memory.
                    .between_runs =
                        [](const Table& table, std::size_t row) {
                            return table.numbers("spill_bytes")[row] > 0 ? 0.15 : 0;
                        }},
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
