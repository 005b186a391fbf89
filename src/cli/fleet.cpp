#include <algorithm>
#include <set>

#include "cli/commands.hpp"
#include "cli/summary.hpp"
#include "io/fleet_output.hpp"
#include "io/host_list.hpp"

namespace gpuprobe {
namespace {

Words expected_hosts(const std::string& given) {
    if (given.empty()) {
        return {};
    }
    std::error_code error;
    const bool is_file = given == "-" || given.find('/') != std::string::npos ||
                         given.ends_with(".txt") || fs::is_regular_file(given, error);
    try {
        return parse_hosts(is_file ? read_text(given) : given);
    } catch (const Error& failure) {
        throw failure.within("--expect-hosts" + (is_file ? " " + input_name(given) : ""));
    }
}

Words silent_hosts(Words expected, const std::vector<Sheet>& sheets) {
    std::set<std::string> heard;
    for (const Sheet& sheet : sheets) {
        heard.insert(sheet.environment.host);
    }
    std::erase_if(expected, [&](const std::string& host) {
        return std::ranges::any_of(heard,
                                   [&](const std::string& one) { return same_host(one, host); });
    });
    return expected;
}

}  // namespace

Exit fleet_command(const Options& options) {
    if (options.shape) {
        throw bad_input("give --shape or --fleet, not both: peers are of one model");
    }
    const Words expected = expected_hosts(options.expected_hosts);
    const FoundSheets found = load_sheets(options.operands);
    const std::vector<Peers> fleet = survey_fleet(found.sheets);
    const Words silent = silent_hosts(expected, found.sheets);
    return conclude_comparison(fleet_report(fleet, silent), found.rest, options, "gpuprobe.fleet/1",
                               fleet_members(fleet, silent));
}

}  // namespace gpuprobe
