#include "probes/shared/pattern_rows.hpp"

#include <algorithm>

#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "probes/shared/event_timing.hpp"
#include "probes/shared/laws.hpp"

namespace gpuprobe {
namespace {

/// Long enough that the events' own jitter is about 0.1% of it.
constexpr double event_extra_cycles = 400'000;

std::vector<RowIndices> rows_by_access(const Table& table) {
    return group_rows(table, {"op", "width"});
}

std::string residual_column(Quantity quantity, const std::string& suffix) {
    return (quantity == Quantity::latency ? "latency" : "issue") + ("_residual_cycles" + suffix);
}

/// Gives a reason to each row that the GPU cannot run, and returns the others.
RowIndices rows_that_fit(Table& table, const RowIndices& rows,
                         const std::vector<RowPattern>& patterns, const Device& device) {
    const Access access = access_at(table, rows.front());
    const auto reasons = table.texts(reason_column);
    const bool lacking = access.op == Op::stmatrix && std::stod(device.compute_capability) < 9;
    RowIndices fitting;
    for (const std::size_t row : rows) {
        std::int64_t bytes = 0;
        for (const RowPattern& pattern : patterns) {
            bytes = std::max(bytes, end_bytes(access, pattern.lanes(row, access)));
        }
        reasons[row] =
            lacking ? "needs compute capability 9.0 or later" : too_large_reason(device, bytes);
        if (reasons[row].empty()) {
            fitting.push_back(row);
        }
    }
    return fitting;
}

template <class Timing>
void store_timings(Table& table, const RowIndices& rows, Quantity quantity,
                   const std::string& suffix, const std::vector<Timing>& timings) {
    const auto cycles = table.numbers(value_column(quantity, suffix));
    const auto spreads = table.numbers(spread_column(quantity, suffix));
    const auto samples = table.numbers("samples");
    for (std::size_t i = 0; i < rows.size(); ++i) {
        cycles[rows[i]] = timings[i].cycles;
        spreads[rows[i]] = timings[i].spread_cycles;
        samples[rows[i]] = std::fmax(samples[rows[i]], timings[i].samples);
    }
}

void measure_rows(Table& table, const RowIndices& rows, const RowPattern& pattern,
                  PatternBatch& batch) {
    const Access access = access_at(table, rows.front());
    PatternSet patterns(access);
    patterns.resize(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        patterns.set(i, pattern.lanes(rows[i], access));
    }
    batch.load(patterns);
    if (!is_store(access.op)) {
        store_timings(table, rows, Quantity::latency, pattern.suffix, batch.latency());
    }
    store_timings(table, rows, Quantity::issue, pattern.suffix, batch.issue());
    if (table.find(value_column(Quantity::event, pattern.suffix)) != nullptr) {
        std::vector<PatternGroup> groups;
        for (const Lanes& one : patterns.lanes()) {
            groups.push_back(
                {groups.size(), 1, static_cast<double>(bank_cost(access, one).wavefronts())});
        }
        store_timings(table, rows, Quantity::event, pattern.suffix,
                      time_by_events(batch, groups, event_extra_cycles));
    }
}

/// Suffix by suffix, and within one in the order of `rows`.
std::vector<Observation> observations_of(const Table& table, const RowIndices& rows,
                                         Quantity quantity, const Strings& suffixes) {
    std::vector<Observation> observations;
    for (const std::string& suffix : suffixes) {
        const auto passes = table.numbers("bank_passes" + suffix);
        const auto groups = table.numbers("groups" + suffix);
        const auto cycles = table.numbers(value_column(quantity, suffix));
        const auto spreads = table.numbers(spread_column(quantity, suffix));
        for (const std::size_t row : rows) {
            observations.push_back({row, passes[row], groups[row], cycles[row], spreads[row],
                                    passes[row] <= groups[row]});
        }
    }
    return observations;
}

void store_residuals(Table& table, const RowIndices& rows, Quantity quantity,
                     const Strings& suffixes, const Fit& fit) {
    for (const std::string& suffix : suffixes) {
        const auto residuals = table.numbers(residual_column(quantity, suffix));
        for (const Observation& seen : observations_of(table, rows, quantity, {suffix})) {
            residuals[seen.row] = seen.cycles - fit.at(terms_of(quantity, seen));
        }
    }
}

}  // namespace

Parameter op_parameter(const Strings& choices, const std::string& default_text) {
    return {"op", Arity::list, WordDomain{choices}, default_text, "the instruction"};
}

Parameter width_parameter(const std::string& default_text) {
    return {"width", Arity::list, IntegerDomain{.only = {4, 8, 16}}, default_text, "bytes a lane"};
}

Parameter stride_parameter(const std::string& default_text) {
    return {"stride", Arity::list, IntegerDomain{0, 65536}, default_text,
            "elements from one lane to the next"};
}

Column stride_column() {
    return {"stride", "elements", Role::axis, "from one lane to the next"};
}

std::vector<Column> pattern_columns(const std::vector<Column>& own, const Strings& suffixes) {
    std::vector<Column> columns{{"op", "", Role::axis, "the instruction", CellType::text},
                                {"width", "bytes", Role::axis, "a lane"}};
    const auto add = [&](const std::vector<Column>& more) {
        columns.insert(columns.end(), more.begin(), more.end());
    };
    add(own);
    for (const std::string& suffix : suffixes) {
        add({{"wavefronts" + suffix, "wavefronts", Role::predicted, "max(W, G)"},
             {"bank_passes" + suffix, "passes", Role::predicted,
              "W: the most distinct words in one bank, summed over the groups"},
             {"groups" + suffix, "groups", Role::predicted, "G: groups of lanes served in turn"}});
        for (const Quantity quantity : {Quantity::latency, Quantity::issue}) {
            add(timing_columns(quantity, suffix));
            add({{residual_column(quantity, suffix), "cycles", Role::derived,
                  "measured less the fitted law"}});
        }
    }
    add({{"samples", "repeats", Role::measured, "the most that a timing of this row took"}});
    return columns;
}

Access access_at(const Table& table, std::size_t row) {
    const Access access{from_name<Op>(table.texts("op")[row]).value_or(Op::load),
                        static_cast<int>(table.numbers("width")[row])};
    require_instruction(access);
    return access;
}

void predict_patterns(Table& table, const std::vector<RowPattern>& patterns) {
    for (const RowPattern& pattern : patterns) {
        const auto wavefronts = table.numbers("wavefronts" + pattern.suffix);
        const auto passes = table.numbers("bank_passes" + pattern.suffix);
        const auto groups = table.numbers("groups" + pattern.suffix);
        for (std::size_t row = 0; row < table.rows(); ++row) {
            const Access access = access_at(table, row);
            const BankCost cost = bank_cost(access, pattern.lanes(row, access));
            wavefronts[row] = cost.wavefronts();
            passes[row] = cost.passes;
            groups[row] = cost.groups;
        }
    }
}

void measure_patterns(Table& table, const std::vector<RowPattern>& patterns, Gpu& gpu,
                      std::int64_t seed) {
    const Device& device = gpu.use();
    if (table.find(value_column(Quantity::event)) != nullptr) {
        gpu.warm_up();
    }
    PatternBatch batch(gpu);
    for (const RowIndices& rows : rows_by_access(table)) {
        const RowIndices fitting = shuffled(rows_that_fit(table, rows, patterns, device), seed);
        for (const RowPattern& pattern : patterns) {
            if (!fitting.empty()) {
                measure_rows(table, fitting, pattern, batch);
            }
        }
    }
}

void calibrate_patterns(Table& table, const Strings& suffixes, Judge& judge) {
    const std::vector<RowIndices> groups = rows_by_access(table);
    for (const Quantity quantity : {Quantity::latency, Quantity::issue, Quantity::event}) {
        if (table.find(value_column(quantity, suffixes.front())) == nullptr) {
            continue;
        }
        BankLaws laws(judge, quantity);
        for (const RowIndices& rows : groups) {
            const Access access = access_at(table, rows.front());
            if (quantity == Quantity::latency && is_store(access.op)) {
                continue;
            }
            const auto law = laws.hold(access, observations_of(table, rows, quantity, suffixes));
            if (law && quantity != Quantity::event) {
                store_residuals(table, rows, quantity, suffixes, law->fit);
            }
        }
        laws.report();
    }
}

std::string cost_column(Source source, const std::string& suffix) {
    return source == Source::measured ? value_column(Quantity::issue, suffix)
                                      : "wavefronts" + suffix;
}

std::vector<double> costs_of(const Table& table, Source source, const std::string& suffix) {
    const auto column = table.numbers(cost_column(source, suffix));
    std::vector<double> costs(column.begin(), column.end());
    if (source == Source::measured) {
        const auto spreads = table.numbers(spread_column(Quantity::issue, suffix));
        for (std::size_t row = 0; row < costs.size(); ++row) {
            costs[row] =
                is_unsteady(Quantity::issue, costs[row], spreads[row]) ? missing : costs[row];
        }
    }
    return costs;
}

std::string cost_unit(Source source) {
    return source == Source::measured ? "cycles" : "wavefronts";
}

}  // namespace gpuprobe
