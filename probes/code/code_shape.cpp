#include "gpuprobe/gpuprobe.hpp"
#include "gpuprobe/model/peaks.hpp"
#include "kernels/code/dot.hpp"
#include "kernels/code/steps.hpp"

namespace gpuprobe::code::code_shape {

using kernels::dot_terms;

const Axis<std::string> shape(
    "shape", "", "of a dot product of 64 terms; or elementwise steps in one kernel, or in one each",
    one_of({"chain", "accumulators", "tree", "fused", "split"}));
const Axis<int> accumulators("accumulators", "sums",
                             "that the terms are dealt to; 0 for other shapes",
                             between(0, kernels::most_accumulators), "1..16");
const Axis<std::int64_t> bytes("bytes", "bytes",
                               "of the array of fused and split; 0 for other shapes",
                               between(0, 4LL << 30, kernels::steps_tile_bytes),
                               "64KiB,4MiB,256MiB");
const Param<int> steps("steps", "of fused and split, each one multiply-add", between(2, 16), "4");
const Metric latency = latency_metric("latency", "of one dot product in a lone warp");
const Metric rate("terms_per_cycle_per_sm", "terms/cycle", "with 32 warps",
                  "spread_terms_per_cycle_per_sm", Better::higher, {0, 0.03});
const Metric time("time_us", "us", "of all the steps, in a queue", "spread_us", Better::lower,
                  {1, 0.1}, TimedBy::events);
const Formula is_elementwise = shape == "fused" || shape == "split";

void choose_rows(Plan& plan) {
    for (const std::string& name : plan.params[shape]) {
        const bool has_array = name == "fused" || name == "split";
        plan.set(shape, {name});
        plan.set(accumulators, name == "accumulators"
                                   ? plan.params.values<Integers>(accumulators.name)
                                   : Integers{0});
        plan.set(bytes, has_array ? plan.params.values<Integers>(bytes.name) : Integers{0});
        plan.add_grid();
    }
}

void validate(const Params& /*params*/, const Rows& rows) {
    refuse_if(rows.count(shape == "accumulators" && accumulators == 0) > 0,
              "accumulators takes 1 to 16");
    refuse_if(rows.count(is_elementwise && bytes == 0) > 0,
              "fused and split take bytes from 4KiB up");
}

LoopKernel dot_of(Row row) {
    kernels::Dot dot{.accumulators =
                         row[shape] == "tree" ? kernels::as_tree : std::max(row[accumulators], 1)};
    // They add up to a little over 1, so that the result tells how many products were made.
    for (int i = 0; i < kernels::dot_weights; ++i) {
        dot.weights[i] = static_cast<float>((1.0001 + 0.01 * (i - 15.5)) / dot_terms);
    }
    const auto launch = [dot](const kernels::TimedLoop& loop) {
        kernels::Dot own = dot;
        own.loop = loop;
        return kernels::launch_dot(own);
    };
    const auto expected = [dot](kernels::Body body, int iterations) {
        float x = 1;
        for (int i = 0; i < iterations * kernels::dot_shape(body).length; ++i) {
            x = kernels::dot_product(dot, dot.accumulators, x);
        }
        return std::vector<std::uint64_t>{std::bit_cast<std::uint32_t>(x)};
    };
    return {launch, kernels::dot_shape, expected};
}

/// Checks words from all over the array, the last one included.
Action verified_steps(Row row, const Workspace& space, int count) {
    auto* const to = space.words<std::uint32_t>(space.bytes() / 2);
    const auto tiles = static_cast<unsigned>(row[bytes] / kernels::steps_tile_bytes);
    const int at_once = row[shape] == "fused" ? count : 1;
    const Action launch = [=, from = static_cast<const void*>(space.data())] {
        for (int done = 0; done < count; done += at_once) {
            cuda_check(kernels::launch_steps(done == 0 ? from : to, to, tiles, at_once));
        }
    };
    cuda_check(cudaMemsetAsync(to, 0, row[bytes]), "cudaMemsetAsync");
    launch();
    constexpr std::size_t samples = 64;
    const std::size_t apart = row[bytes] / 4 / samples;
    const auto words = download_spaced(to + apart - 1, samples, apart);
    for (std::size_t i = 0; i < samples; ++i) {
        verify(words[i] == kernels::stepped(kernels::word_at((i + 1) * apart - 1, 0), count));
    }
    return launch;
}

void measure(Bench& bench) {
    LoopTimer loops(bench);
    for (const Row row : bench.shuffled_rows().where(!is_elementwise)) {
        const LoopKernel kernel = dot_of(row);
        loops.add_latency(row, kernel, store_in(row, latency));
        loops.add_throughput(row, kernel, 1024, [row](const Estimate& cycles, double products) {
            row.set(rate, 1024 * dot_terms * products / cycles);
        });
    }
    loops.run();
    const Rows arrays = bench.rows.where(is_elementwise);
    const Workspace space(bench, arrays, 2 * bytes);
    if (space.bytes() > 0) {
        fill(space.data(), space.bytes() / 2);
        EventTimer timer = event_timer(bench);
        for (const Row row : arrays.admitted()) {
            const Action launch = verified_steps(row, space, bench.params[steps]);
            timer.add(row, {launch, launch},
                      [row](const Estimate& ms) { row.set(time, 1e3 * ms); });
        }
        timer.run();
    }
}

void analyse_dots(Analysis& analysis, const Rows& rows) {
    const Row chain = rows.find((shape == "chain" || accumulators == 1) && latency > 0);
    analysis.expect("code.complete", rows, present({latency, rate}));
    analysis.expect("code.shape.limit", rows,
                    at_most(without_spread(rate), most_lanes_per_cycle, {0, 0.01}));
    analysis.expect("code.shape.issue_limit", rows, at_least(without_spread(latency), dot_terms));
    analysis.expect("code.shape.sums_hide_latency",
                    rows.where(accumulators >= 2 && accumulators <= 8),
                    at_most(latency, 0.8 * chain[latency]));
    analysis.expect("code.shape.chain_cycles", chain, as_baseline(latency).if_known().if_any());
    analysis.fact(Topic::hiding, "dot_product.latency", rows, latency, {shape, accumulators});
    const Rows dealt = rows.where(accumulators > 1).along(accumulators, latency);
    const Row enough = dealt.find(latency <= 1.05 * dealt.min(latency));
    analysis.note(chain ? enough : Row{}, "accumulators",
                  {accumulators,
                   latency,
                   {"chain_cycles", chain[latency]},
                   {"rate_ratio", enough[rate] / chain[rate]}},
                  "A lone warp takes {:.0f} cycles for 64 terms as a chain, and {:.0f} with {} "
                  "accumulators{}. "
                  "With 32 warps those accumulators have {:.0f}% of the chain's rate, "
                  "since other warps hide the wait.",
                  chain[latency], latency, accumulators,
                  enough == dealt.last() ? ", the most that were tried" : "; more gain under 5%",
                  100 * rate / chain[rate]);
    analysis.note(chain ? rows.find(shape == "tree" && latency > 0) : Row{}, "tree",
                  {latency, rate},
                  "A tree takes {:.0f} cycles. It needs 31 more additions, so with 32 warps it has "
                  "{:.0f}% of "
                  "the chain's rate.",
                  latency, 100 * rate / chain[rate]);
}

void analyse(Analysis& analysis) {
    analyse_dots(analysis, analysis.rows.where(!is_elementwise));
    const Rows arrays = analysis.rows.where(is_elementwise);
    analysis.expect("code.complete", arrays, present({time}));
    Listing gains;
    for (const Rows& pair : arrays.by_value(bytes)) {
        const Row fused = pair.find(shape == "fused");
        const Row split = pair.find(shape == "split");
        analysis.expect("code.shape.fusing_saves", split, at_least(time, 1.1 * fused[time]));
        if (const double gain = split[time] / fused[time]; gain > 0) {
            gains.add(
                fmt::format("{:.1f} times as fast at {}", gain, size_text(fused[bytes])),
                {{"bytes", fused[bytes]}, {"fused_us", fused[time]}, {"split_us", split[time]}});
        }
    }
    if (!gains.texts.empty()) {
        analysis.note("fusion", {{"steps", analysis.params[steps]}, {"sizes", gains.records}},
                      "Against {} elementwise kernels, one fused kernel is {}.",
                      analysis.params[steps], join(gains.texts, ", "));
    }
    analysis.fact(Topic::launch, "fusion.time", arrays, time, {shape, bytes},
                  {{"steps", analysis.params[steps]}});
}

const Registration registration{{
    .name = "code_shape",
    .question = "What does the same arithmetic cost as a chain, a tree or several sums, and fused "
                "or split?",
    .reading =
        "A lone warp waits for each dependent result, so it gains from more accumulators until it "
        "issues in every cycle. A full SM hides that wait with other warps, and then only the "
        "count of instructions matters. Split kernels pay a launch and a trip to memory each.",
    .columns = {shape, accumulators, bytes, latency, rate, time},
    .labels = {{bytes, "Array"}, {rate, "Throughput of one SM"}},
    .parameters = {steps},
    .plan = choose_rows,
    .validate = validate,
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {curves(accumulators, {latency})
                            .where("shape=accumulators")
                            .titled("A lone warp's cycles for 64 terms"),
                        bars(rate).titled("Terms a cycle with 32 warps"),
                        bars(time).titled("Fused and split kernels")},
             .decimals = 1},
    // Short kernels are mostly the gaps between launches, which differ from process to process.
    .between_cards = when(is_elementwise, 0.35, 0),
    .between_runs = when(is_elementwise && bytes <= (16 << 20), 0.3, 0),
}};

}  // namespace gpuprobe::code::code_shape
