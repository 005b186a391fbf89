#include "calibration/fleet.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/statistics.hpp"
#include "core/text.hpp"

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
    const Sheet* sheet;
    std::size_t row;
};

void judge_row(const std::string& name, std::vector<Cell> cells, std::size_t index) {
    std::erase_if(cells,
                  [&](const Cell& c) { return is_missing(c.sheet->tracks[index].value(c.row)); });
    std::vector<double> values;
    for (const auto& [member, sheet, row] : cells) {
        if (sheet->tracks[index].is_steady(row)) {
            values.push_back(sheet->tracks[index].values[row]);
        } else {
            doubt_once(*member, sheet->path + ": the repeats of " +
                                    sheet->tracks[index].column.name + " spread too wide to judge");
        }
    }
    if (values.size() < least_peers) {
        return;
    }
    const Consensus consensus(std::move(values));
    for (const auto& [member, sheet, row] : cells) {
        const Track& track = sheet->tracks[index];
        const double allowance =
            consensus.allowance(std::max(track.tolerance_at(consensus.centre),
                                         sheet->between_cards[row] * std::abs(consensus.centre)));
        if (is_missing(allowance)) {
            doubt_once(*member,
                       sheet->path + ": the peers have no majority on " + track.column.name);
        } else if (track.is_steady(row)) {
            ++member->compared_cells;
            note_if_apart(*member, {sheet->path, track.column.name, name, track.values[row],
                                    consensus.centre, allowance + track.spreads[row]});
        }
    }
}

using Contributions = std::vector<std::pair<Member*, const Sheet*>>;

/// A GPU cannot pass on the few rows that it measured.
void name_absentees(Peers& peers, const std::map<std::string, std::vector<Cell>>& rows) {
    std::map<const Member*, std::size_t> present;
    std::size_t usual = 0;
    std::string name;
    for (const auto& [key, cells] : rows) {
        if (2 * cells.size() > peers.size()) {
            ++usual;
            name = cells.front().sheet->probe->name;
            std::ranges::for_each(cells, [&](const Cell& cell) { ++present[cell.member]; });
        }
    }
    for (Member& member : peers) {
        if (present[&member] < usual) {
            member.doubts.push_back("it has no sound figure for " +
                                    counted(usual - present[&member], "row") + " of " + name +
                                    " that most of its peers have");
        }
    }
}

/// A member's contributions stand together, newest first.
void judge_experiment(Peers& peers, const Contributions& contributions) {
    std::map<std::string, std::vector<Cell>> rows;
    for (const auto& [member, sheet] : contributions) {
        const Words keys = sheet->doubt.empty() ? row_keys(*sheet) : Words{};
        for (std::size_t row = 0; row < keys.size(); ++row) {
            if (!sheet->is_measured(row)) {
                continue;
            }
            if (std::vector<Cell>& cells = rows[keys[row]];
                cells.empty() || cells.back().member != member) {
                cells.push_back({member, sheet, row});
            }
        }
    }
    for (const auto& [name, cells] : rows) {
        for (std::size_t track = 0; track < cells.front().sheet->tracks.size(); ++track) {
            judge_row(name, cells, track);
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
            member.doubts.push_back("the peers have no majority on the clock; its own is " +
                                    number_text(member.clock_mhz, 0) + " MHz");
        } else if (!is_missing(member.clock_mhz)) {
            note_if_apart(member,
                          {"", "clock_mhz", "", member.clock_mhz, consensus.centre, allowance});
        }
    }
}

void judge_peers(Peers& peers) {
    judge_clocks(peers);
    std::map<std::string, Contributions> experiments;
    for (Member& member : peers) {
        for (const Sheet* sheet : member.sheets) {
            experiments[experiment_of(*sheet)].emplace_back(&member, sheet);
        }
    }
    for (const auto& [experiment, contributions] : experiments) {
        judge_experiment(peers, contributions);
    }
}

Member member_of(std::vector<const Sheet*> sheets) {
    std::ranges::stable_sort(sheets, std::greater(),
                             [](const Sheet* sheet) { return sheet->environment.time; });
    Member member;
    std::set<std::string> seen;
    std::vector<double> clocks;
    for (const Sheet* sheet : sheets) {
        if (!seen.insert(experiment_of(*sheet) + sweep_of(*sheet)).second) {
            continue;
        }
        member.sheets.push_back(sheet);
        clocks.push_back(sheet->health.clock_mhz);
        if (!sheet->doubt.empty()) {
            member.doubts.push_back(sheet->path + " is inconclusive: " + sheet->doubt);
        }
        if (!sheet->failed_checks.empty()) {
            member.failures.push_back(sheet->path + " failed " +
                                      counted(sheet->failed_checks.size(), "check") + ", first " +
                                      sheet->failed_checks.front().id);
        }
    }
    std::erase_if(clocks, is_missing);
    member.clock_mhz = median(clocks);
    return member;
}

}  // namespace

std::vector<Peers> survey_fleet(std::span<const Sheet> sheets) {
    // A MIG instance's name holds its profile. Its memory tells apart those whose names do not.
    using Kind = std::tuple<std::string, int, std::int64_t>;
    std::map<Kind, std::map<std::string, std::vector<const Sheet*>>> kinds;
    for (const Sheet& sheet : sheets) {
        const Device device = sheet.environment.device.value_or(Device{});
        const std::int64_t profile_gib = device.mig ? device.memory_bytes >> 30 : -1;
        kinds[{device.name, device.sms, profile_gib}][sheet.gpu()].push_back(&sheet);
    }
    std::vector<Peers> fleet;
    for (const auto& [kind, gpus] : kinds) {
        Peers& peers = fleet.emplace_back();
        for (const auto& [uuid, own] : gpus) {
            peers.push_back(member_of(own));
        }
        std::ranges::stable_sort(peers, {},
                                 [](const Member& one) { return one.environment().host; });
        if (peers.size() >= least_peers) {
            judge_peers(peers);
        }
    }
    return fleet;
}

}  // namespace gpuprobe
