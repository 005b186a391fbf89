#include <fmt/format.h>

#include <map>
#include <numeric>

#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "probes/memory/chaser.hpp"
#include "probes/memory/memory_rows.hpp"

namespace gpuprobe {
namespace {

/// The largest that any GPU with clusters allows without being asked.
constexpr int most_cluster_blocks = 8;
/// Two SMs that only ever meet each other are a TPC, which says nothing of its GPC.
constexpr std::ptrdiff_t least_group_sms = 3;

Table plan(const Device& device, const Params& params, const std::vector<Column>& columns) {
    Integers sms(device.sms);
    std::iota(sms.begin(), sms.end(), 0);
    return every_combination(or_else(params, "sm", sms), columns);
}

/// The blocks of a cluster run in one GPC. For each SM, the first that clusters link it with.
std::vector<std::size_t> linked_by_clusters(const std::vector<std::uint32_t>& smids) {
    std::vector<std::size_t> firsts = first_indices(smids.size());
    const auto place_of = [&](std::uint32_t smid) {
        return static_cast<std::size_t>(std::ranges::find(smids, smid) - smids.begin());
    };
    for (int size = most_cluster_blocks; size >= 2; --size) {
        const auto placed = placed_blocks(4 * size * static_cast<int>(smids.size()), size);
        for (std::size_t block = 0; block < placed.size(); ++block) {
            const std::size_t own = place_of(placed[block]);
            const std::size_t leader = place_of(placed[block - block % size]);
            if (std::max(own, leader) < smids.size()) {
                const std::size_t kept = std::min(firsts[own], firsts[leader]);
                const std::size_t joined = std::max(firsts[own], firsts[leader]);
                std::ranges::replace(firsts, joined, kept);
            }
        }
    }
    return firsts;
}

void measure(const Params& params, Gpu& gpu, Table& table) {
    Chaser chaser(gpu);
    const std::vector<std::uint32_t>& smids = chaser.smids();
    for (const std::size_t row : measuring_order(table, params)) {
        if (row >= smids.size()) {
            table.texts(reason_column)[row] = "was given no block";
            continue;
        }
        table.numbers("smid")[row] = smids[row];
        repeated(static_cast<int>(params.integer("repeats")), [&](std::uint32_t) {
            return chaser.l2_cycles(smids[row], 64);
        }).store(table, "latency_cycles", row);
    }
    chaser.add_nanoseconds(table);
    if (device_attribute(gpu.use(), cudaDevAttrClusterLaunch) == 0) {
        return;
    }
    const std::vector<std::size_t> firsts = linked_by_clusters(smids);
    std::map<std::size_t, std::size_t> numbers;
    for (std::size_t row = 0; row < std::min(firsts.size(), table.rows()); ++row) {
        if (std::ranges::count(firsts, firsts[row]) >= least_group_sms) {
            table.numbers("gpc")[row] =
                static_cast<double>(numbers.try_emplace(firsts[row], numbers.size()).first->second);
        }
    }
}

double median_latency(const Table& table, const RowIndices& rows) {
    return median_at(table, "latency_cycles", along(table, rows, "sm", "latency_cycles"));
}

void calibrate_groups(const Table& table, Judge& judge) {
    const auto sms = table.numbers("sm");
    std::vector<Record> groups;
    std::vector<Comparison> shares;
    std::vector<double> unplaced;
    Strings sizes;
    for (const RowIndices& rows : group_rows(table, {"gpc"})) {
        const double gpc = table.numbers("gpc")[rows.front()];
        if (is_missing(gpc)) {
            unplaced = distinct_values(sms, rows);
            continue;
        }
        const auto count = static_cast<double>(rows.size());
        sizes.push_back(number_text(count));
        groups.push_back({{"gpc", gpc},
                          {"count", count},
                          {"sms", ranges_text(distinct_values(sms, rows), SIZE_MAX)},
                          {"latency_cycles", median_latency(table, rows)}});
        shares.push_back(
            {rows.front(), std::max(32.0, static_cast<double>(table.rows()) / 4), count});
    }
    std::string text =
        "No SM is placed in a GPC: that takes clusters, of compute capability 9.0 and later.";
    if (!groups.empty()) {
        judge.compare({"memory.topology.group_size", {}}, CheckKind::law, shares, Bound::at_most);
        text = fmt::format("Clusters place {} of {} in {}, of {} SMs.",
                           table.rows() - unplaced.size(), counted(table.rows(), "SM"),
                           counted(groups.size(), "GPC"), join(sizes, ", "));
        text += unplaced.empty() ? ""
                                 : " Unplaced, since no cluster links them to a group: " +
                                       ranges_text(unplaced) + ".";
    }
    judge.note({"gpcs", text, {{"groups", groups}, {"unplaced", unplaced}}});
}

void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    require_chased(judge, table, {"latency_cycles"});
    const RowIndices rows = along(table, all_rows(table), "latency_cycles", "latency_cycles");
    const double middle = median_latency(table, rows);
    std::vector<Comparison> alike;
    for (const std::size_t row : rows) {
        table.numbers("above_nearest_cycles")[row] =
            table.numbers("latency_cycles")[row] - table.numbers("latency_cycles")[rows.front()];
        alike.push_back(observed_at(table, "latency_cycles", row, middle));
    }
    judge.compare({"memory.topology.sms_alike", {0, 0.35}}, CheckKind::law, alike);
    if (!rows.empty()) {
        hold_rows(judge, latency_standard("l2"), table, "latency_cycles", {rows[rows.size() / 2]});
        const Comparison& nearest = alike.front();
        const Comparison& furthest = alike.back();
        judge.note(
            {"l2_latency",
             fmt::format(
                 "L2 takes from {:.1f} cycles (SM {}) to {:.1f} (SM {}); the median is {:.1f}.",
                 nearest.observed, cell_text(table, "sm", nearest.row), furthest.observed,
                 cell_text(table, "sm", furthest.row), middle),
             {{"latency_cycles_min", nearest.observed},
              {"latency_cycles", middle},
              {"latency_cycles_max", furthest.observed}}});
    }
    calibrate_groups(table, judge);
}

std::vector<Column> columns() {
    std::vector<Column> all{
        {"sm", "", Role::axis, "counted from 0, by rising smid"},
        {"smid", "", Role::measured, "as a kernel reads it"},
        {"gpc", "", Role::measured, "its group, counted from 0; null if it is unplaced"}};
    add_latency(all, "latency", "of a load that hits L2");
    all.insert(all.end(),
               {{"latency_ns", "ns", Role::measured, "the same"},
                {"above_nearest_cycles", "cycles", Role::derived, "less the least of any SM"}});
    return all;
}

Probe make_probe() {
    return {
        .name = "sm_topology",
        .family = "memory",
        .question = "How far is each SM from L2, and which SMs share a GPC?",
        .reading =
            "Each SM in turn follows the same pointers through L2. The blocks of a cluster run in "
            "one GPC, so SMs that ever share a cluster are a group. An SM that takes no cluster of "
            "more than two is left unplaced, and large clusters cannot use it.",
        .parameters = {repeats_parameter(3)},
        .columns = columns(),
        .plan_for = plan,
        .measure = measure,
        .calibrate = calibrate,
        .explain = no_model,
        .plot =
            [](const Params&, Source) {
                return Plot{.kind = Plot::Kind::curves,
                            .values = {"above_nearest_cycles"},
                            .x = "sm",
                            .listed = {"sm", "gpc", "latency_cycles"},
                            .decimals = 1};
            },
        // An SM of one number lies elsewhere on another card.
        .joining = {.between_cards = [](const Table&, std::size_t) { return 0.2; }},
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
