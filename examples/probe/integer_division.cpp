#include "examples/probe/divide.hpp"
#include "gpuprobe/text.hpp"
#include "probes/common/figures.hpp"
#include "probes/compute/span_timing.hpp"

namespace gpuprobe {
namespace {

using kernels::Body;
using kernels::divisions;

constexpr std::uint64_t dividend = 0xF123'4567'89AB'CDEF;

template <class Word>
Word on_host(Word x, const kernels::TimedLoop& loop) {
    // One iteration more than is timed loads the code.
    for (int i = 0; i < (loop.count + 1) * divisions(loop.body); ++i) {
        x = kernels::divided(x, static_cast<Word>(dividend));
    }
    return x;
}

void measure(const Params& params, Gpu& gpu, Table& table) {
    LapTimer timer(gpu.use());
    for (const std::size_t row : measuring_order(table, params)) {
        const auto bits = static_cast<int>(integer_at(table, "bits", row));
        const auto launcher = [bits](const kernels::TimedLoop& loop) {
            return kernels::launch_divide({loop, bits, dividend});
        };
        kernels::TimedLoop loop = timer.laps_for(launcher, Body::longer, warp_lanes);
        std::vector<std::function<Reading()>> launches;
        for (const Body body : {Body::shorter, Body::longer}) {
            loop.body = body;
            const std::uint64_t expected = bits == 32
                                               ? on_host<std::uint32_t>(warp_lanes - 1, loop)
                                               : on_host<std::uint64_t>(warp_lanes - 1, loop);
            if (timer.results(launcher, loop).back() != expected) {
                throw wrong_checksum();
            }
            launches.emplace_back([&, loop] { return timer.read(launcher, loop); });
        }
        const std::vector<Readings> seen = take_readings(gpu, launches, params.integer("seed"));
        store_slope(table, row, "latency", seen[0], seen[1],
                    loop.count * (divisions(Body::longer) - divisions(Body::shorter)));
    }
}

/// No GPU divides integers in one instruction, so a division takes several multiplications' time.
void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    constexpr double least_cycles = 20;
    std::vector<Comparison> rows;
    for (const std::size_t row : all_rows(table)) {
        rows.push_back(observed_at(table, "latency_cycles", row, least_cycles));
    }
    require_figures(judge, "example", table, {"latency_cycles"}, all_rows(table));
    judge.compare({"example.division_is_slow", latency_tolerance}, CheckKind::law, rows,
                  Bound::at_least);
}

std::vector<Finding> explain(const Params& params, Table& table, Source source) {
    std::vector<Finding> findings = no_model(params, table, source);
    for (const std::size_t row : source == Source::measured ? all_rows(table) : RowIndices{}) {
        const double cycles = table.numbers("latency_cycles")[row];
        findings.push_back(
            {"cost",
             cell_text(table, "bits", row) + " bits take " + number_text(cycles, 0) + " cycles.",
             {{"latency_cycles", cycles}}});
    }
    return findings;
}

Probe make_probe() {
    std::vector<Column> columns{{"bits", "bits", Role::axis, "of the integers"}};
    add_latency(columns, "latency", "of a dependent division, with an OR and an addition");
    return {
        .name = "integer_division",
        .family = "example",
        .question = "What does it cost to divide by an integer that the compiler does not know?",
        .reading = "Hold it against the 4 cycles of a multiplication.",
        .parameters = {{"bits", Arity::list, IntegerDomain{32, 64, {32, 64}}, "32,64",
                        "of the integers"}},
        .columns = columns,
        .plan = every_combination,
        .measure = measure,
        .calibrate = calibrate,
        .explain = explain,
        .plot =
            [](const Params&, Source) {
                return Plot{.values = {"latency_cycles"}, .listed = {"bits", "latency_cycles"}};
            },
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
