#include "gpuprobe/fma_loop.hpp"
#include "probes/cache/plateaus.hpp"

namespace gpuprobe::cache::instruction_cache {

using snippet::FmaLoop;

/// Enough that no FFMA waits for another.
constexpr int sums = 8;
constexpr int schedulers = 4;
constexpr int busy_warps = 16;

const Axis<int> bytes(
    "bytes", "bytes", "of code in the loop, at 16 for each instruction",
    between(1024, 1 << 20, 128),
    "4KiB,8KiB,12KiB,16KiB,24KiB,28KiB,32KiB,40KiB,48KiB,64KiB,80KiB,96KiB,112KiB,120KiB,"
    "128KiB,144KiB,160KiB,192KiB,224KiB,256KiB");
const Predicted instructions("instructions", "instructions", "in the loop");
const Metric lone("cycles_per_instruction", "cycles", "of one warp that has the GPU to itself",
                  "spread_cycles", Better::lower, {0.05, 0.05});
const Metric busy("busy_cycles_per_instruction", "cycles",
                  "of a scheduler, with 16 warps on every SM", "busy_spread_cycles", Better::lower,
                  {0.05, 0.1});

void measure(Bench& bench) {
    LoopTimer timer(bench);
    const std::vector<FmaLoop> loops =
        FmaLoop::compiled(bench.device(), each(bench.rows, [](Row row) {
                              return FmaLoop::Shape{sums, row[bytes] / snippet::fma_bytes};
                          }));
    timer.each_row([&](Row row) {
        const FmaLoop& loop = loops[row.index()];
        const auto store = [row](const Metric& metric, double warps) {
            return [row, &metric, warps](const Estimate& cycles, double operations) {
                row.set(metric, 1 / (operations * warps) * cycles);
            };
        };
        if (row.admit(loop.obstacle())) {
            LoopKernel kernel = loop.kernel();
            timer.add_throughput(row, kernel, busy_warps * warp_lanes,
                                 store(busy, 1.0 * busy_warps / schedulers));
            kernel.blocks = 1;
            timer.add_throughput(row, kernel, warp_lanes, store(lone, 1));
        }
    });
}

void analyse(Analysis& analysis) {
    const Rows rows = analysis.rows.along(bytes, lone);
    const Rows small = rows.where(bytes >= (8 << 10) && bytes <= (16 << 10));
    analysis.follow_clock(rows.where(bytes > (128 << 10)));
    analysis.expect("cache.complete", present({lone, busy}));
    analysis.expect("cache.instruction.limit", at_least(smaller(lone, busy), 1, {0.01, 0}));
    analysis.expect("cache.instruction.steps_up", rows.where(bytes >= (192 << 10)),
                    at_least(lone, 1.2 * small.median(lone)));
    analysis.expect("cache.instruction.small_loop_cycles", small,
                    as_baseline(lone).if_known().if_any());
    analysis.expect("cache.instruction.large_loop_cycles",
                    rows.where(bytes >= (64 << 10) && bytes <= (96 << 10)),
                    as_baseline(lone).of_model().if_known().if_any());
    if (const Listing list =
            listed(analysis, plateaus_of(rows, bytes, lone), "instruction_cache", bytes, lone);
        !list.texts.empty()) {
        analysis.note("levels", {{"levels", list.records}},
                      "In a loop of straight code, each instruction of a lone warp takes " +
                          join(list.texts, ", then ") + ".");
    }
    // Only a small loop shows what the full speed is.
    const bool has_full_speed = rows.min(bytes) <= (16 << 10);
    const Row last_fast =
        rows.where(has_full_speed && bytes < rows.where(busy > 1.1 * rows.min(busy)).min(bytes))
            .last();
    if (const Row slowest = rows.where(bytes > last_fast[bytes]).greatest(busy)) {
        analysis.note(
            last_fast, "unrolling",
            {bytes, instructions, {"slowdown", slowest[busy] / rows.min(busy)}},
            "With 16 warps on every SM, a loop keeps within 10% of its full speed up to {} "
            "({} instructions). At {} it takes {:.1f} times as long.",
            size_text(last_fast[bytes]), instructions, size_text(slowest[bytes]),
            slowest[busy] / rows.min(busy));
        analysis.fact({Topic::caches,
                       "instruction_cache.unrolling",
                       {{"warps", busy_warps}},
                       last_fast[Formula(bytes)],
                       "bytes",
                       rows.where(bytes > last_fast[bytes]).min(bytes) - last_fast[bytes]});
    }
}

const Registration registration{{
    .name = "instruction_cache",
    .question = "How far can a loop be unrolled before its code no longer fits the caches?",
    .reading =
        "The loop holds independent FMAs and nothing else, so all that is above the first "
        "plateau is the wait for instructions. Warps that run side by side share each fetch, "
        "so a full SM feels less of it than a lone warp.",
    .columns = {bytes, instructions, lone, busy, level_number},
    .labels = {{bytes, "Code in the loop"},
               {lone, "One warp alone"},
               {busy, "16 warps on every SM"}},
    .predict = [](const Params&,
                  const Rows& rows) { rows.set(instructions, bytes / snippet::fma_bytes); },
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {curves(bytes, {lone, busy})
                            .semilog_x()
                            .titled("Cycles for each instruction, by the size of the loop")},
             .listed = {bytes, instructions, lone, busy, level_number}},
    // Past the first level, warps drift apart by chance and then share fewer fetches.
    .between_cards = when(level_number == 1 && !Formula(is_on_step), 0, 0.35),
    .between_runs = when(level_number == 1 && !Formula(is_on_step), 0, 0.35),
}};

}  // namespace gpuprobe::cache::instruction_cache
