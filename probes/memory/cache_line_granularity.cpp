#include "probes/memory/chaser.hpp"

namespace gpuprobe::memory::cache_line_granularity {

/// A load that is this much slower than a hit missed.
constexpr double miss_factor = 1.3;

const Axis<std::uint32_t> bytes("bytes", "bytes", "a distance, a block's size and a spacing",
                                among({8, 16, 32, 64, 128, 256, 512}), "16..512:x2");
const Metric hit = latency_metric("hit", "of a word that was just loaded");
const Metric neighbour = latency_metric("neighbour", "of the word that far after such a one");
const Measured stored("stored_cycles", "cycles",
                      "l2: of a block of that size that was just stored");
const Metric words("capacity_words", "words", "the most that mostly hit, at that spacing",
                   "capacity_spread_words", Better::higher, {0, 0.1});
const Derived span("capacity_bytes", "bytes", "the span of those words");

/// The most nodes that take no more than those cycles. Each lies at a random place in its slot, so
/// that no spacing favours some sets.
double capacity(Bench& bench, Chaser& chaser, kernels::Chase chase, double most_nodes,
                double most_cycles) {
    chase.warm_passes = 2;
    chase.timed_rounds = 32;
    chase.chain.scattered = true;
    double held = chase.chain.nodes;
    for (double lost = HUGE_VAL; lost > 1.02 * held;) {
        const double nodes = std::isinf(lost) ? 2 * held : std::sqrt(held * lost);
        if (nodes > most_nodes) {
            return nodes;  // it never filled up, which a law then shows
        }
        chase.chain.nodes = static_cast<std::uint32_t>(nodes);
        const double cycles = bench.sample_once([&] { return chaser.linked_cycles(chase); });
        if (is_missing(cycles + most_cycles)) {
            return missing;
        }
        (cycles <= most_cycles ? held : lost) = nodes;
    }
    return std::round(held);
}

void measure(Bench& bench) {
    Chaser chaser(bench);
    const Action evict = evictor(bench);
    const Workspace space(bench, bench.rows, 10 * bench.device().l2_bytes);
    bench.each_row([&](Row row) {
        const bool is_l1 = row[cache_level] == "l1";
        const kernels::Chase plain{.chain = {space.address(), is_l1 ? 128U : 1024U, 1024},
                                   .cache = is_l1 ? CacheOperator::ca : CacheOperator::cg,
                                   .smid = chaser.typical_smid(),
                                   .warm_passes = 1,
                                   .lead_rounds = 1,
                                   .timed_rounds = is_l1 ? 3 : 31};
        // One pass over words that lie so far after words just loaded, in a cache otherwise cold.
        for (const auto& [metric, distance] : {std::pair(&hit, 0U), {&neighbour, row[bytes]}}) {
            kernels::Chase chase = plain;
            chase.chain.base += chase.warm_before_bytes = distance;
            chase.primes_l2 = is_l1;
            cuda_check(kernels::launch_link(chase.chain));
            const auto cold_chase = [&](std::uint32_t) {
                if (!is_l1) {  // a launch begins with L1 empty
                    evict();
                }
                return chaser.cycles(chase);
            };
            row.set(*metric, bench.repeat(cold_chase));
        }
        const auto held_words = [&](std::uint32_t repeat) {
            kernels::Chase chase = plain;
            chase.chain.slot_bytes = row[bytes];
            chase.start = repeat;
            // Far enough up the step that uneven sets matter little, and below the next level.
            return capacity(bench, chaser, chase, row[space.bytes() / bytes],
                            row[hit] * (is_l1 ? 3 : 1.35));
        };
        row.set(words, bench.repeat(held_words));
        // One pass over blocks just stored to a cold L2. A whole sector needs nothing from DRAM.
        const auto after_store = [&, chase = plain](std::uint32_t) mutable {
            chase.warm_passes = 0;
            // Another process that comes between the launches goes unseen, and only adds time.
            double least = missing;
            for (int attempt = 0; attempt < 3; ++attempt) {
                evict();
                least = std::fmin(least, chaser.linked_cycles(chase, row[bytes] / 8));
            }
            return least;
        };
        row.set(stored, is_l1 ? missing : bench.repeat(after_store).value);
    });
}

/// The bytes of the first row that passes the test, if the row of half as many is there to fail it.
double threshold_bytes(const Rows& rows, const Formula& test) {
    return rows.find(test)[when(bytes == 2 * rows.previous(bytes), bytes)];
}

void analyse_cache(Analysis& analysis, const Rows& rows) {
    const std::string& level = rows[0][cache_level];
    const Rows loaded = rows.along(bytes, neighbour);
    const Rows filled = rows.along(bytes, span);
    const double fetch = threshold_bytes(loaded, neighbour > miss_factor * hit);
    const double miss = loaded.last()[neighbour];
    const double sector = level == "l1" ? fetch
                                        : threshold_bytes(rows.along(bytes, stored),
                                                          stored < 0.25 * hit + 0.75 * miss);
    // Past a line, wider spacing costs no more room, so the span that fits begins to grow. It takes
    // two rows to show that it was not growing already.
    const auto least_span = [&](Row row) { return filled.where(bytes <= row[bytes]).min(span); };
    const double grows_at = threshold_bytes(filled, span > 1.25 * Formula(least_span));
    const double line = filled.size() > 2 && grows_at > filled[1][bytes] ? grows_at / 2 : missing;

    const std::string id = "memory." + level + ".";
    const Rows widest = rows.where(bytes == 512);
    const double narrowest_span = filled.size() > 2 ? filled.first()[span] : missing;
    analysis.expect(id + "far_words_miss", widest,
                    at_least(neighbour, miss_factor * hit, {1, 0.1}));
    analysis.expect(id + "gaps_take_no_room", widest, at_least(span, 1.25 * narrowest_span));
    analysis.expect(id + "fetch_within_line", rows.first(), at_most(fetch, line));
    Record sizes{{"level", level}};
    Strings texts;
    using Size = std::pair<std::string, double>;
    for (const auto& [name, size] : {Size("line", line), {"sector", sector}, {"fetch", fetch}}) {
        analysis.expect(id + name + "_bytes", rows.first(), inferred_as_baseline(size));
        analysis.fact({Topic::caches, "cache." + name, {{"level", level}}, size, "bytes", 0});
        texts.push_back("a " + name + (size > 0 ? " is " + size_text(size) : " is not shown"));
        sizes.emplace_back(name + "_bytes", size);
    }
    analysis.note("granularity", {sizes}, "In " + level_text(level) + ", " + join_and(texts) + ".");
}

void analyse(Analysis& analysis) {
    analysis.follow_clock(analysis.rows.where(cache_level == "l2"));
    analysis.expect_uninterrupted("memory.complete", analysis.rows,
                                  {hit, neighbour, words, when(cache_level == "l2", stored, 1)});
    analysis.rows.set(span, words * bytes);
    analysis.for_each(analysis.rows.by({cache_level}), analyse_cache);
}

Chart by_bytes(Strings values, const char* title) {
    return curves(bytes, std::move(values)).titled(title).semilog_x();
}

const Registration registration{{
    .name = "cache_line_granularity",
    .question = "How large are the lines and sectors of L1 and L2, and what does a miss fetch?",
    .reading = "The fetch is the distance at which neighbour_cycles jumps: a load no longer brings "
               "that word along. L2's sector is the size at which stored_cycles drops: the store "
               "needs nothing from DRAM. The line is the last spacing before capacity_bytes grows: "
               "until then, gaps take up room in the cache too.",
    .columns = {cache_level, bytes, hit, neighbour, stored, words, span},
    .labels = {{bytes, "Spacing or size"},
               {hit, "A hit"},
               {neighbour, "A neighbour of the word read"},
               {stored, "Latency after a store"},
               {span, "Span that fits"}},
    .parameters = {repeats_parameter("3")},
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {by_bytes({neighbour, hit}, "How much a miss fetches").by({cache_level}),
                        by_bytes({stored}, "How large a sector of L2 is").where("level=l2"),
                        by_bytes({span}, "How large a line is").by({cache_level})},
             .listed = {cache_level, bytes, neighbour, stored, span},
             .decimals = 0,
             .barred = neighbour},
    .between_cards = latency_between_cards,
}};

}  // namespace gpuprobe::memory::cache_line_granularity
