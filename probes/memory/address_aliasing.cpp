#include "probes/memory/chaser.hpp"

namespace gpuprobe::memory::address_aliasing {

/// 32 KiB, which any L1 holds, and many times the ways of any set.
constexpr std::uint32_t lines = 256;
/// Each repeat begins this much further on, so the spread includes the luck of where lines lie.
constexpr std::int64_t shift_bytes = 257 * cache_line_bytes;

const Axis<std::uint64_t> stride("stride_bytes", "bytes", "from one line to the next",
                                 between(128, 1 << 30, cache_line_bytes), "128..4MiB:x2");
const Param<int> repeats = repeats_parameter("7");
const Metric control = latency_metric("control", "among as many lines with no such pattern");
const Derived effect("effect_cycles", "cycles", "the difference");

void measure(Bench& bench) {
    Chaser chaser(bench);
    const Workspace space(bench, bench.rows, lines * stride + bench.params[repeats] * shift_bytes);
    bench.each_row([&, smid = chaser.typical_smid()](Row row) {
        const bool is_l1 = row[cache_level] == "l1";
        const auto chased = [&](std::uint64_t slot_bytes, bool scattered) {
            return bench.repeat([&](std::uint32_t repeat) {
                const std::uint64_t base = space.address() + repeat * shift_bytes;
                return chaser.linked_cycles({.chain = {base, lines, slot_bytes, scattered, repeat},
                                             .cache = is_l1 ? CacheOperator::ca : CacheOperator::cg,
                                             .smid = smid,
                                             .lead_rounds = 8,
                                             .timed_rounds = 32});
            });
        };
        row.set(latency, chased(row[stride], false));
        // A hit in L2 is translated, so its control keeps to the same pages. One in L1 is not, and
        // lines at random would crowd some of its few sets.
        row.set(control, chased(is_l1 ? cache_line_bytes : row[stride], !is_l1));
    });
}

void note_effect(Analysis& analysis, const Rows& rows) {
    const double noise = rows.median(larger(larger(latency.spread, control.spread), 0));
    const Rows cliffs =
        rows.where(effect > larger(4 * noise, allowed_by(control.tolerance, control)));
    const Row worst = rows.greatest(effect);
    const std::string place = level_text(worst[cache_level]);
    const std::string seen =
        cliffs.empty()
            ? fmt::format("No effect found in {} at {}. The largest difference", place,
                          counted(rows.size(), "stride"))
            : fmt::format("In {}, lines evict each other at {}, from {} on. The worst cost", place,
                          counted(cliffs.size(), "stride"), size_text(cliffs.min(stride)));
    analysis.note(
        worst, cliffs.empty() ? "no_effect" : "aliasing",
        {cache_level, {"noise_cycles", noise}, {"strides", cliffs.distinct(stride)}, effect},
        "{} is {:+.1f} cycles at a stride of {}, against a noise of {:.1f}.", seen, effect,
        size_text(worst[stride]), noise);
}

void analyse(Analysis& analysis) {
    analysis.follow_clock(analysis.rows.where(cache_level == "l2"));
    analysis.expect_uninterrupted("memory.complete", analysis.rows, {latency, control});
    analysis.rows.set(effect, latency - control);
    for (const Rows& group : analysis.rows.by({cache_level})) {
        const Rows rows = group.where(control > 0).along(stride, latency);
        note_effect(analysis, rows);
        analysis.expect("memory.aliasing.no_gain", rows, at_least(latency, control, {1, 0.15}));
        // Wider ones may pay for translation.
        expect_level(analysis, group[0][cache_level], rows.where(stride <= (16 << 10)));
    }
}

const Registration registration{{
    .name = "address_aliasing",
    .question = "Do addresses a power of two apart evict each other from L1 or L2?",
    .reading = "256 lines lie at a fixed stride. The cache has room for them all, so a cliff means "
               "that the stride puts them into few sets. A flat line means that the cache hashes "
               "its addresses.",
    .columns = {cache_level, stride, latency, control, effect},
    .labels = {{control, "Scattered addresses"}},
    .parameters = {repeats},
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {curves(stride, {latency}).by({cache_level}).against({control}).semilog_x()},
             .listed = {cache_level, stride, latency, control, effect},
             .decimals = 1},
    .between_cards = latency_between_cards,
}};

}  // namespace gpuprobe::memory::address_aliasing
