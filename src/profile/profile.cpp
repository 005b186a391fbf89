#include "profile/profile.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "checks/assess.hpp"
#include "core/registry.hpp"
#include "gpuprobe/names.hpp"
#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

/// The first check with that verdict.
std::string cause_of(const Calibration& calibration) {
    auto check = std::ranges::find_if(calibration.checks, [&](const Check& one) {
        return one.verdict == calibration.verdict &&
               (one.verdict == Verdict::fail || one.kind == CheckKind::health);
    });
    check = check != calibration.checks.end()
                ? check
                : std::ranges::find(calibration.checks, calibration.verdict, &Check::verdict);
    return check == calibration.checks.end() ? "No check says why."
                                             : check->id + ": " + check->detail;
}

/// `entries` are of one quantity, the newest first.
ProfileEntry merged(const std::vector<const ProfileEntry*>& entries) {
    const auto agrees = [](const Fact& loose, const Fact& tight) {
        return std::abs(loose.value - tight.value) <= loose.uncertainty;
    };
    const ProfileEntry* best = entries.front();
    for (const ProfileEntry* older : entries) {
        if (2 * older->fact.uncertainty < best->fact.uncertainty &&
            agrees(best->fact, older->fact)) {
            best = older;
        }
    }
    ProfileEntry entry = *best;
    std::set<std::string> paths;
    for (const ProfileEntry* other : entries) {
        paths.insert(other->path);
        if (!agrees(other->fact, entry.fact)) {
            entry.fact.uncertainty =
                std::fmax(entry.fact.uncertainty, std::abs(other->fact.value - entry.fact.value));
        }
    }
    entry.results = paths.size();
    return entry;
}

/// The median, since one run in many reads a clock that is a few percent off.
void add_clock(std::vector<ProfileEntry> clocks, Profile& profile) {
    if (clocks.empty()) {
        return;
    }
    std::ranges::sort(clocks, {}, [](const ProfileEntry& one) { return one.fact.value; });
    ProfileEntry middle = clocks[(clocks.size() - 1) / 2];
    middle.results = clocks.size();
    middle.fact.uncertainty = median(each(clocks, [&](const ProfileEntry& one) {
        return std::abs(one.fact.value - middle.fact.value);
    }));
    profile.entries.push_back(std::move(middle));
}

Profile profile_of(std::vector<Contribution> contributions) {
    Profile profile;
    std::vector<ProfileEntry> all;
    std::vector<ProfileEntry> clocks;
    for (Contribution& one : contributions) {
        profile.gpu = one.gpu;
        std::ranges::move(one.entries, std::back_inserter(all));
        if (one.omission) {
            profile.left_out.push_back(*one.omission);
        }
        if (one.clock) {
            clocks.push_back(*one.clock);
        }
    }
    std::ranges::stable_sort(all, [](const ProfileEntry& a, const ProfileEntry& b) {
        return std::tie(a.fact.topic, a.probe, b.time) < std::tie(b.fact.topic, b.probe, a.time);
    });
    std::map<std::pair<std::string, Record>, std::size_t> places;
    std::vector<std::vector<const ProfileEntry*>> alike;
    for (const ProfileEntry& entry : all) {
        const auto [place, is_new] =
            places.try_emplace({entry.fact.id, entry.fact.conditions}, alike.size());
        (is_new ? alike.emplace_back() : alike[place->second]).push_back(&entry);
    }
    std::ranges::transform(alike, std::back_inserter(profile.entries), merged);
    add_clock(std::move(clocks), profile);
    return profile;
}

bool has_condition(const Fact& fact, std::string_view wanted) {
    const std::size_t mark = wanted.find('=');
    const std::string_view value = wanted.substr(mark + 1);
    return std::ranges::any_of(fact.conditions, [&](const auto& condition) {
        const auto* text = std::get_if<std::string>(&condition.second);
        return condition.first == wanted.substr(0, mark) &&
               (value == "*" ||
                value ==
                    (text != nullptr ? *text : number_text(std::get<double>(condition.second))));
    });
}

}  // namespace

std::string gpu_text(const Device& gpu) {
    return gpu.name + " (" + gpu.uuid + ")";
}

Contribution contribution_of(const Result& result, const Calibration& recorded,
                             const std::string& path) {
    const Probe& probe = probe_named(result.probe);
    Contribution contribution{result.environment.device.value_or(Device{}), {}, std::nullopt};
    std::set<std::string> ids;
    std::set<std::string> lacking;
    for (Fact fact : result.facts) {
        (std::isfinite(fact.value) ? ids : lacking).insert(fact.id);
        if (std::isfinite(fact.value)) {
            contribution.entries.push_back(
                {std::move(fact), path, probe.name, result.environment.time});
        }
    }
    for (const Calibration* calibration : {&result.calibration, &recorded}) {
        if (calibration->verdict != Verdict::pass && !contribution.omission) {
            const std::string when = calibration == &recorded ? "when it was recorded, by " : "";
            contribution.omission = {path,
                                     probe.name,
                                     name_of(calibration->verdict),
                                     when + cause_of(*calibration),
                                     {ids.begin(), ids.end()}};
            contribution.entries.clear();
        }
    }
    const std::vector<CheckNote>& skipped = result.calibration.skipped_checks;
    if (const auto rows = std::ranges::find(skipped, unmeasured_rows_check, &CheckNote::id);
        rows != skipped.end() && !contribution.omission && !result.facts.empty()) {
        contribution.omission = {
            path, probe.name, "incomplete", rows->reason, {lacking.begin(), lacking.end()}};
    }
    if (!contribution.entries.empty() && !probe.draws_power && result.health.clock_mhz > 0) {
        contribution.clock = {{Topic::schedulers, "sm.clock", {}, result.health.clock_mhz, "MHz"},
                              path,
                              probe.name,
                              result.environment.time};
    }
    return contribution;
}

const ProfileEntry* Profile::find(std::string_view name) const {
    const std::vector<std::string_view> words = split(name, ' ');
    const auto found = std::ranges::find_if(entries, [&](const ProfileEntry& entry) {
        return entry.fact.id == words.front() && entry.fact.conditions.size() + 1 == words.size() &&
               std::ranges::all_of(std::span(words).subspan(1), [&](std::string_view one) {
                   return has_condition(entry.fact, one);
               });
    });
    return found == entries.end() ? nullptr : &*found;
}

std::vector<Profile> profiles_of(std::vector<Contribution> contributions,
                                 const std::string& wanted) {
    Strings gpus;
    std::map<std::size_t, std::vector<Contribution>> by_gpu;
    for (Contribution& one : contributions) {
        const std::size_t place = place_in(gpus, gpu_text(one.gpu));
        if (canonical(gpus[place]).find(canonical(wanted)) != std::string::npos) {
            by_gpu[place].push_back(std::move(one));
        }
    }
    if (by_gpu.empty() && !gpus.empty()) {
        throw bad_input("--gpu " + in_quotes(wanted) + " is none of " + join(gpus, ", "));
    }
    std::vector<Profile> profiles;
    profiles.reserve(by_gpu.size());
    for (auto& [place, own] : by_gpu) {
        profiles.push_back(profile_of(std::move(own)));
    }
    return profiles;
}

}  // namespace gpuprobe
