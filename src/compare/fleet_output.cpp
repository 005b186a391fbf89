#include "compare/fleet_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

std::string deviation_text(const Deviation& seen) {
    const int decimals = std::abs(seen.peers) < 1 ? 5 : 2;
    const std::string figures =
        fmt::format("{} against the peers' {} ({:+.1f}%)", number_text(seen.value, decimals),
                    number_text(seen.peers, decimals), 100 * (seen.value / seen.peers - 1));
    if (seen.column == "sms" && seen.path.empty()) {
        return "Its number of SMs is " + figures + ".";
    }
    if (seen.path.empty()) {
        return fmt::format("Its clock is steadily {}: {}, in MHz.",
                           seen.value < seen.peers ? "low" : "high", figures);
    }
    return fmt::format("In {}, {} stands out in {}. It does so most at {}, with {}.", seen.path,
                       seen.column, counted(seen.cells, "row"), seen.row, figures);
}

ReportSection member_section(const Member& member, std::size_t peers) {
    ReportSection section{member.environment().host + " " + member.device().uuid, "in_line"};
    const auto add = [&](const char* name, const char* status, Exit code, const Strings& details) {
        section.cases.push_back({name, details.empty() ? Exit::ok : code, join(details, " ")});
        append(section.details, details);
        if (!details.empty() && section.code == Exit::ok) {
            section.code = code;
            section.status = status;
        }
    };
    Strings deviations;
    std::ranges::transform(member.deviations, std::back_inserter(deviations), deviation_text);
    add("like_its_peers", "stands_out", Exit::failed, deviations);
    add("calibration", "fail", Exit::failed, member.failures);
    add("conclusive", "inconclusive", Exit::inconclusive, member.doubts);
    append(section.details, member.warnings);
    if (member.compared_cells == 0 && deviations.empty()) {
        const std::string why =
            peers < least_peers
                ? fmt::format(
                      "The fleet has only {} of this kind ({}, {} SMs), and a comparison needs {}.",
                      peers, member.device().name, member.device().sms, least_peers)
                : fmt::format("None of its rows was measured steadily on {} of the peers.",
                              least_peers);
        section.cases.front() = {"like_its_peers", Exit::ok, why, true};
        section.details.push_back(why);
        section.status = section.code == Exit::ok ? "no_peers" : section.status;
    }
    return section;
}

/// Says how many peers have each value of a field, if they do not all agree.
template <class Field>
void note_mixed(const Peers& peers, const std::string& what, Field field, Strings& notes) {
    std::map<std::string, Strings> hosts;
    for (const Member& member : peers) {
        hosts[field(member)].push_back(member.environment().host);
    }
    Strings parts;
    for (const auto& [value, own] : hosts) {
        parts.push_back((value.empty() ? "unknown" : value) + " on " +
                        (own.size() == 1 ? own.front() : counted(own.size(), "GPU")));
    }
    if (parts.size() > 1) {
        notes.push_back("The peers of " + peers.front().device().name + " differ in " + what +
                        ": " + join(parts, ", ") + ".");
    }
}

void note_sizes(std::span<const Peers> fleet, Strings& notes) {
    std::map<std::string, Strings> sizes;
    for (const Peers& peers : fleet) {
        if (const Device device = peers.front().device(); !device.mig) {
            sizes[device.name].push_back(fmt::format("{} with {} SMs", peers.size(), device.sms));
        }
    }
    for (const auto& [name, groups] : sizes) {
        if (groups.size() > 1) {
            notes.push_back("Of " + name + " there are " + join(groups, " and ") +
                            ", which are judged apart.");
        }
    }
}

Json member_json(const Member& member, std::size_t peers) {
    const auto deviation_json = [](const Deviation& seen) {
        return Json::object({{"path", seen.path},
                             {"column", seen.column},
                             {"rows", seen.cells},
                             {"row", seen.row},
                             {"value", seen.value},
                             {"peers", seen.peers},
                             {"allowed", seen.allowed}});
    };
    const ReportSection section = member_section(member, peers);
    const Device device = member.device();
    return Json::object(
        {{"host", member.environment().host},
         {"gpu_uuid", device.uuid},
         {"gpu_name", device.name},
         {"sms", device.sms},
         {"mig", device.mig},
         {"group_size", peers},
         {"status", section.status},
         {"exit_code", static_cast<int>(section.code)},
         {"clock_mhz", member.clock_mhz},
         {"compared_cells", member.compared_cells},
         {"deviations", Json::array_of(member.deviations, deviation_json, line_each)},
         {"reasons", Json::array_of(section.details)}},
        line_each);
}

}  // namespace

Report fleet_report(std::span<const Peers> fleet, const Strings& silent) {
    Report report;
    std::size_t compared_cells = 0;
    for (const Peers& peers : fleet) {
        for (const Member& member : peers) {
            report.sections.push_back(member_section(member, peers.size()));
            compared_cells += member.compared_cells;
        }
        note_mixed(
            peers, "driver", [](const Member& one) { return one.device().driver; }, report.notes);
        note_mixed(
            peers, "gpuprobe's commit", [](const Member& one) { return one.environment().commit; },
            report.notes);
    }
    note_sizes(fleet, report.notes);
    // What needs a look comes last, where a terminal still shows it.
    std::ranges::stable_sort(report.sections, {},
                             [](const ReportSection& section) { return section.code != Exit::ok; });
    for (const std::string& host : silent) {
        const std::string why = "It was expected, and sent no measurement.";
        report.sections.push_back({host,
                                   "silent",
                                   Exit::inconclusive,
                                   {why},
                                   {{"sent_results", Exit::inconclusive, why}}});
    }
    if (compared_cells == 0) {
        report.code = Exit::inconclusive;
        report.cause = report.notes.emplace_back(
            fmt::format("Nothing was compared: that takes the same rows from {} GPUs of one kind.",
                        least_peers));
    }
    return report;
}

Json::Members fleet_members(std::span<const Peers> fleet, const Strings& silent) {
    std::vector<Json> gpus;
    Strings outliers;
    for (const Peers& peers : fleet) {
        for (const Member& member : peers) {
            gpus.push_back(member_json(member, peers.size()));
            if (!member.deviations.empty()) {
                outliers.push_back(member.measurements.front()->gpu());
            }
        }
    }
    return {{"outliers", Json::array_of(outliers)},
            {"silent_hosts", Json::array_of(silent)},
            {"gpus", Json::array(gpus, line_each)}};
}

}  // namespace gpuprobe
