#include "gpuprobe/text.hpp"
#include "probes/common/facts.hpp"
#include "probes/memory/chaser.hpp"
#include "probes/memory/memory_rows.hpp"

namespace gpuprobe {
namespace {

constexpr std::uint32_t slot_bytes = 1024;
/// A load that is this much slower than a hit missed.
constexpr double miss_factor = 1.3;

/// The experiments on one cache.
class Cache {
  public:
    Cache(bool is_l1, Chaser& chaser, const Workspace& space, Evictor& evictor, std::uint32_t smid)
        : is_l1_(is_l1),
          chaser_(&chaser),
          space_(&space),
          evictor_(&evictor),
          plain_{.chain = {space.address(), is_l1 ? 128U : 1024U, slot_bytes},
                 .cache = is_l1 ? kernels::CacheOperator::ca : kernels::CacheOperator::cg,
                 .smid = smid,
                 .warm_passes = 1,
                 .lead_rounds = 1,
                 .timed_rounds = is_l1 ? 3 : 31} {}

    /// One pass over words that lie `distance` after words just loaded, with the cache otherwise
    /// cold.
    [[nodiscard]] double after_load(std::uint32_t distance) const {
        kernels::Chase chase = plain_;
        chase.chain.base += distance;
        chase.warm_before_bytes = distance;
        chase.primes_l2 = is_l1_;
        link(chase.chain);
        // A launch begins with L1 empty.
        return is_l1_ ? chaser_->cycles(chase) : chaser_->cycles(chase, [&] { evictor_->evict(); });
    }

    /// One pass over blocks of `bytes` that were just stored to a cold L2. A whole sector needs
    /// nothing from DRAM.
    [[nodiscard]] double after_store(std::uint32_t bytes) const {
        kernels::Chase chase = plain_;
        chase.warm_passes = 0;
        // Another process that comes between the two launches goes unseen, and can only add time.
        double least = missing;
        for (int attempt = 0; attempt < 3; ++attempt) {
            least = std::fmin(least, chaser_->cycles(chase, [&] {
                evictor_->evict();
                link(chase.chain, bytes / 8);
            }));
        }
        return least;
    }

    /// The most words, one in each block of `spacing`, that mostly hit. Each lies at a random
    /// place in its block, so that no spacing favours some sets.
    [[nodiscard]] double capacity(std::uint32_t spacing, double hit_cycles,
                                  std::uint32_t repeat) const {
        // Far enough up the step that uneven sets matter little, and below the next level.
        const double most_cycles = hit_cycles * (is_l1_ ? 3 : 1.35);
        double held = plain_.chain.nodes;
        double lost = HUGE_VAL;
        while (lost > 1.02 * held) {
            const double nodes = std::isinf(lost) ? 2 * held : std::sqrt(held * lost);
            if (nodes * spacing > static_cast<double>(space_->bytes())) {
                return nodes;  // it never filled up, which a law then shows
            }
            kernels::Chase chase = plain_;
            chase.chain = {space_->address(), static_cast<std::uint32_t>(nodes), spacing, true};
            chase.start = repeat % chase.chain.nodes;
            chase.warm_passes = 2;
            chase.timed_rounds = 32;
            const double cycles = chaser_->linked_cycles(chase);
            if (is_missing(cycles + most_cycles)) {
                return missing;
            }
            (cycles <= most_cycles ? held : lost) = nodes;
        }
        return std::round(held);
    }

  private:
    bool is_l1_;
    Chaser* chaser_;
    const Workspace* space_;
    Evictor* evictor_;
    kernels::Chase plain_;
};

void measure(const Params& params, Gpu& gpu, Table& table) {
    Chaser chaser(gpu);
    Evictor evictor(gpu.use());
    const std::int64_t need = 10 * gpu.use().l2_bytes;
    const Workspace space({need});
    const std::uint32_t smid = chaser.typical_smid();
    for (const std::size_t row : measuring_order(table, params)) {
        if (!space.admits(table, row, need)) {
            continue;
        }
        const bool is_l1 = table.texts("level")[row] == "l1";
        const Cache cache(is_l1, chaser, space, evictor, smid);
        const auto bytes = static_cast<std::uint32_t>(table.numbers("bytes")[row]);
        const auto take = [&](const char* column, const auto& sample) {
            repeated(static_cast<int>(params.integer("repeats")), sample).store(table, column, row);
        };
        take("hit_cycles", [&](std::uint32_t) { return cache.after_load(0); });
        take("neighbour_cycles", [&](std::uint32_t) { return cache.after_load(bytes); });
        take("capacity_words", [&](std::uint32_t repeat) {
            return cache.capacity(bytes, table.numbers("hit_cycles")[row], repeat);
        });
        if (!is_l1) {
            take("stored_cycles", [&](std::uint32_t) { return cache.after_store(bytes); });
        }
    }
}

/// The bytes of the first row for which `holds`, if the row of half as many is there to fail it.
template <class Holds>
double threshold_bytes(const Table& table, const RowIndices& rows, Holds holds) {
    const auto bytes = table.numbers("bytes");
    const auto first = std::ranges::find_if(rows, holds);
    const bool bracketed =
        first != rows.begin() && first != rows.end() && bytes[*first] == 2 * bytes[*(first - 1)];
    return bracketed ? bytes[*first] : missing;
}

void calibrate_cache(const RowIndices& group, const Table& table, Judge& judge) {
    const std::string level = table.texts("level")[group.front()];
    const std::string id = "memory." + level;
    const auto hit = table.numbers("hit_cycles");
    const auto neighbour = table.numbers("neighbour_cycles");
    const auto capacity = table.numbers("capacity_bytes");
    const RowIndices loaded = along(table, group, "bytes", "neighbour_cycles");
    const RowIndices filled = along(table, group, "bytes", "capacity_bytes");

    const double fetch = threshold_bytes(
        table, loaded, [&](std::size_t row) { return neighbour[row] > miss_factor * hit[row]; });
    // Past a line, wider spacing costs no more room, so the span that fits begins to grow.
    double least_span = filled.empty() ? missing : capacity[filled.front()];
    const double grows_at = threshold_bytes(table, filled, [&](std::size_t row) {
        least_span = std::min(least_span, capacity[row]);
        return capacity[row] > 1.25 * least_span;
    });
    // It takes two rows to show that the span was not growing already.
    const double line =
        filled.size() > 2 && grows_at > table.numbers("bytes")[filled[1]] ? grows_at / 2 : missing;
    const double miss = loaded.empty() ? missing : neighbour[loaded.back()];
    const double sector =
        level == "l1"
            ? fetch
            : threshold_bytes(
                  table, along(table, group, "bytes", "stored_cycles"), [&](std::size_t row) {
                      return table.numbers("stored_cycles")[row] < 0.25 * hit[row] + 0.75 * miss;
                  });

    if (level == "l2") {
        require_chased(judge, table, {"stored_cycles"}, group);
    }
    std::vector<Comparison> misses;
    std::vector<Comparison> spans;
    for (const std::size_t row : group) {
        if (table.numbers("bytes")[row] == 512) {
            misses.push_back(observed_at(table, "neighbour_cycles", row, miss_factor * hit[row]));
            const double bytes_held = filled.size() > 2 ? capacity[filled.front()] : missing;
            spans.push_back({row, 1.25 * bytes_held, capacity[row]});
        }
    }
    judge.compare({id + ".far_words_miss", {1, 0.1}}, CheckKind::law, misses, Bound::at_least);
    judge.compare({id + ".gaps_take_no_room", {}}, CheckKind::law, spans, Bound::at_least);
    judge.compare({id + ".fetch_within_line", {}}, CheckKind::law,
                  std::array{Comparison{group.front(), line, fetch}}, Bound::at_most);

    Finding finding{"granularity", "", {{"level", level}}};
    Strings texts;
    for (const auto& [name, bytes] :
         {std::pair("line", line), {"sector", sector}, {"fetch", fetch}}) {
        hold_inferred(judge, {id + "." + name + "_bytes", {}}, group.front(), bytes);
        texts.push_back(name +
                        (is_missing(bytes) ? " not shown by these rows" : " " + size_text(bytes)));
        finding.values.emplace_back(name + std::string("_bytes"), bytes);
    }
    finding.text = level + ": " + join(texts, ", ") + ".";
    judge.note(std::move(finding));
}

void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    require_chased(judge, table, {"hit_cycles", "neighbour_cycles", "capacity_words"});
    std::ranges::transform(table.numbers("capacity_words"), table.numbers("bytes"),
                           table.numbers("capacity_bytes").begin(), std::multiplies{});
    for (const RowIndices& rows : group_rows(table, {"level"})) {
        calibrate_cache(rows, table, judge);
    }
}

std::vector<Column> columns() {
    std::vector<Column> all{
        {"level", "", Role::axis, "the cache", CellType::text},
        {"bytes", "bytes", Role::axis, "a distance, a block's size or a spacing"}};
    add_latency(all, "hit", "of a word that was just loaded");
    add_latency(all, "neighbour", "of the word that far after one that was just loaded");
    all.push_back({"stored_cycles", "cycles", Role::measured,
                   "l2: of a word in a block of that size that was just stored"});
    add_measured(all,
                 {.name = "capacity_words",
                  .unit = "words",
                  .help = "the most that mostly hit, at that spacing",
                  .spread = "capacity_spread_words"},
                 Better::higher, {0, 0.1});
    all.push_back({"capacity_bytes", "bytes", Role::derived, "the span of those words"});
    return all;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.values = {"neighbour_cycles", "hit_cycles"},
             .x = "bytes",
             .panels = {"level"},
             .log_x = true,
             .title = "Fetch: a neighbour's latency"},
            {.values = {"stored_cycles"},
             .x = "bytes",
             .log_x = true,
             .only = "level=l2",
             .title = "Sector: the latency of what was stored, in l2"},
            {.values = {"capacity_bytes"},
             .x = "bytes",
             .panels = {"level"},
             .log_x = true,
             .title = "Line: the span that fits"}};
}

std::vector<Fact> facts(const Result& result) {
    std::vector<Fact> facts;
    for (const Values& found : findings_called(result, "granularity")) {
        for (const std::string size : {"line", "sector", "fetch"}) {
            facts.push_back({Topic::caches, "cache." + size, found.chosen({"level"}),
                             found.number(size + "_bytes"), "bytes", 0});
        }
    }
    return facts;
}

Probe make_probe() {
    return {
        .name = "cache_line_granularity",
        .family = "memory",
        .question = "How large are the lines and sectors of L1 and L2, and what does a miss fetch?",
        .reading =
            "The fetch is the distance at which neighbour_cycles jumps: a load no longer brings "
            "that word along. L2's sector is the size at which stored_cycles drops: the store "
            "needs nothing from DRAM. The line is the last spacing before capacity_bytes grows: "
            "until then, gaps take up room in the cache too.",
        .parameters = {{"level", Arity::list, WordDomain{{"l1", "l2"}}, "l1,l2", "the cache"},
                       {"bytes", Arity::list, IntegerDomain{.only = {8, 16, 32, 64, 128, 256, 512}},
                        "16..512:x2", "a distance, a block's size and a spacing"},
                       repeats_parameter(3)},
        .columns = columns(),
        .plan = every_combination,
        .measure = measure,
        .calibrate = calibrate,
        .explain = no_model,
        .plot =
            [](const Params&, Source) {
                return Plot{.values = {"neighbour_cycles"},
                            .listed = {"level", "bytes", "neighbour_cycles", "stored_cycles",
                                       "capacity_bytes"},
                            .decimals = 0};
            },
        .charts = charts,
        .facts = facts,
        .joining = {.between_cards = latency_between_cards},
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
