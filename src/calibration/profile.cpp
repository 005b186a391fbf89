#include "calibration/profile.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "calibration/assess.hpp"
#include "core/names.hpp"
#include "core/registry.hpp"
#include "core/text.hpp"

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
    return check == calibration.checks.end() ? "no check says why"
                                             : check->id + ": " + check->detail;
}

std::string gpu_text(const Device& gpu) {
    return gpu.name + " (" + gpu.uuid + ")";
}

void keep_one_gpu(std::vector<Contribution>& contributions, const std::string& wanted) {
    const auto gpus = [&] {
        std::set<std::string> texts;
        for (const Contribution& one : contributions) {
            texts.insert(gpu_text(one.gpu));
        }
        return Words(texts.begin(), texts.end());
    };
    const Words all = gpus();
    std::erase_if(contributions, [&](const Contribution& one) {
        return canonical(gpu_text(one.gpu)).find(canonical(wanted)) == std::string::npos;
    });
    if (contributions.empty() && !all.empty()) {
        throw bad_input("--gpu " + in_quotes(wanted) + " is none of " + join(all, ", "));
    }
    if (const Words left = gpus(); left.size() > 1) {
        throw bad_input("a profile is of one GPU, and these results are of " +
                        std::to_string(left.size()) + ": " + join(left, ", ") +
                        "; choose one with --gpu and a part of its name or UUID");
    }
}

}  // namespace

Contribution contribution_of(Result stored, const std::string& path,
                             std::span<const Baseline> baselines) {
    const Probe& probe = probe_named(stored.probe);
    const Calibration recorded = stored.calibration;
    const Result result = reassess(probe, std::move(stored), baselines);
    Contribution contribution{result.environment.device.value_or(Device{}), {}, std::nullopt};
    std::set<std::string> ids;
    for (Fact& fact : probe.facts != nullptr ? probe.facts(result) : std::vector<Fact>{}) {
        if (std::isfinite(fact.value)) {
            ids.insert(fact.id);
            contribution.entries.push_back(
                {std::move(fact), path, probe.name, result.environment.time});
        }
    }
    for (const Calibration* calibration : {&result.calibration, &recorded}) {
        if (calibration->verdict != Verdict::pass && !contribution.omission) {
            const std::string when = calibration == &recorded ? "when it was recorded, " : "";
            contribution.omission = {path,
                                     probe.name,
                                     name_of(calibration->verdict),
                                     when + cause_of(*calibration),
                                     {ids.begin(), ids.end()}};
            contribution.entries.clear();
        }
    }
    return contribution;
}

Profile profile_of(std::vector<Contribution> contributions, const std::string& wanted) {
    keep_one_gpu(contributions, wanted);
    Profile profile;
    std::vector<ProfileEntry> all;
    for (Contribution& one : contributions) {
        profile.gpu = one.gpu;
        std::ranges::move(one.entries, std::back_inserter(all));
        if (one.omission) {
            profile.left_out.push_back(*one.omission);
        }
    }
    std::ranges::stable_sort(all, [](const ProfileEntry& a, const ProfileEntry& b) {
        return std::tie(a.fact.topic, a.probe, b.time) < std::tie(b.fact.topic, b.probe, a.time);
    });
    std::map<std::pair<std::string, Record>, std::size_t> places;
    for (ProfileEntry& entry : all) {
        const auto [place, is_new] =
            places.try_emplace({entry.fact.id, entry.fact.conditions}, profile.entries.size());
        if (is_new) {
            profile.entries.push_back(std::move(entry));
        } else {
            ProfileEntry& newest = profile.entries[place->second];
            newest.fact.uncertainty =
                std::fmax(newest.fact.uncertainty, std::abs(entry.fact.value - newest.fact.value));
            ++newest.results;
        }
    }
    return profile;
}

}  // namespace gpuprobe
