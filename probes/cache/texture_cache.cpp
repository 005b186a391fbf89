#include "kernels/cache/hits.hpp"
#include "probes/cache/plateaus.hpp"
#include "probes/memory/chaser.hpp"

template <>
inline constexpr std::array gpuprobe::names_of<gpuprobe::kernels::ReadPath>{"texture", "plain",
                                                                            "read_only"};

namespace gpuprobe::cache::texture_cache {

using kernels::CacheOperator;
using kernels::ReadPath;
using memory::latency;
using memory::latency_ns;

const Axis<ReadPath> path("path", "", "tex1Dfetch, a plain load, or __ldg", one_of<ReadPath>());
const Axis<std::int64_t> bytes("bytes", "bytes", "the working set", between(128, 256 << 20, 128),
                               "1KiB..64KiB:x2,96KiB..320KiB:32KiB,384KiB,512KiB,640KiB,768KiB");
const Param<int> repeats = repeats_parameter("5");
const Metric hit_rate("hit_bytes_per_cycle_per_sm", "bytes/cycle",
                      "of coalesced 4-byte reads that hit L1; the same in every row of a path",
                      "spread_hit_bytes_per_cycle_per_sm", Better::higher, {0, 0.03});

/// Of 4-byte words.
std::shared_ptr<const cudaTextureObject_t> texture_of(const void* words, std::size_t size) {
    cudaResourceDesc memory{};
    memory.resType = cudaResourceTypeLinear;
    memory.res.linear = {
        const_cast<void*>(words), {32, 0, 0, 0, cudaChannelFormatKindUnsigned}, size};
    const cudaTextureDesc plain{};
    const auto texture = std::make_shared<cudaTextureObject_t>();
    cuda_check(cudaCreateTextureObject(texture.get(), &memory, &plain, nullptr),
               "cudaCreateTextureObject");
    return {texture.get(),
            [texture](const cudaTextureObject_t* own) { cudaDestroyTextureObject(*own); }};
}

void measure_hits(Bench& bench) {
    const auto words = on_device(each(first_indices(kernels::hit_words),
                                      [](std::size_t i) { return kernels::word_at(i, 0); }));
    const auto texture = texture_of(words.get(), std::size_t{4} * kernels::hit_words);
    const auto expected = [](kernels::Body body, std::uint32_t iterations) {
        return each(first_indices(1024), [&](std::size_t thread) -> std::uint64_t {
            std::uint32_t sum = 0;
            for (int i = 0; i < kernels::hits_shape(body).chains; ++i) {
                sum += iterations * kernels::word_at(thread + std::size_t{warp_lanes} * i, 0);
            }
            return sum;
        });
    };
    LoopTimer timer(bench);
    for (const Rows& rows : bench.rows.admitted().by({path})) {
        const auto launch = [&, own = rows[0][path]](const kernels::TimedLoop& loop) {
            return kernels::launch_hits({loop, own, words.get(), *texture});
        };
        timer.add_throughput({}, {launch, kernels::hits_shape, expected}, 1024,
                             [rows](const Estimate& cycles, double reads) {
                                 rows.set(hit_rate, 4 * 1024 * reads / cycles);
                             });
    }
    timer.run();
}

void measure(Bench& bench) {
    memory::Chaser chaser(bench);
    const Workspace space(bench, bench.rows, bytes);
    if (space.bytes() == 0) {
        return;
    }
    measure_hits(bench);
    const auto texture = texture_of(space.data(), space.bytes());
    // Fetched lines outlast their kernel in L1, and loads displace them only slowly. So a load that
    // followed a fetch would see a smaller cache.
    for (const Row row : bench.shuffled_rows().sorted(path == ReadPath::texture)) {
        constexpr std::array operators{CacheOperator::texture, CacheOperator::ca,
                                       CacheOperator::nc};
        const auto lines = static_cast<std::uint32_t>(row[bytes] / cache_line_bytes);
        // Near L1's size, only a whole pass by the thread itself leaves the steady state.
        const auto pass = static_cast<int>(std::min(lines, 4096U) / kernels::loads_per_round);
        kernels::Chase chase{.chain = {space.address(), lines},
                             .cache = operators.at(static_cast<std::size_t>(row[path])),
                             .smid = chaser.typical_smid(),
                             .lead_rounds = 8 + pass,
                             .timed_rounds = 64,
                             .texture = row[path] == ReadPath::texture ? *texture : 0};
        chaser.linked_cycles(chase);
        chaser.measure(row, [&](std::uint32_t repeat) {
            chase.start = lines / bench.params[repeats] * repeat;
            return chaser.cycles(chase);
        });
        bench.publish(row);
    }
}

void analyse_path(Analysis& analysis, const Rows& rows) {
    const std::string name = rows[0].text(path);
    const std::string id = "cache." + name + ".";
    const Rows hits = rows.where(bytes <= (16 << 10));
    analysis.expect("cache.texture.steps_up", rows.where(bytes >= (640 << 10)),
                    at_least(latency, 1.5 * hits.median(latency)));
    analysis.expect(id + "hit_cycles", hits, as_baseline(latency).if_known().if_any());
    analysis.expect(id + hit_rate.column.name, rows[0], as_baseline(hit_rate).if_known());
    analysis.fact(Topic::bandwidth, "read_path.hit_rate", rows[0], hit_rate, {path});
    const Listing list = listed(analysis, plateaus_of(rows, bytes, latency), "read_path", bytes,
                                latency, rows[0].record({path}));
    constexpr std::array subjects{"A texture fetch", "A plain load", "A read-only load"};
    if (!list.texts.empty()) {
        analysis.note(rows[0], "levels", {path, hit_rate, {"levels", list.records}},
                      "{} takes {}. Hits deliver {:.0f} bytes a cycle to an SM.",
                      subjects.at(static_cast<std::size_t>(rows[0][path])),
                      join(list.texts, ", then "), hit_rate);
    }
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    analysis.follow_clock(rows.where(bytes > (16 << 10)));
    analysis.expect_uninterrupted("cache.complete", rows, {latency, hit_rate});
    analysis.expect("cache.texture.limit", at_least(without_spread(latency), 10));
    analysis.expect("cache.texture.hit_rate_limit",
                    at_most(without_spread(hit_rate), cache_line_bytes, {0, 0.01}));
    const Row fetch =
        rows.where(path == ReadPath::texture && bytes <= (16 << 10) && latency > 0).last();
    const Row load =
        rows.where(path == ReadPath::plain && bytes <= (16 << 10) && latency > 0).last();
    analysis.note(
        fetch ? load : Row{}, "against_loads",
        {{"latency_ratio", fetch[latency] / load[latency]},
         {"rate_ratio", fetch[hit_rate] / load[hit_rate]}},
        "For data in L1, a texture fetch has {:.1f} times the latency of a plain load and "
        "{:.0f}% of its rate.",
        fetch[latency] / load[latency], 100 * fetch[hit_rate] / load[hit_rate]);
    analysis.for_each(rows.by({path}), analyse_path);
}

const Registration registration{{
    .name = "texture_cache",
    .question = "What does the texture path cost against plain and read-only loads?",
    .reading =
        "One thread follows a ring through the lines of a working set, by each path in turn. "
        "Curves that step at the same size share a cache, and the distance between them is "
        "the cost of the texture unit.",
    .columns = {path, bytes, latency, latency_ns, hit_rate, level_number},
    .labels = {{bytes, "Working set"}},
    .parameters = {repeats},
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {curves(bytes, {latency}).semilog_x().titled("Latency by working set")},
             .listed = {path, bytes, latency, hit_rate, level_number},
             .decimals = 1},
    .between_cards = when(is_on_step, 1, memory::latency_between_cards),
    .between_runs = when(is_on_step, 0.5, 0),
}};

}  // namespace gpuprobe::cache::texture_cache
