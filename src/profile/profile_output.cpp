#include "profile/profile_output.hpp"

#include "core/build_info.hpp"
#include "formats/result_writer.hpp"

namespace gpuprobe {
namespace {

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
    if (std::isfinite(fact.share_of_limit)) {
        members.emplace(members.begin() + 5, "share_of_limit", fact.share_of_limit);
    }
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

}  // namespace gpuprobe
