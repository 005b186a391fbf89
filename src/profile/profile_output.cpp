#include "profile/profile_output.hpp"

#include <algorithm>
#include <array>

#include "core/build_info.hpp"
#include "formats/result_writer.hpp"
#include "gpuprobe/text.hpp"
#include "render/terminal/view.hpp"

namespace gpuprobe {
namespace {

/// In the order of `Topic`.
constexpr std::array topic_names{"banks",     "schedulers", "instructions", "caches",
                                 "bandwidth", "hiding",     "tensor",       "ridge",
                                 "sync",      "launch",     "rules"};

Json entry_json(const ProfileEntry& entry) {
    const Fact& fact = entry.fact;
    Json::Members conditions;
    for (const auto& [name, value] : fact.conditions) {
        conditions.emplace_back(name, std::visit([](const auto& own) { return Json(own); }, value));
    }
    Json::Members members{{"id", fact.id},
                          {"conditions", Json::object(conditions)},
                          {"value", fact.value},
                          {"unit", fact.unit},
                          {"uncertainty", fact.uncertainty},
                          {"result", entry.path},
                          {"probe", entry.probe},
                          {"time", entry.time},
                          {"results", entry.results}};
    if (fact.topic == Topic::rules) {
        members.emplace(members.begin() + 1, "text", fact.text);
    }
    return Json::object(members);
}

Json omission_json(const Omission& one) {
    return Json::object({{"result", one.path},
                         {"probe", one.probe},
                         {"status", one.status},
                         {"reason", one.reason},
                         {"ids", Json::array_of(one.ids)}});
}

/// As many of the texts as fit in `most` lines, none of them broken unless it is longer than one.
Lines packed(const std::string& name, const Strings& texts, std::size_t most,
             const Screen& screen) {
    constexpr std::size_t indent = 13;
    const std::string more = "; ...";
    const std::size_t columns = screen.columns - more.size();
    Lines lines;
    bool is_whole = true;
    for (const std::string& text : texts) {
        if (!lines.empty() && width_of(lines.back()) + 2 + width_of(text) <= columns) {
            lines.back() += "; " + printable(text);
        } else if (const Lines own =
                       wrapped(text, columns, padded_right(lines.empty() ? name : "", indent));
                   lines.empty() || lines.size() + own.size() <= most) {
            append(lines, own);
        } else {
            is_whole = false;
        }
    }
    if (!is_whole) {
        lines.back() += more;
    }
    return lines;
}

}  // namespace

std::string profile_text(const Profile& profile, Exit code, const std::string& exit_reason) {
    std::vector<Json> entries;
    std::vector<Json> rules;
    for (const ProfileEntry& entry : profile.entries) {
        (entry.fact.topic == Topic::rules ? rules : entries).push_back(entry_json(entry));
    }
    return Json::document(
        {{"schema", profile_schema},
         {"exit_code", static_cast<int>(code)},
         {"exit_reason", exit_reason},
         {"version", build_info().version},
         {"gpu", device_json(profile.gpu)},
         {"entries", Json::array(entries, line_each)},
         {"rules", Json::array(rules, line_each)},
         {"left_out", Json::array_of(profile.left_out, omission_json, line_each)}});
}

Lines profile_lines(const Profile& profile, const Screen& screen) {
    std::array<Strings, topic_names.size()> texts;
    for (const ProfileEntry& entry : profile.entries) {
        if (!entry.fact.text.empty()) {
            texts.at(static_cast<std::size_t>(entry.fact.topic)).push_back(entry.fact.text);
        }
    }
    Lines lines{screen.paint(clipped(device_text(profile.gpu), screen.columns), Style::bold)};
    for (std::size_t topic = 0; topic + 1 < texts.size(); ++topic) {
        append(lines,
               packed(topic_names.at(topic), texts.at(topic), screen.lines < 32 ? 2 : 3, screen));
    }
    Lines ending;
    if (!profile.left_out.empty()) {
        Strings names;
        for (const Omission& one : profile.left_out) {
            names.push_back(one.path + " (" + one.status + ")");
        }
        ending = wrapped(join(names, ", "), screen.columns, "left out     ");
    }
    // The rules take what the caller's line and the prompt leave.
    const std::size_t taken = lines.size() + ending.size() + 2;
    append(lines, packed(topic_names.back(), texts.back(),
                         screen.lines - std::min(screen.lines, taken), screen));
    append(lines, ending);
    return lines;
}

}  // namespace gpuprobe
