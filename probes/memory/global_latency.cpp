#include "probes/memory/chaser.hpp"

template <>
inline constexpr std::array gpuprobe::names_of<gpuprobe::kernels::CacheOperator>{"ca", "cg", "cv",
                                                                                 "nc"};

namespace gpuprobe::memory::global_latency {

/// Less than this between two plateaus is translation or placement, and no other cache.
constexpr double least_step = 0.1;
/// Half of the fastest shared load of any GPU: loads that take less did not wait for each other.
constexpr double least_cycles = 10;
/// Between the slowest L1 and the fastest L2 of any GPU.
constexpr double most_l1_cycles = 100;
/// Fewer lines than this are a poor sample of L2's slices.
constexpr double least_sampled_bytes = 32 << 10;

const Axis<CacheOperator> cache("cache", "", "the cache operator: ca is plain, and cg passes L1 by",
                                one_of<CacheOperator>(), "ca");
const Axis<int> carveout("carveout", "percent", "what shared memory takes of L1", between(0, 100),
                         "0");
const Axis<std::int64_t> bytes("bytes", "bytes", "the working set", between(128, 16LL << 30),
                               unless_given("1KiB to four times L2"));
const Param<int> per_octave("per_octave", "sizes to each doubling, where bytes is not given",
                            between(1, 64), "8", Part::sampling);
const Param<std::size_t> sm("sm", "the SM, as sm_topology counts them", between(0, 4095),
                            unless_given("the one of median L2 latency"));
const Param<int> repeats = repeats_parameter("5");
const Measured used_smid("smid", "", "the SM that made the loads");
const Label plateau("level", "", "the plateau that the row lies on");
const Formula has_whole_l1 = cache == CacheOperator::ca && carveout == 0;

/// A step moves a little with where the pages lie, and a row on it or beside it then moves a lot.
bool is_near_step(Row row) {
    return row[plateau].empty() || row.neighbour(-1)[plateau] != row[plateau] ||
           row.neighbour(1)[plateau] != row[plateau];
}

void choose_rows(Plan& plan) {
    plan.set_default(bytes,
                     sizes_between(1024, 4 * plan.device().l2_bytes, plan.params[per_octave]));
}

void measure(Bench& bench) {
    Chaser chaser(bench);
    const Params& params = bench.params;
    if (params.has(sm) && params[sm] >= chaser.smids().size()) {
        throw unsupported(not_applicable(fmt::format("there is no SM {} among this GPU's {}",
                                                     params[sm], chaser.smids().size())));
    }
    const std::uint32_t smid = params.has(sm) ? chaser.smids()[params[sm]] : chaser.typical_smid();
    const Workspace space(bench, bench.rows, bytes);
    bench.each_row([&](Row row) {
        const auto lines = static_cast<std::uint32_t>(row[bytes] / cache_line_bytes);
        // Near a cache's size the first pass still shows what was there before.
        const int passes = row[bytes] <= 2 * bench.device().l2_bytes ? 2 : 1;
        kernels::Chase chase{{space.address(), lines}, row[cache], row[carveout], smid, 0, passes};
        // Writing the chain leaves the caches in a state that one warming may not undo.
        chase.lead_rounds = chase.timed_rounds = 8;
        chaser.linked_cycles(chase);
        chase.timed_rounds = 128;
        chaser.measure(row, [&](std::uint32_t repeat) {
            chase.start = lines / params[repeats] * repeat;
            return chaser.cycles(chase);
        });
        row.set(used_smid, smid);
    });
}

/// A plateau. Only its name needs the GPU's L2 size.
struct Named {
    std::string name;
    Level level;
    Edge edge;
    double capacity_bytes = missing;
    Rows rows;
};

std::vector<Named> named_levels(const Levels& found, const Rows& rows, double l2_bytes) {
    std::vector<Named> all;
    const auto has = [&](const char* name) { return contains(each(all, &Named::name), name); };
    for (const Level& level : found.levels) {
        const std::array<std::pair<const char*, bool>, 4> fits{
            {{"dram", level.first_x >= l2_bytes || level.last_x >= 2 * l2_bytes},
             {"l1", level.value < most_l1_cycles},
             {"l2", level.first_x <= 0.45 * l2_bytes},
             {"far_l2", has("l2") && !has("dram")}}};
        const auto* fit =
            std::ranges::find_if(fits, [&](auto one) { return one.second && !has(one.first); });
        const std::string name =
            fit != fits.end() ? fit->first : fmt::format("level_{}", all.size() + 1);
        const Edge edge = level.edge.value_or(Edge{missing, missing});
        // Most loads still hit in a working set a little larger than L2, so its plateau outlasts
        // it.
        const bool is_past_l2 = name.ends_with("l2") && edge.estimate() > l2_bytes;
        all.push_back({name, level, edge, is_past_l2 ? l2_bytes : std::round(edge.estimate()),
                       rows.where(bytes >= level.first_x && bytes <= level.last_x)});
        all.back().rows.set(plateau, all.back().name);
    }
    return all;
}

void add_facts(Analysis& analysis, const Named& named) {
    const auto& [name, level, edge, capacity, rows] = named;
    const Row first = rows.first();
    Record conditions = Record{{"level", name}} + first.record({cache, carveout});
    if (analysis.params.has(sm)) {
        conditions.emplace_back("sm", analysis.params[sm]);
    }
    // Nine in ten of the level's rows lie this near it.
    const Formula distance = magnitude(latency - level.value);
    analysis.fact({Topic::caches, "cache.latency", conditions, level.value, "cycles",
                   rows.sorted(distance).at(rows.size() * 9 / 10)[distance]});
    // Sizes that far apart give no capacity worth the name.
    if (const double gap = edge.first_off - capacity; gap < capacity) {
        analysis.fact({Topic::caches, "cache.capacity", conditions, capacity, "bytes",
                       std::max(gap, capacity - edge.last_on)});
    }
}

void note_levels(Analysis& analysis, const Rows& curve, const std::vector<Named>& levels,
                 double noise) {
    Listing list;
    for (const auto& [name, level, edge, capacity, rows] : levels) {
        const double ns = rows.median(latency_ns);
        list.add(fmt::format("{} answers in {:.1f} cycles ({:.0f} ns), ",
                             capitalised(level_text(name)), level.value, ns) +
                     (level.edge ? "up to about " + size_text(capacity)
                                 : "from " + size_text(level.first_x) + " on") +
                     ".",
                 {{"name", name},
                  {"latency_cycles", level.value},
                  {"latency_ns", ns},
                  {"first_bytes", level.first_x},
                  {"capacity_bytes", capacity},
                  {"capacity_bytes_min", std::fmin(edge.last_on, capacity)},
                  {"capacity_bytes_max", edge.first_off}});
    }
    const bool is_alone = curve.size() == analysis.rows.size();
    analysis.note(
        "levels", {{"noise", noise}, {"levels", list.records}, curve[0].record({cache, carveout})},
        (is_alone ? "" : "This is for " + curve[0].name({cache, carveout}) + ". ") +
            (list.texts.empty() ? "No level is found: no three neighbouring sizes cost the same."
                                : join(list.texts, " ")));
}

/// What the baselines speak of.
struct Sightings {
    std::map<std::string, Rows> by_level;
    Row last_in_l1;
    double l1_bytes = missing;
};

/// The rows of one cache operator and carve-out.
void analyse_curve(Analysis& analysis, const Rows& curve, Sightings& seen) {
    const double l2 =
        analysis.device.l2_bytes > 0 ? static_cast<double>(analysis.device.l2_bytes) : missing;
    const Rows rows = curve.along(bytes, latency);
    const Levels found = levels_of(rows, bytes, least_step);
    const std::vector<Named> levels = named_levels(found, rows, l2);
    note_levels(analysis, curve, levels, found.noise);

    // Where a row must be served from on any GPU, whatever levels were found.
    const Formula is_small = bytes <= (16 << 10);
    // L1 is at most 32 KiB larger than shared memory, and may hold an eighth of a small L2.
    const double past_l1 =
        2.0 * static_cast<double>(analysis.device.shared_bytes_per_block + (32 << 10));
    const Formula is_in_l2 = bytes >= std::fmin(768 << 10, std::fmax(l2 / 8, past_l1)) &&
                             bytes <= std::fmax(l2 / 4, std::fmin(l2 / 2, 1 << 20));
    std::map<std::string, Rows> zones{
        {"l1", rows.where(is_small && (cache == "ca" || cache == "nc"))},
        {"l2", rows.where(!is_small && l2 > 0 && is_in_l2)},
        {"dram", rows.where(!is_small && bytes >= 2 * l2 && bytes <= 8 * l2)}};
    for (const auto& [near, far, factor] :
         {std::tuple("l1", "l2", 2.0), {"l2", "dram", 1.3}, {"l1", "dram", 3.0}}) {
        analysis.expect("memory.latency.steps_up", zones[far],
                        at_least(latency, factor * zones[near].median(latency), {1, 0.1}));
    }
    for (const auto& [name, zone] : zones) {
        seen.by_level[name].append(zone);
    }
    for (const Named& own : levels) {
        const auto& [name, level, edge, capacity, on_level] = own;
        add_facts(analysis, own);
        if (name == "far_l2") {
            seen.by_level[name].push_back(on_level.middle());
        } else if (name == "l1" && curve[0][has_whole_l1] > 0 &&
                   edge.first_off < 1.25 * edge.last_on) {
            seen.last_in_l1 = on_level.last();
            seen.l1_bytes = edge.estimate();
        }
        if (&own != &levels.back() && (&own + 1)->name == "dram" && level.edge) {
            analysis.expect("memory.latency.l2_size", on_level.last(),
                            close_to(std::clamp(l2, edge.last_on, edge.first_off), l2, {0, 0.6}));
        }
    }
}

void analyse(Analysis& analysis) {
    analysis.follow_clock(analysis.rows);
    analysis.expect_uninterrupted("memory.complete", analysis.rows,
                                  {latency, analysis.device.l2_bytes});
    analysis.expect("memory.latency.limit",
                    at_least(without_spread(latency), least_cycles, {1, 0}));
    // These get their rows curve by curve, and are named as not applicable if they get none.
    analysis.expect("memory.latency.never_falls", {}, at_least(latency, 0, {1, 0.1}));
    analysis.expect("memory.latency.l2_size", {}, close_to(0, 0, {0, 0.6}));
    Sightings seen;
    for (const Rows& curve : analysis.rows.by({cache, carveout})) {
        analyse_curve(analysis, curve, seen);
    }
    for (const Rows& curve : analysis.rows.by({cache, carveout})) {
        // Each row against the highest steady one before it. On a step, repeats differ undisturbed.
        double highest = missing;
        for (const Row row : curve.where(bytes >= least_sampled_bytes).along(bytes, latency)) {
            const bool is_excused = is_near_step(row) && is_missing(row[if_steady(latency)]);
            const Formula own = is_excused ? latency + latency.spread : latency;
            analysis.expect("memory.latency.never_falls", row, at_least(own, highest, {1, 0.1}));
            highest = std::fmax(highest, row[if_steady(latency)]);
        }
    }
    for (const auto& [name, rows] : seen.by_level) {
        if (name != "l1" && analysis.params.has(sm)) {
            analysis.not_applicable("memory." + name + ".latency_cycles.baseline",
                                    "the figure is that of the typical SM");
        } else {
            expect_level(analysis, name, rows);
        }
    }
    analysis.expect("memory.l1.capacity_bytes", seen.last_in_l1,
                    as_baseline(seen.l1_bytes, {{0, 0.12}}));
}

const Registration registration{{
    .name = "global_latency",
    .question = "How long does a global load take, and how much does each cache hold?",
    .reading = "One thread follows pointers through the 128-byte lines of a working set, in random "
               "order. Each plateau is a level of the hierarchy, and where it ends is that level's "
               "capacity. A GPU whose L2 has two halves shows a plateau for each.",
    .columns = {cache, carveout, bytes, latency, latency_ns, used_smid, plateau},
    .labels = {{bytes, "Working set"}},
    .parameters = {bytes, per_octave, cache, carveout, sm, repeats, baseline_parameter()},
    .plan = choose_rows,
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {curves(bytes, {latency}).marked(plateau).loglog()},
             .listed = {cache, carveout, bytes, latency, latency_ns, plateau},
             .decimals = 1},
    .between_cards = when(is_near_step, 1, latency_between_cards),
    .between_runs = when(is_near_step, 0.3, 0),
}};

}  // namespace gpuprobe::memory::global_latency
