#include "kernels/cache/constant.hpp"
#include "probes/cache/plateaus.hpp"

namespace gpuprobe::cache::constant_cache {

using kernels::constant_line_bytes;

/// The first level of every GPU holds this.
constexpr int small_bytes = 512;

const Axis<int> addresses("addresses", "addresses", "the different words that a warp's lanes read",
                          between(1, warp_lanes), unless_given("1, and 2 to 32 at 512 bytes"));
const Axis<int> bytes("bytes", "bytes", "the working set",
                      between(128, kernels::most_constant_bytes, constant_line_bytes),
                      unless_given("256 to 64KiB"));
const Metric latency = latency_metric("latency", "of a constant load that needs the one before");

void choose_rows(Plan& plan) {
    const bool has_addresses = plan.params.has(addresses);
    const Integers sizes{256,      small_bytes, 1024,     1536,    2048,     2560,
                         3072,     4096,        6144,     8 << 10, 12 << 10, 16 << 10,
                         24 << 10, 32 << 10,    48 << 10, 64 << 10};
    plan.set_default(addresses, {1});
    plan.set_default(bytes, has_addresses ? Integers{small_bytes} : sizes);
    plan.add_grid();
    if (!has_addresses && !plan.params.has(bytes)) {
        plan.set(addresses, {2, 4, 8, 16, 32});
        plan.set(bytes, {small_bytes});
        plan.add_grid();
    }
}

LoopKernel chase_of(Row row) {
    constexpr std::size_t line_words = constant_line_bytes / 4;
    const int lines = row[bytes] / constant_line_bytes;
    const std::vector<std::size_t> order = shuffled(first_indices(lines), 1);
    std::vector<std::uint32_t> words(lines * line_words);
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::size_t next = order[(i / line_words + 1) % lines] * line_words;
        words[order[i / line_words] * line_words + i % line_words] =
            static_cast<std::uint32_t>(4 * (next + i % line_words));
    }
    const auto launch = [ring = on_device(words), lines, row](const kernels::TimedLoop& loop) {
        return kernels::launch_constant_chase({loop, ring.get(), lines, row[addresses]});
    };
    const auto expected = [=](kernels::Body body, int iterations) {
        return each(first_indices(warp_lanes), [&](std::size_t lane) {
            std::uint64_t word = lane % row[addresses];
            for (int left = iterations * kernels::constant_shape(body).length % lines; left > 0;
                 --left) {
                word = words[word] / 4;
            }
            return 4 * word;
        });
    };
    return {launch, kernels::constant_shape, expected};
}

void measure(Bench& bench) {
    LoopTimer timer(bench);
    timer.each_row([&](Row row) { timer.add_latency(row, chase_of(row), store_in(row, latency)); });
}

void analyse_addresses(Analysis& analysis, const Rows& rows) {
    const Row one = rows.first();
    const Row most = rows.last();
    analysis.expect("cache.constant.addresses_take_turns", rows.where(addresses > one[addresses]),
                    at_least(latency, one[latency] + (addresses - one[addresses]), {1, 0}));
    analysis.expect("cache.constant.all_different_cycles", rows.where(addresses == warp_lanes),
                    as_baseline(latency).if_known().if_any());
    const double each_more = (most[latency] - one[latency]) / (most[addresses] - one[addresses]);
    if (one != most) {
        analysis.note(
            most, "addresses", {addresses, latency, {"cycles_per_address", each_more}},
            "Lanes that read different constants take turns: a load of {} different words "
            "takes {:.0f} cycles, and one of {} takes {:.0f}. Keep tables that lanes index "
            "in shared memory.",
            addresses, latency, one[addresses], one[latency]);
        analysis.fact(Topic::caches, "constant.divergent_latency", rows, latency);
    }
}

void analyse(Analysis& analysis) {
    const Rows uniform = analysis.rows.where(addresses == 1);
    const Rows near = uniform.where(bytes <= 1024);
    const Rows far = uniform.where(bytes >= (8 << 10) && bytes <= (24 << 10));
    analysis.expect("cache.complete", present({latency}));
    analysis.expect("cache.constant.limit", at_least(without_spread(latency), 10));
    analysis.expect("cache.constant.steps_up", far, at_least(latency, 1.3 * near.median(latency)));
    analysis.expect("cache.constant.first_level_cycles", near,
                    as_baseline(latency).if_known().if_any());
    analysis.expect("cache.constant.second_level_cycles", far,
                    as_baseline(latency).of_model().if_known().if_any());
    if (const Listing list =
            listed(analysis, plateaus_of(uniform, bytes, latency), "constant", bytes, latency);
        !list.texts.empty()) {
        analysis.note("levels", {{"levels", list.records}},
                      "A load from constant memory takes " + join(list.texts, ", then ") + ".");
    }
    analyse_addresses(analysis,
                      analysis.rows.where(bytes == small_bytes).along(addresses, latency));
}

const Registration registration{{
    .name = "constant_cache",
    .question =
        "What does a load from constant memory cost, by working set and by lanes that differ?",
    .reading =
        "A warp follows a ring through the 64-byte lines of constant memory. Each plateau is "
        "a level of cache. Constant memory serves one address at a time, so the cost also "
        "rises with the different words that the lanes read.",
    .columns = {addresses, bytes, latency, level_number},
    .labels = {{bytes, "Working set"}, {addresses, "Different addresses in a warp"}},
    .plan = choose_rows,
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {curves(bytes, {latency})
                            .where("addresses=1")
                            .semilog_x()
                            .titled("Latency by working set"),
                        curves(addresses, {latency})
                            .where("bytes=512")
                            .titled("Latency by different addresses in a warp")},
             .listed = {addresses, bytes, latency, level_number},
             .decimals = 1},
    .between_cards = when(bytes > 2048, 0.12, 0),
    .between_runs = when(bytes > 2048 && Formula(is_on_step), 0.2, 0),
}};

}  // namespace gpuprobe::cache::constant_cache
