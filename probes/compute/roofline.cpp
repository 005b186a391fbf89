#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "gpuprobe/model/peaks.hpp"
#include "kernels/compute/roof.hpp"
#include "probes/common/facts.hpp"
#include "probes/common/workspace.hpp"
#include "probes/compute/clocked_timing.hpp"
#include "probes/compute/compute_rows.hpp"
#include "probes/compute/pipeline_arithmetic.hpp"

namespace gpuprobe {
namespace {

constexpr const char* rate_column = "flops_per_cycle_per_sm";
/// The buffer repeats after this many 8-byte words, so that the host has few to work out.
constexpr std::size_t period_words = 1021;
/// An end of the curve is a roof if its last two rows agree so well.
constexpr double flat_share = 0.05;

int element_bytes(const Table& table, std::size_t row) {
    return table.texts("dtype")[row] == "f64" ? 8 : 4;
}

/// One period, after that many FMAs on each element.
template <class T>
std::vector<std::uint64_t> period_after(int fmas) {
    std::vector<T> values(period_words * 8 / sizeof(T));
    for (std::size_t i = 0; i < values.size(); ++i) {
        T& x = values[i] = static_cast<T>(0.01 + 1.8 * 0x1p-32 * kernels::word_at(i, 1));
        for (int step = 0; step < fmas; ++step) {
            x = std::fma(x, x, static_cast<T>(chaotic_addend));
        }
    }
    std::vector<std::uint64_t> words(period_words);
    std::memcpy(words.data(), values.data(), 8 * period_words);
    return words;
}

std::vector<std::uint64_t> period_after(int bytes, int fmas) {
    return bytes == 4 ? period_after<float>(fmas) : period_after<double>(fmas);
}

std::uint64_t sum_of(const kernels::Roof& roof) {
    const std::uint64_t words = roof.tiles * kernels::roof_tile_bytes / 8;
    std::uint64_t sum = 0;
    std::uint64_t place = 0;
    for (const std::uint64_t word : period_after(roof.element_bytes, roof.fmas)) {
        sum += word * (words / period_words + (place++ < words % period_words ? 1 : 0));
    }
    return sum;
}

void launch_checked(const kernels::Roof& roof) {
    cuda_check(kernels::launch_roof(roof), "the launch of the roofline's kernel");
}

void measure_type(const Params& params, Gpu& gpu, const Workspace& space, const RowIndices& rows,
                  Table& table) {
    const Device& device = gpu.use();
    const int bytes = element_bytes(table, rows.front());
    fill_repeating(space.data(), space.bytes(),
                   std::as_bytes(std::span<const std::uint64_t>(period_after(bytes, 0))));
    Evictor evictor(device);
    Checksum checksum;
    std::vector<TimedLaunch> launches;
    for (const std::size_t row : rows) {
        // Past 256 FMAs the work stays the same, so that no launch grows long.
        const auto fmas = static_cast<int>(integer_at(table, "fmas_per_element", row));
        const std::int64_t tiles =
            space.bytes() / kernels::roof_tile_bytes * 256 / std::max(fmas, 256);
        kernels::Roof roof{bytes, fmas, chaotic_addend, space.data(), static_cast<unsigned>(tiles)};
        checksum.require(roof, launch_checked, sum_of(roof));
        roof.total = checksum.sink();
        launches.push_back({[&] { evictor.evict(); }, [roof] { launch_checked(roof); }});
        table.numbers("buffer_bytes")[row] = static_cast<double>(tiles * kernels::roof_tile_bytes);
    }
    const std::vector<ClockedTime> times = time_with_clocks(gpu, launches, params.integer("seed"));
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const std::size_t row = rows[i];
        const double gb_per_s = times[i].gb_per_s(table.numbers("buffer_bytes")[row]);
        const double tflops = 2e-3 * gb_per_s * table.numbers("fmas_per_element")[row] / bytes;
        store_figure(table, "tflops", row, tflops, times[i].gap_share());
        table.numbers(rate_column)[row] = 1e6 * tflops / (times[i].mhz * device.sms);
        table.numbers("clock_mhz")[row] = times[i].mhz;
        table.numbers("limit_gb_per_s")[row] = pin_gb_per_s(device);
    }
}

void measure(const Params& params, Gpu& gpu, Table& table) {
    const Device& device = gpu.use();
    const auto need =
        static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(device.sms) << 23U));
    const Workspace space({need});
    if (!space.admits_all(table, need)) {
        return;
    }
    gpu.warm_up();
    for (const RowIndices& rows : group_rows(table, {"dtype"})) {
        measure_type(params, gpu, space, rows, table);
    }
}

void predict(const Params& /*params*/, Table& table) {
    for (const std::size_t row : all_rows(table)) {
        table.numbers("flops_per_byte")[row] =
            2 * table.numbers("fmas_per_element")[row] / element_bytes(table, row);
    }
}

/// The rows at which one dtype's curve shows its two roofs.
struct Roofs {
    RowIndices rows;  ///< the measured ones, by intensity
    std::optional<std::size_t> memory{};
    std::optional<std::size_t> compute{};
};

Roofs roofs_of(const Table& table, const RowIndices& of_dtype) {
    Roofs roofs{along(table, of_dtype, "flops_per_byte", "tflops")};
    const RowIndices& rows = roofs.rows;
    const auto intensity = table.numbers("flops_per_byte");
    // Against the nearest row at which the intensity differs twofold.
    const auto is_flat = [&](const char* column, const auto& end, const auto& last) {
        const auto other = std::find_if(end, last, [&](std::size_t row) {
            return std::abs(std::log2(intensity[row] / intensity[*end])) >= 1;
        });
        return other != last &&
               std::abs(table.numbers(column)[*other] / table.numbers(column)[*end] - 1) <=
                   flat_share;
    };
    if (is_flat("gb_per_s", rows.begin(), rows.end())) {
        roofs.memory = best_row(table, rows, "gb_per_s");
    }
    if (is_flat(rate_column, rows.rbegin(), rows.rend())) {
        roofs.compute = best_row(table, rows, rate_column);
    }
    return roofs;
}

void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    const Device device = judge.device().value_or(Device{});
    const auto tflops = table.numbers("tflops");
    const auto rates = table.numbers("gb_per_s");
    const auto intensity = table.numbers("flops_per_byte");
    std::vector<Comparison> pins;
    std::vector<Comparison> cores;
    std::vector<Comparison> overlaps;
    for (const std::size_t row : all_rows(table)) {
        rates[row] = 1e3 * tflops[row] / intensity[row];
        pins.push_back({row, table.numbers("limit_gb_per_s")[row], rates[row]});
        cores.push_back({row,
                         std::fmin(peak_fma_flops_per_cycle(device, table.texts("dtype")[row]),
                                   2 * most_lanes_per_cycle),
                         table.numbers(rate_column)[row]});
    }
    for (const RowIndices& rows : group_rows(table, {"dtype"})) {
        const std::string id = "compute.roofline." + table.texts("dtype")[rows.front()] + ".";
        const auto [measured, memory, compute] = roofs_of(table, rows);
        const auto hold = [&](const std::string& column, std::optional<std::size_t> row) {
            hold_inferred(judge, {id + column, {0, 0.04}, Timer::events, true}, row.value_or(0),
                          row ? table.numbers(column)[*row] : missing);
        };
        hold("gb_per_s", memory);
        hold(rate_column, compute);
        for (const std::size_t row : memory&& compute ? measured : RowIndices{}) {
            const double by_memory = 1e-3 * rates[memory.value_or(0)] * intensity[row];
            // At this row's own clock.
            const double by_cores = tflops[row] * table.numbers(rate_column)[compute.value_or(0)] /
                                    table.numbers(rate_column)[row];
            table.numbers("roof_tflops")[row] = std::min(by_memory, by_cores);
            overlaps.push_back(
                observed_at(table, "tflops", row, 1 / (1 / by_memory + 1 / by_cores)));
        }
    }
    require_figures(judge, "compute", table, {"tflops", rate_column}, all_rows(table));
    judge.compare({"compute.roofline.memory_limit", {0, 0.01}, Timer::events}, CheckKind::law, pins,
                  Bound::at_most);
    judge.compare({"compute.roofline.core_limit", {0, 0.02}, Timer::events}, CheckKind::law, cores,
                  Bound::at_most);
    if (overlaps.empty()) {
        judge.skip("compute.roofline.overlaps", "these rows do not show both roofs");
    } else {
        judge.compare({"compute.roofline.overlaps", {0, 0.2}, Timer::events}, CheckKind::law,
                      overlaps, Bound::at_least);
    }
}

std::vector<Finding> explain(const Params& params, Table& table, Source source) {
    std::vector<Finding> findings = no_model(params, table, source);
    if (source == Source::predicted) {
        return findings;
    }
    for (const RowIndices& rows : group_rows(table, {"dtype"})) {
        const std::string& dtype = table.texts("dtype")[rows.front()];
        const auto [measured, memory, compute] = roofs_of(table, rows);
        if (!memory || !compute) {
            findings.push_back(
                {"no_ridge",
                 fmt::format(
                     "{}: the curve does not level off at its {} end, so no ridge is named.", dtype,
                     memory ? "high" : "low"),
                 {{"dtype", dtype}}});
            continue;
        }
        const double gb_per_s = table.numbers("gb_per_s")[*memory];
        const double tflops = table.numbers("tflops")[*compute];
        const auto share = [&](std::size_t row) {
            return table.numbers("tflops")[row] / table.numbers("roof_tflops")[row];
        };
        const std::size_t worst = std::ranges::min(measured, {}, share);
        const double ridge = 1e3 * tflops / gb_per_s;
        findings.push_back({"ridge",
                            fmt::format("{}: {:.0f} GB/s meets {:.1f} TFLOP/s at {:.1f} FLOP a "
                                        "byte. The kernel is furthest below that "
                                        "roof at {}, with {:.0f}%.",
                                        dtype, gb_per_s, tflops, ridge,
                                        table.numbers("flops_per_byte")[worst], 100 * share(worst)),
                            {{"dtype", dtype},
                             {"ridge_flops_per_byte", ridge},
                             {"gb_per_s", gb_per_s},
                             {"tflops", tflops},
                             {"least_share_of_roof", share(worst)}}});
    }
    note_clocks(findings, table);
    return findings;
}

std::vector<Column> columns() {
    std::vector<Column> all{
        {"dtype", "", Role::axis, "on the ordinary cores", CellType::text},
        {"fmas_per_element", "FMAs", Role::axis, "on each element that is read"},
        {"flops_per_byte", "FLOP/byte", Role::predicted, "the arithmetic intensity"}};
    add_tflops(all, "of the whole GPU", true);
    all.insert(all.end(), {{"roof_tflops", "TFLOP/s", Role::derived,
                            "the lower of the two roofs that the rows show, at this clock"},
                           {"gb_per_s", "GB/s", Role::derived, "read from DRAM"},
                           {rate_column, "flops/cycle", Role::measured, "tflops by the SM's clock"},
                           {"limit_gb_per_s", "GB/s", Role::measured, "DRAM's pin rate"},
                           {"buffer_bytes", "bytes", Role::measured, "that the launch reads"},
                           clock_column()});
    return all;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.values = {"tflops"},
             .x = "flops_per_byte",
             .along = "fmas_per_element",
             .expected = {"roof_tflops"},
             .log_x = true,
             .log_y = true}};
}

std::vector<Fact> facts(const Result& result) {
    const Table& table = result.table;
    std::vector<Fact> facts;
    for (const RowIndices& rows : group_rows(table, {"dtype"})) {
        if (const auto [measured, memory, compute] = roofs_of(table, rows); memory && compute) {
            const double tflops = table.numbers("tflops")[*compute];
            const double ridge = 1e3 * tflops / table.numbers("gb_per_s")[*memory];
            facts.push_back(
                fact_at(Topic::ridge, "roofline.peak", table, "tflops", *compute, {"dtype"}));
            facts.push_back({Topic::ridge, "roofline.ridge", record_of(table, {"dtype"}, *compute),
                             ridge, "FLOP/byte",
                             ridge * (spread_share(table, "tflops", *memory) +
                                      spread_share(table, "tflops", *compute)),
                             fmt::format("{} {:.1f} FLOP/B ({:.1f} TFLOP/s)",
                                         table.texts("dtype")[*compute], ridge, tflops)});
        }
    }
    return facts;
}

Probe make_probe() {
    return {
        .name = "roofline",
        .family = "compute",
        .question = "At what arithmetic intensity does a kernel stop waiting for DRAM?",
        .reading =
            "The curve climbs with DRAM's bandwidth and levels off at the cores' peak. The ridge "
            "is "
            "where those two lines cross: a kernel with fewer FLOP a byte gains only by moving "
            "less.",
        .parameters = {{"dtype", Arity::list, WordDomain{{"f32", "f64"}}, "f32,f64",
                        "of the elements"},
                       {"fmas_per_element", Arity::list, IntegerDomain{1, 1024},
                        "1,2,4,8,12,16,24,32,40,48,64,96,128,256,512,1024", "sets the intensity"}},
        .columns = columns(),
        .plan = every_combination,
        .measure = measure,
        .predict = predict,
        .calibrate = calibrate,
        .explain = explain,
        .plot =
            [](const Params&, Source) {
                return Plot{.kind = Plot::Kind::curves,
                            .values = {"tflops"},
                            .x = "fmas_per_element",
                            .listed = {"dtype", "fmas_per_element", "flops_per_byte", "tflops",
                                       "gb_per_s", "clock_mhz"}};
            },
        .charts = charts,
        .facts = facts,
        .draws_power = true,
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
