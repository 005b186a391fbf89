#include "probes/memory/chaser.hpp"

namespace gpuprobe::memory::sm_topology {

/// The largest that any GPU with clusters allows without being asked.
constexpr int most_cluster_blocks = 8;
/// Two SMs that only ever meet each other are a TPC, which says nothing of its GPC.
constexpr std::ptrdiff_t least_group_sms = 3;

const PlannedAxis<std::size_t> sm("sm", "", "counted from 0, by rising smid");
const Measured smid("smid", "", "as a kernel reads it");
const Measured gpc("gpc", "", "its group, counted from 0; null if it is unplaced");
const Derived above("above_nearest_cycles", "cycles", "less the least of any SM");

/// The blocks of a cluster run in one GPC.
void place_in_groups(const Rows& rows, const std::vector<std::uint32_t>& smids) {
    std::vector<std::size_t> firsts = first_indices(smids.size());  // of each SM's group
    const auto place_of = [&](std::uint32_t id) -> std::size_t {
        return std::ranges::find(smids, id) - smids.begin();
    };
    for (int size = most_cluster_blocks; size >= 2; --size) {
        const auto placed =
            each(placed_blocks(4 * size * static_cast<int>(smids.size()), size), place_of);
        for (std::size_t block = 0; block < placed.size(); ++block) {
            const std::size_t leader = placed[block - block % size];
            if (std::max(placed[block], leader) < smids.size()) {
                const auto [kept, joined] = std::minmax({firsts[placed[block]], firsts[leader]});
                std::ranges::replace(firsts, joined, kept);
            }
        }
    }
    std::map<std::size_t, std::size_t> numbers;
    for (const Row row : rows) {
        if (std::ranges::count(firsts, firsts[row[sm]]) >= least_group_sms) {
            row.set(gpc, numbers.try_emplace(firsts[row[sm]], numbers.size()).first->second);
        }
    }
}

void measure(Bench& bench) {
    Chaser chaser(bench);
    const std::vector<std::uint32_t>& smids = chaser.smids();
    bench.rows.where(sm >= smids.size()).admit("was given no block");
    if (bench.attribute(cudaDevAttrClusterLaunch) != 0) {
        place_in_groups(bench.rows.admitted(), smids);
    }
    bench.each_row([&](Row row) {
        row.set(smid, smids[row[sm]]);
        chaser.measure(row, [&](std::uint32_t) { return chaser.l2_cycles(smids[row[sm]], 64); });
    });
}

void analyse_groups(Analysis& analysis) {
    const std::size_t sms = analysis.rows.size();
    const Reals unplaced = analysis.rows.where(!known(gpc)).distinct(sm);
    Listing gpcs;
    for (const Rows& rows : analysis.rows.with({gpc}).by({gpc})) {
        gpcs.add(std::to_string(rows.size()),
                 {{"gpc", rows[0][gpc]},
                  {"count", rows.size()},
                  {"sms", rows.ranges(sm)},
                  {"latency_cycles", rows.where(latency > 0).median(latency)}});
        analysis.expect("memory.topology.group_size", rows[0],
                        at_most(rows.size(), larger(32, Formula(sms) / 4)));
    }
    std::string text =
        fmt::format("Clusters place {} of {} in {}, of {} SMs.", sms - unplaced.size(),
                    counted(sms, "SM"), counted(gpcs.records.size(), "GPC"), join_and(gpcs.texts));
    if (gpcs.records.empty()) {
        text =
            "No SM is placed in a GPC: that takes clusters, of compute capability 9.0 and later.";
    } else if (!unplaced.empty()) {
        text += " No cluster links the rest to a GPC: " + sequence_text(unplaced) + ".";
    }
    analysis.note("gpcs", {{"groups", gpcs.records}, {"unplaced", unplaced}}, text);
}

void analyse(Analysis& analysis) {
    analysis.follow_clock(analysis.rows);
    const Rows rows = analysis.rows.along(latency, latency);
    const double nearest = rows.min(latency);
    const double middle = rows.median(latency);
    const double furthest = rows.max(latency);
    rows.set(above, latency - nearest);
    analysis.expect_uninterrupted("memory.complete", analysis.rows, {latency});
    analysis.expect("memory.topology.sms_alike", rows, close_to(latency, middle, {0, 0.35}));
    expect_level(analysis, "l2", rows.middle());
    analysis.note(rows.first(), "l2_latency",
                  {{"latency_cycles_min", nearest},
                   {"latency_cycles", middle},
                   {"latency_cycles_max", furthest}},
                  "An L2 hit takes from {:.1f} cycles on SM {} to {:.1f} on SM {}, and {:.1f} on "
                  "the median SM.",
                  nearest, sm, furthest, rows.last()[sm], middle);
    analyse_groups(analysis);
}

const Registration registration{{
    .name = "sm_topology",
    .question = "How far is each SM from L2, and which SMs share a GPC?",
    .reading =
        "Each SM in turn follows the same pointers through L2. The blocks of a cluster run in "
        "one GPC, so SMs that ever share a cluster are a group. An SM that takes no cluster of "
        "more than two is left unplaced, and large clusters cannot use it.",
    .columns = {sm, smid, gpc, latency, latency_ns, above},
    .labels = {{sm, "SM"}, {above, "L2 latency above the least"}},
    .parameters = {repeats_parameter("3")},
    .plan = [](Plan& plan) { plan.set(sm, integers_below(plan.device().sms)); },
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {curves(sm, {above})}, .listed = {sm, gpc, latency}, .decimals = 1},
    .between_cards = 0.2,  // an SM of one number lies elsewhere on another card
}};

}  // namespace gpuprobe::memory::sm_topology
