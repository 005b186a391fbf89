#include <fmt/format.h>

#include <bit>

#include "gpuprobe/model/coalescing.hpp"
#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "kernels/memory/strided.hpp"
#include "probes/common/facts.hpp"
#include "probes/common/launch_timing.hpp"
#include "probes/common/workspace.hpp"
#include "probes/memory/memory_rows.hpp"

namespace gpuprobe {
namespace {

constexpr double relative_tolerance = 0.05;
/// A shorter launch is mostly its own start and end.
constexpr double least_judged_ms = 0.03;

StridedLoads loads_at(const Params& params, const Table& table, std::size_t row) {
    const std::int64_t width = integer_at(table, "width", row);
    return {from_name<Reach>(table.texts("mode")[row]).value_or(Reach::fixed), width,
            integer_at(table, "stride", row), integer_at(table, "offset", row),
            params.integer("bytes") / width};
}

Table plan(const Device& device, const Params& params, const std::vector<Column>& columns) {
    const std::int64_t bytes = params.integer("bytes");
    if (!std::has_single_bit(static_cast<std::uint64_t>(bytes))) {
        throw bad_input(fmt::format("bytes: {} is no power of two", bytes));
    }
    Integers strides{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256};
    const bool grows = std::ranges::count(params.words("mode"), "fixed") > 0;
    std::erase_if(strides, [&](std::int64_t stride) {
        return grows && stride > 1 && stride * bytes > device.memory_bytes / 3;
    });
    return every_combination(or_else(params, "stride", strides), columns);
}

void predict(const Params& params, Table& table) {
    for (const std::size_t row : all_rows(table)) {
        const StridedLoads loads = loads_at(params, table, row);
        table.numbers("sectors_per_request")[row] = loads.blocks_per_request(sector_bytes);
        table.numbers("lines_per_request")[row] = loads.blocks_per_request(cache_line_bytes);
        table.numbers("accesses")[row] = static_cast<double>(loads.accesses());
        table.numbers("footprint_bytes")[row] =
            static_cast<double>(loads.touched_bytes(sector_bytes));
        table.numbers("span_bytes")[row] = static_cast<double>(loads.span_bytes());
    }
}

std::uint64_t expected_sum(const StridedLoads& loads) {
    const auto words = static_cast<std::uint32_t>(loads.width_bytes / 4);
    const std::uint32_t step =
        static_cast<std::uint32_t>(loads.stride) * words * kernels::word_step;
    std::uint64_t sum = 0;
    for (const auto [first, count] : loads.runs()) {
        for (std::uint32_t word = 0; word < words; ++word) {
            sum += progression_sum(kernels::word_at(first * words + word, 0), step, count);
        }
    }
    return sum;
}

void launch_loads(const kernels::Strided& strided) {
    cuda_check(kernels::launch_strided(strided), "the launch of strided loads");
}

void measure(const Params& params, Gpu& gpu, Table& table) {
    Evictor evictor(gpu.use());
    Integers needs;
    for (const std::size_t row : all_rows(table)) {
        needs.push_back(loads_at(params, table, row).span_bytes());
    }
    const Workspace space(needs);
    fill(space.data(), space.bytes(), 0);
    gpu.warm_up();
    Checksum checksum;
    RowIndices rows;
    std::vector<TimedLaunch> launches;
    for (const std::size_t row : all_rows(table)) {
        if (!space.admits(table, row, needs[row])) {
            continue;
        }
        const StridedLoads loads = loads_at(params, table, row);
        const auto as_unsigned = [](std::int64_t value) {
            return static_cast<std::uint64_t>(value);
        };
        kernels::Strided strided{
            space.data(),
            static_cast<int>(loads.width_bytes),
            as_unsigned(loads.accesses()),
            as_unsigned(loads.stride),
            as_unsigned(loads.offset),
            as_unsigned(loads.reach == Reach::wrapped ? loads.elements - 1 : -1)};
        checksum.require(strided, launch_loads, expected_sum(loads));
        strided.total = checksum.sink();
        rows.push_back(row);
        launches.push_back({[&] { evictor.evict(); }, [strided] { launch_loads(strided); }});
    }
    const std::vector<LeastTime> times = time_launches(gpu, launches, params.integer("seed"));
    for (std::size_t i = 0; i < rows.size(); ++i) {
        table.numbers("time_ms")[rows[i]] = times[i].ms;
        table.numbers("time_spread_ms")[rows[i]] = times[i].gap_ms;
        table.numbers("limit_gb_per_s")[rows[i]] = pin_gb_per_s(gpu.use());
    }
}

/// Fits the fetch size, and holds each width and offset to it. `rows` do fixed work.
void calibrate_fetch(const Params& params, const Table& table, const RowIndices& rows,
                     Judge& judge) {
    const auto ms = table.numbers("time_ms");
    std::vector<TimedLoads> timings;
    RowIndices dense;
    for (const std::size_t row : rows) {
        const StridedLoads loads = loads_at(params, table, row);
        const std::int64_t apart = loads.stride * loads.width_bytes;
        // With 4 bytes from lane to lane, a fast DRAM waits for the SMs' requests.
        if (apart > 4) {
            timings.push_back({loads, ms[row]});
        }
        if (apart > 4 && apart <= sector_bytes) {
            dense.push_back(row);
        }
    }
    // While every sector of the span is touched, any fetch size moves the same bytes.
    std::vector<double> costs;
    std::ranges::transform(dense, std::back_inserter(costs), [&](std::size_t row) {
        return ms[row] / table.numbers("footprint_bytes")[row];
    });
    const double ms_per_byte = dense.size() > 1 ? median(costs) : missing;
    std::vector<Comparison> in_proportion;
    for (const std::size_t row : dense) {
        in_proportion.push_back(observed_at(table, "time_ms", row,
                                            ms_per_byte * table.numbers("footprint_bytes")[row]));
    }
    judge.compare({"memory.stride.follows_sectors", {0.01, 0.2}, Timer::events}, CheckKind::law,
                  in_proportion);

    const std::optional<std::int64_t> fitted = fit_fetch_bytes(timings);
    const double fetch = fitted ? static_cast<double>(*fitted) : missing;
    hold_inferred(judge, {"memory.dram.fetch_bytes", {}, Timer::events},
                  rows.empty() ? 0 : rows.front(), fetch);
    judge.note({"fetch_size",
                fitted ? fmt::format("DRAM seems to fetch {} bytes{}: the time follows the blocks "
                                     "of that size that are touched.",
                                     *fitted, *fitted == cache_line_bytes ? " or more" : "")
                       : "These rows do not show DRAM's fetch size; it takes fixed work at strides "
                         "from below 32 to 128 bytes.",
                {{"fetch_bytes", fetch}}});
}

void calibrate(const Params& params, Table& table, Judge& judge) {
    const auto ms = table.numbers("time_ms");
    std::vector<Comparison> limits;
    RowIndices fixed;
    for (const std::size_t row : all_rows(table)) {
        const double footprint = table.numbers("footprint_bytes")[row];
        table.numbers("useful_gb_per_s")[row] =
            1e-6 * table.numbers("accesses")[row] * table.numbers("width")[row] / ms[row];
        table.numbers("footprint_gb_per_s")[row] = 1e-6 * footprint / ms[row];
        // L2 was emptied, so each sector came through the pins at least once.
        limits.push_back({row, 1e-6 * footprint / table.numbers("limit_gb_per_s")[row], ms[row]});
        if (table.texts("mode")[row] == "fixed" && ms[row] >= least_judged_ms) {
            fixed.push_back(row);
        }
    }
    require_figures(judge, "memory", table, {"time_ms"}, all_rows(table));
    judge.compare({"memory.stride.limit", {0, 0.01}, Timer::events}, CheckKind::law, limits,
                  Bound::at_least);
    calibrate_fetch(params, table, fixed, judge);
}

std::vector<Finding> explain(const Params& /*params*/, Table& table, Source source) {
    const bool measured = source == Source::measured;
    const std::string column = measured ? "time_ms" : "sectors_per_request";
    const auto costs = table.numbers(column);
    std::vector<Finding> findings;
    for (const RowIndices& group : group_rows(table, {"mode", "width", "offset"})) {
        const RowIndices rows = along(table, group, "stride", column);
        if (rows.size() < 2) {
            continue;
        }
        const std::size_t first = rows.front();
        const std::size_t last = rows.back();
        const auto ratio = [&](const std::string& name) {
            return table.numbers(name)[last] / table.numbers(name)[first];
        };
        std::string text =
            fmt::format("{}: stride {} takes {:.3g} times the {} of stride {}",
                        row_text(table, {"mode", "width", "offset"}, first),
                        cell_text(table, "stride", last), ratio(column),
                        measured ? "time" : "sectors a request", cell_text(table, "stride", first));
        if (table.texts("mode")[first] != "fixed") {
            text +=
                fmt::format(", but for {:.3g} times the accesses and {:.3g} times the footprint",
                            ratio("accesses"), ratio("footprint_bytes"));
        }
        Finding& finding = findings.emplace_back(
            Finding{"stride_cost", text + ".", {{"ratio", costs[last] / costs[first]}}});
        for (const auto& [name, value] : record_of(table, axis_names(table), last)) {
            finding.values.emplace_back(
                name, std::visit([](const auto& one) { return Datum(one); }, value));
        }
    }
    return findings;
}

std::vector<Column> columns() {
    std::vector<Column> all{
        {"mode", "", Role::axis, "what becomes of accesses past the array", CellType::text},
        {"width", "bytes", Role::axis, "of an element"},
        {"offset", "elements", Role::axis, "of the first access, from the start of a line"},
        {"stride", "elements", Role::axis, "from one lane to the next"},
        {"sectors_per_request", "", Role::predicted, "of 32 bytes, that one warp's load touches"},
        {"lines_per_request", "", Role::predicted, "of 128 bytes"},
        {"accesses", "", Role::predicted, "loads of all lanes, which the checksum confirms"},
        {"footprint_bytes", "bytes", Role::predicted, "of the distinct sectors that they touch"},
        {"span_bytes", "bytes", Role::predicted, "of the array"}};
    add_measured(all,
                 {.name = "time_ms",
                  .unit = "ms",
                  .help = "of all accesses, with L2 emptied before",
                  .spread = "time_spread_ms",
                  .by_events = true},
                 Better::lower, {0.002, relative_tolerance});
    all.insert(all.end(),
               {{"limit_gb_per_s", "GB/s", Role::measured, "DRAM's pin rate"},
                {"useful_gb_per_s", "GB/s", Role::derived, "of the bytes that were asked for"},
                {"footprint_gb_per_s", "GB/s", Role::derived, "of the footprint"}});
    return all;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {
        {.values = {"time_ms"}, .x = "stride", .panels = {"mode"}, .log_x = true, .log_y = true},
        {.values = {"footprint_gb_per_s"},
         .x = "stride",
         .panels = {"mode"},
         .expected = {"limit_gb_per_s"},
         .log_x = true}};
}

std::vector<Fact> facts(const Result& result) {
    std::vector<Fact> facts;
    for (const Values& found : findings_called(result, "fetch_size")) {
        facts.push_back({Topic::caches,
                         "cache.fetch",
                         {{"level", "dram"}},
                         found.number("fetch_bytes"),
                         "bytes",
                         0});
    }
    return facts;
}

Probe make_probe() {
    return {
        .name = "global_stride_sweep",
        .family = "memory",
        .question = "What do global loads cost when the lanes of a warp lie apart?",
        .reading =
            "Lane l of request r loads the element offset + (32 r + l) x stride. With fixed work "
            "the time doubles with the stride until each lane has a fetch from DRAM to itself. The "
            "modes wrapped and bounded look faster at large strides only because they touch less: "
            "read them beside accesses and footprint_bytes.",
        .parameters =
            {{"mode", Arity::list, WordDomain{{names_of<Reach>.begin(), names_of<Reach>.end()}},
              "fixed",
              "fixed: the array grows; wrapped: the index wraps; bounded: it stops at the end"},
             {"width", Arity::list, IntegerDomain{.only = {4, 8, 16}}, "4,16", "bytes a lane"},
             {"offset", Arity::list, IntegerDomain{0, 4096}, "0,1", "elements before the first"},
             sized_parameter("stride", {1, 65536}, "1 to 256, as far as a third of the memory goes",
                             "in elements"),
             {"bytes", Arity::one, IntegerDomain{1 << 20, std::int64_t{1} << 31}, "128MiB",
              "of the array at stride 1; a power of two"}},
        .columns = columns(),
        .plan_for = plan,
        .measure = measure,
        .predict = predict,
        .calibrate = calibrate,
        .explain = explain,
        .plot =
            [](const Params&, Source source) {
                return Plot{
                    .kind = Plot::Kind::curves,
                    .values = {source == Source::measured ? "time_ms" : "sectors_per_request"},
                    .x = "stride",
                    .listed = {"mode", "width", "offset", "stride", "sectors_per_request",
                               "accesses", "footprint_bytes", "time_ms"},
                    .decimals = 3};
            },
        .charts = charts,
        .facts = facts,
        .joining = {.between_cards = [](const Table&, std::size_t) { return 0.1; }},
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
