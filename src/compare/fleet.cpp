#include "compare/fleet.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "gpuprobe/rows.hpp"
#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

/// Sound cards of one model boost to clocks a few steps of 15 MHz apart.
constexpr double clock_tolerance = 0.03;
/// Times the peers' median distance from their median; about three standard deviations.
constexpr double least_distances = 4.5;

struct Consensus {
    double centre = missing;
    double scatter = missing;

    explicit Consensus(std::vector<double> values) : centre(median(values)) {
        std::ranges::for_each(values, [&](double& value) { value = std::abs(value - centre); });
        scatter = median(std::move(values));
    }

    /// Missing if most of the peers are not within the tolerance of their median.
    [[nodiscard]] double allowance(double tolerance) const {
        return scatter <= tolerance
                   ? std::clamp(least_distances * scatter, tolerance, 2 * tolerance)
                   : missing;
    }
};

/// Counts it, and keeps the largest of each result and column.
void note_if_apart(Member& member, Deviation seen) {
    const auto share = [](const Deviation& d) { return std::abs(d.value - d.peers) / d.allowed; };
    if (share(seen) <= 1) {
        return;
    }
    auto known = std::ranges::find_if(member.deviations, [&](const Deviation& other) {
        return other.path == seen.path && other.column == seen.column;
    });
    if (known == member.deviations.end()) {
        known = member.deviations.insert(known, seen);
    }
    seen.cells = ++known->cells;
    if (share(seen) > share(*known)) {
        *known = std::move(seen);
    }
}

void doubt_once(Member& member, const std::string& doubt) {
    if (std::ranges::find(member.doubts, doubt) == member.doubts.end()) {
        member.doubts.push_back(doubt);
    }
}

/// One GPU's row.
struct Cell {
    Member* member;
    const Measurement* measurement;
    std::size_t row;
};

void judge_row(const std::string& name, std::vector<Cell> cells, std::size_t index) {
    std::erase_if(cells, [&](const Cell& c) {
        const MetricColumn& metric = c.measurement->metrics[index];
        return !metric.is_judged || is_missing(metric.value(c.row));
    });
    std::vector<double> values;
    for (const auto& [member, measurement, row] : cells) {
        if (measurement->metrics[index].is_steady(row)) {
            values.push_back(measurement->metrics[index].values[row]);
        } else {
            doubt_once(*member, measurement->path + ": the repeats of " +
                                    measurement->metrics[index].column.name +
                                    " spread too wide to judge");
        }
    }
    if (values.size() < least_peers) {
        return;
    }
    const Consensus consensus(std::move(values));
    for (const auto& [member, measurement, row] : cells) {
        const MetricColumn& metric = measurement->metrics[index];
        const double allowance =
            consensus.allowance(metric.allowed(row, consensus.centre, metric.values[row], false));
        const auto excuse = measurement->distrusted_rows.find(row);
        if (is_missing(allowance)) {
            doubt_once(*member, "In " + measurement->path + ", the peers have no majority on " +
                                    metric.column.name + ".");
        } else if (excuse != measurement->distrusted_rows.end() &&
                   std::abs(metric.values[row] - consensus.centre) > allowance) {
            doubt_once(*member, measurement->path + ": " + metric.column.name +
                                    " stands apart, but " + excuse->second);
        } else if (metric.is_steady(row)) {
            ++member->compared_cells;
            note_if_apart(*member, {measurement->path, metric.column.name, name, metric.values[row],
                                    consensus.centre, allowance + metric.spreads[row]});
        }
    }
}

using Contributions = std::vector<std::pair<Member*, const Measurement*>>;

/// A GPU cannot pass on the few rows that it measured.
void name_absentees(Peers& peers, const std::map<std::string, std::vector<Cell>>& rows) {
    std::map<const Member*, std::size_t> present;
    std::size_t usual = 0;
    std::string name;
    for (const auto& [key, cells] : rows) {
        if (2 * cells.size() > peers.size()) {
            ++usual;
            name = cells.front().measurement->probe;
            std::ranges::for_each(cells, [&](const Cell& cell) { ++present[cell.member]; });
        }
    }
    for (Member& member : peers) {
        if (present[&member] < usual) {
            member.doubts.push_back("It has no steady figure for " +
                                    counted(usual - present[&member], "row") + " of " + name +
                                    " that most of its peers have.");
        }
    }
}

/// A member's contributions stand together, newest first.
void judge_experiment(Peers& peers, const Contributions& contributions) {
    std::map<std::string, std::vector<Cell>> rows;
    for (const auto& [member, measurement] : contributions) {
        const Strings keys = measurement->doubt.empty()
                                 ? row_keys(measurement->keys, measurement->metrics)
                                 : Strings{};
        for (std::size_t row = 0; row < keys.size(); ++row) {
            if (!measurement->is_measured(row)) {
                continue;
            }
            if (std::vector<Cell>& cells = rows[keys[row]];
                cells.empty() || cells.back().member != member) {
                cells.push_back({member, measurement, row});
            }
        }
    }
    for (const auto& [name, cells] : rows) {
        for (std::size_t metric = 0; metric < cells.front().measurement->metrics.size(); ++metric) {
            judge_row(name, cells, metric);
        }
    }
    name_absentees(peers, rows);
}

void judge_clocks(Peers& peers) {
    std::vector<double> clocks;
    std::ranges::transform(peers, std::back_inserter(clocks), &Member::clock_mhz);
    std::erase_if(clocks, is_missing);
    if (clocks.size() < least_peers) {
        return;
    }
    const Consensus consensus(clocks);
    const double allowance = consensus.allowance(clock_tolerance * consensus.centre);
    for (Member& member : peers) {
        if (is_missing(allowance)) {
            member.doubts.push_back("The peers have no majority on the clock, and its own is " +
                                    number_text(member.clock_mhz, 0) + " MHz.");
        } else if (!is_missing(member.clock_mhz)) {
            note_if_apart(member,
                          {"", "clock_mhz", "", member.clock_mhz, consensus.centre, allowance});
        }
    }
}

void judge_sizes(Peers& peers) {
    const Consensus consensus(
        each(peers, [](const Member& one) { return 1.0 * one.device().sms; }));
    for (Member& member : peers) {
        if (consensus.scatter > 0) {
            member.doubts.push_back("The peers have no majority on their SMs, and it has " +
                                    std::to_string(member.device().sms) + ".");
        } else {
            note_if_apart(member,
                          {"", "sms", "", 1.0 * member.device().sms, consensus.centre, 0.5});
        }
    }
}

/// Some names are sold in several sizes. But a size that too few have is held against the
/// commonest of its name, since it may be a card that has lost SMs.
void join_rare_sizes(std::vector<Peers>& sizes) {
    std::ranges::stable_sort(sizes, std::greater(), [](const Peers& one) { return one.size(); });
    while (sizes.size() > 1 && sizes.back().size() < least_peers) {
        std::ranges::move(sizes.back(), std::back_inserter(sizes.front()));
        sizes.pop_back();
    }
}

void judge_peers(Peers& peers) {
    judge_sizes(peers);
    judge_clocks(peers);
    std::map<std::string, Contributions> experiments;
    for (Member& member : peers) {
        for (const Measurement* measurement : member.measurements) {
            experiments[experiment_of(*measurement)].emplace_back(&member, measurement);
        }
    }
    for (const auto& [experiment, contributions] : experiments) {
        judge_experiment(peers, contributions);
    }
}

Member member_of(std::vector<const Measurement*> measurements) {
    std::ranges::stable_sort(measurements, std::greater(), [](const Measurement* measurement) {
        return measurement->environment.time;
    });
    Member member;
    std::set<std::string> seen;
    std::vector<double> clocks;
    for (const Measurement* measurement : measurements) {
        if (!seen.insert(experiment_of(*measurement) + sweep_of(*measurement)).second) {
            continue;
        }
        member.measurements.push_back(measurement);
        clocks.push_back(measurement->health.clock_mhz);
        if (!measurement->doubt.empty()) {
            member.doubts.push_back(measurement->path + " is inconclusive: " + measurement->doubt);
        }
        if (!measurement->lack.empty()) {
            member.doubts.push_back(measurement->path + " is incomplete: " + measurement->lack);
        }
        for (const std::string& warning : measurement->warnings) {
            place_in(member.warnings, "Warning: " + warning + ".");
        }
        if (const std::vector<Check>& failed = measurement->failed_laws.empty()
                                                   ? measurement->recorded_failures
                                                   : measurement->failed_laws;
            !failed.empty()) {
            member.failures.push_back(measurement->path + " failed " +
                                      counted(failed.size(), "check") + ", of which the first is " +
                                      failed.front().id + ".");
        }
    }
    std::erase_if(clocks, is_missing);
    member.clock_mhz = median(clocks);
    return member;
}

}  // namespace

std::vector<Peers> survey_fleet(std::span<const Measurement> measurements) {
    // A MIG instance's name holds its profile. Its memory tells apart those whose names do not.
    using Kind = std::tuple<std::string, int, std::int64_t>;
    using Gpus = std::map<std::string, std::vector<const Measurement*>>;
    std::map<Kind, Gpus> kinds;
    for (const Measurement& measurement : measurements) {
        const Device device = measurement.environment.device.value_or(Device{});
        const Kind kind = device.mig ? Kind(device.name, device.sms, device.memory_bytes >> 30)
                                     : Kind(device.name, -1, -1);
        kinds[kind][measurement.gpu()].push_back(&measurement);
    }
    std::vector<Peers> fleet;
    for (const auto& [kind, gpus] : kinds) {
        std::map<int, Peers> by_size;
        for (const auto& [uuid, own] : gpus) {
            Member member = member_of(own);
            by_size[member.device().sms].push_back(std::move(member));
        }
        std::vector<Peers> sizes = each(by_size, [](const auto& entry) { return entry.second; });
        join_rare_sizes(sizes);
        for (Peers& peers : sizes) {
            std::ranges::stable_sort(peers, {},
                                     [](const Member& one) { return one.environment().host; });
            if (peers.size() >= least_peers) {
                judge_peers(peers);
            }
            fleet.push_back(std::move(peers));
        }
    }
    return fleet;
}

}  // namespace gpuprobe
