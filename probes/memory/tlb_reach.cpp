#include "probes/memory/chaser.hpp"

namespace gpuprobe::memory::tlb_reach {

/// 512 KiB, which any L2 holds.
constexpr std::uint32_t lines = 4096;
constexpr std::int64_t least_bytes = lines * cache_line_bytes;
constexpr double least_step = 0.01;
constexpr double second_step_bytes = 0x1p36;

const Axis<std::uint64_t> bytes("bytes", "bytes", "the span that the lines are spread over",
                                between(least_bytes, 1LL << 40),
                                unless_given("1MiB to what memory says"));
const Param<std::string> memory =
    Param<std::string>("memory", "how much of it the widest span takes, where bytes is not given",
                       one_of({"all", "third"}), "all", Part::sampling)
        .formerly_at("third");
const Derived effect("effect_cycles", "cycles", "above the narrowest span");

/// As much as is free on a GPU that also drives a desktop.
double modest_bytes(const Device& device) {
    return static_cast<double>(std::bit_floor<std::uint64_t>(device.memory_bytes / 3));
}

void choose_rows(Plan& plan) {
    constexpr std::int64_t gib = 1 << 30;
    const auto modest = static_cast<std::int64_t>(modest_bytes(plan.device()));
    Integers sizes = sizes_between(2 * least_bytes, modest, 2);
    // The driver and this process take up to 2 GiB. A step near the end needs closer rows.
    const std::int64_t all = (plan.device().memory_bytes / gib - 2) * gib;
    if (plan.params[memory] == "all" && all > modest) {
        const Integers further = sizes_between(modest, all, 8);
        sizes.insert(sizes.end(), further.begin() + 1, further.end());
    }
    plan.set_default(bytes, sizes);
}

void measure(Bench& bench) {
    Chaser chaser(bench);
    bench.rows
        .where(!bench.params.has(bytes) &&
               bytes >
                   std::fmax(modest_bytes(bench.device()), static_cast<double>(free_bytes(bench))))
        .admit(not_applicable("it is wider than the memory that is free"));
    const Workspace space(bench, bench.rows, bytes);
    bench.each_row([&](Row row) {
        // Each repeat has other lines, so the spread includes the luck of where they lie in L2.
        chaser.measure(row, [&](std::uint32_t repeat) {
            return chaser.linked_cycles(
                {.chain = {space.address(), lines, row[bytes] / lines / 8 * 8, true, repeat * 7919},
                 .cache = CacheOperator::cg,
                 .smid = chaser.typical_smid(),
                 .lead_rounds = 8});
        });
    });
}

/// Of two rows or more.
void note_effect(Analysis& analysis, const Rows& rows) {
    const double noise = rows.median(larger(latency.spread, 0));
    const double narrowest = rows.first()[latency];
    const double least_effect = std::max(4 * noise, least_step * narrowest);
    const Row furthest = rows.greatest(magnitude(effect));
    const std::string sizes = fmt::format(
        "a load differs most at {}: by {:+.1f} cycles from the narrowest span's {:.1f}, against a "
        "noise of {:.1f}.",
        size_text(furthest[bytes]), furthest[effect], narrowest, noise);
    const Record figures{{"effect_cycles", furthest[effect]}, {"noise_cycles", noise}};
    const std::vector<Level> levels = levels_of(rows, bytes, least_step).levels;
    Listing list;
    for (const Level& level : levels) {
        if (const std::optional<Edge>& edge = level.edge) {
            const double next =
                &level == &levels.back() ? rows.last()[latency] : (&level + 1)->value;
            list.add(fmt::format("{:.1f} cycles once the span passes a size between {} and {}",
                                 next - level.value, size_text(edge->last_on),
                                 size_text(edge->first_off)),
                     {{"step_cycles", next - level.value},
                      {"reach_bytes_min", edge->last_on},
                      {"reach_bytes_max", edge->first_off}});
        }
    }
    if (std::abs(furthest[effect]) <= least_effect) {
        analysis.note("no_effect", {figures}, "No effect found. " + capitalised(sizes));
    } else if (levels.empty() || !levels[0].edge ||
               std::abs(levels[0].value - narrowest) > least_effect) {
        analysis.note("unplaced_effect", {figures},
                      "The rows are too few to place a step, but " + sizes);
    } else {
        for (const Record& step : list.records) {
            const auto number = [&](std::size_t place) {
                return std::get<double>(step[place].second);
            };
            analysis.fact({Topic::caches,
                           "tlb.reach",
                           {{"step", &step - list.records.data() + 1}},
                           number(1),
                           "bytes",
                           number(2) - number(1)});
            analysis.fact({Topic::caches,
                           "tlb.miss_cost",
                           {{"step", &step - list.records.data() + 1}},
                           number(0),
                           "cycles",
                           least_effect});
        }
        analysis.note(
            "tlb_steps", {{"steps", list.records}, figures},
            "TLB misses add " + join(list.texts, ", and a further ") + ". " + capitalised(sizes));
    }
}

/// Of the span before. In a span that is a power of two, the lines' slots lie exactly on pages, so
/// it can touch more pages than one a little wider; that one is held against the span before both.
Formula narrower_latency(const Rows& rows) {
    const Formula is_aligned = [](Row row) { return std::has_single_bit(row[bytes]) ? 1.0 : 0.0; };
    const Formula before = rows.previous(latency);
    return when(rows.previous(is_aligned) > 0 && bytes < 1.25 * rows.previous(bytes),
                rows.previous(before), before);
}

void analyse(Analysis& analysis) {
    analysis.follow_clock(analysis.rows);
    const Rows rows = analysis.rows.along(bytes, latency);
    const Rows compact = rows.where(bytes <= (4 << 20));
    rows.set(effect, latency - rows.first()[latency]);
    analysis.expect_uninterrupted("memory.complete", analysis.rows, {latency});
    analysis.expect("memory.tlb.never_falls", rows,
                    at_least(latency, narrower_latency(rows), latency.tolerance));
    expect_level(analysis, "l2", compact);
    // The first step is complete by 2 GiB, and on an H100 a second begins beyond 64 GiB. A stored
    // figure of the widest span does not say which it includes, so a wider sweep has one of its
    // own.
    const Rows judged =
        rows.where(analysis.params.has(bytes) || bytes <= modest_bytes(analysis.device) ||
                   analysis.params[memory] == "third");
    const Row wide =
        judged.where(!compact.empty() && bytes >= 0x1p31 && bytes <= second_step_bytes).last();
    const Claim as_known = as_baseline(effect, {{2, 0.1}}).of_model();
    analysis.expect("memory.tlb.effect_cycles", Rows(wide).where(wide == judged.last()),
                    as_known.or_not_applicable(
                        "it takes a span of up to 4 MiB, and a widest one from 2 to 64 GiB"));
    if (wide && wide != judged.last()) {
        analysis.expect("memory.tlb.first_step_cycles", wide, as_known.if_known());
    }
    if (rows.size() > 1) {
        note_effect(analysis, rows);
    }
}

const Registration registration{{
    .name = "tlb_reach",
    .question = "How much memory can the TLB cover, and what does a miss cost?",
    .reading =
        "The same number of lines, 4,096, is spread ever wider. L2 holds them all at every "
        "span, so a step can only be address translation, and where it begins is the TLB's reach.",
    .columns = {bytes, latency, latency_ns, effect},
    .labels = {{bytes, "Span of addresses"}, {effect, "Added latency"}},
    .parameters = {memory, repeats_parameter("5")},
    .plan = choose_rows,
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {curves(bytes, {effect}).semilog_x()},
             .listed = {bytes, latency, effect},
             .decimals = 1},
    .between_cards = latency_between_cards,
    // Past the second step, the misses depend on where the driver puts the memory.
    .between_runs =
        when(bytes >= 1.5 * second_step_bytes, 0.2, when(bytes >= second_step_bytes, 0.12, 0)),
}};

}  // namespace gpuprobe::memory::tlb_reach
