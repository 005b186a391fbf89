#include "runner/jobs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/plan.hpp"
#include "core/registry.hpp"
#include "formats/embedded.hpp"
#include "formats/files.hpp"
#include "formats/spec_file.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"
#include "render/terminal/screen.hpp"

namespace gpuprobe {
namespace {

constexpr const char* every_probe = "all";
constexpr std::size_t most_points = std::size_t{1} << 27;

Specs specs_of(const std::string& target) {
    if (const Probe* probe = find_probe(target)) {
        return {{Spec{probe}}};
    }
    for (const EmbeddedFile& suite : embedded_suites()) {
        if (canonical(target) == suite.name) {
            return parse_specs(suite.text);
        }
    }
    std::error_code error;
    // A user's file that has such a name keeps its meaning.
    if (!fs::is_regular_file(target, error)) {
        Specs family{.runs = {}, .is_suite = true};
        for (const Probe& probe : all_probes()) {
            if (probe.not_built.empty() &&
                (canonical(target) == every_probe || canonical(target) == probe.family)) {
                family.runs.push_back({&probe});
            }
        }
        std::ranges::stable_partition(family.runs,
                                      [](const Spec& run) { return !run.probe->draws_power; });
        if (!family.runs.empty()) {
            return family;
        }
    }
    if (target.find('=') < target.find('/') && !fs::exists(target, error)) {
        throw bad_input(in_quotes(target) + " is no target; put --set before it");
    }
    if (target != "-" && target.find_first_of("/.") == std::string::npos &&
        (!fs::exists(target, error) || fs::is_directory(target, error))) {
        Strings names = probe_names();
        std::ranges::copy(suite_names(), std::back_inserter(names));
        throw bad_input(unknown_name("probe or suite", target, names));
    }
    try {
        return parse_specs(read_text(target));
    } catch (const Error& failure) {
        throw failure.within(input_name(target));
    }
}

/// A name becomes a file's name, and must stay nothing more.
std::string checked_name(std::string name) {
    constexpr std::size_t longest = 200;
    if (name.ends_with(".json")) {
        name.resize(name.size() - 5);
    }
    if (name.empty() || name.size() > longest || name.starts_with('.') ||
        name.find('/') != std::string::npos || printable(name) != name) {
        throw bad_input("the name " + in_quotes(name) +
                        " cannot be a file's name: it needs 1 to 200 bytes, no '/', no control "
                        "character and no leading '.'");
    }
    return name;
}

bool accepts(const Probe& probe, const Assignment& assignment) {
    try {
        resolve_params(probe.parameters, std::span(&assignment, 1));
        return true;
    } catch (const Error&) {
        return false;
    }
}

/// Two families may mean different things by one name, and so do two lists of choices with no word
/// in common.
bool mean_the_same(const Probe& a, const Probe& b, const std::string& name) {
    const auto* ours = std::get_if<WordDomain>(&find_parameter(a.parameters, name)->domain);
    const auto* theirs = std::get_if<WordDomain>(&find_parameter(b.parameters, name)->domain);
    return a.family == b.family &&
           (ours == nullptr || theirs == nullptr ||
            std::ranges::find_first_of(ours->choices, theirs->choices) != ours->choices.end());
}

/// A parameter that no run has goes to all, so that the first refuses it and names the nearest. A
/// value that suits one meaning of a name passes the others by.
void distribute(const Assignment& assignment, std::vector<Spec>& specs) {
    std::set<const Probe*> having;
    for (const Spec& spec : specs) {
        if (find_parameter(spec.probe->parameters, assignment.name) != nullptr) {
            having.insert(spec.probe);
        }
    }
    std::set<const Probe*> suited = having;
    std::erase_if(suited, [&](const Probe* probe) {
        return having.size() == 1 || !accepts(*probe, assignment);
    });
    for (Spec& spec : specs) {
        const auto is_alike = [&](const Probe* other) {
            return mean_the_same(*spec.probe, *other, assignment.name);
        };
        if (having.empty() || (having.contains(spec.probe) &&
                               (suited.empty() || std::ranges::any_of(suited, is_alike)))) {
            spec.assignments.push_back(assignment);
        }
    }
}

/// A run that is given twice would replace its own result, so the second becomes NAME-2.
void name_repeats(std::vector<Job>& jobs) {
    std::map<Strings, int> repeats;
    for (Job& job : jobs) {
        Strings key{job.name, job.probe->name};
        std::ranges::transform(job.params.settings, std::back_inserter(key), setting_text);
        for (int& count = repeats[key]; count++ > 0;) {
            key[0] = job.name + "-" + std::to_string(count);
            if (repeats.emplace(key, 1).second) {
                break;
            }
        }
        job.name = key[0];
    }
}

/// Up to the limit of one sweep, past which its probe refuses it.
std::size_t combinations_of(const Params& params) {
    std::size_t count = 1;
    for (const Setting& setting : params.settings) {
        count = std::min(count * setting.size(), most_rows);
    }
    return count;
}

}  // namespace

Strings suite_names() {
    Strings names;
    for (const EmbeddedFile& suite : embedded_suites()) {
        names.emplace_back(suite.name);
    }
    names.emplace_back(every_probe);
    for (const Probe& probe : all_probes()) {
        if (std::ranges::find(names, probe.family) == names.end()) {
            names.push_back(probe.family);
        }
    }
    return names;
}

Work shard_of(Work work, Shard shard) {
    std::vector<Job> own;
    for (std::size_t i = shard.index; i < work.jobs.size(); i += shard.count) {
        own.push_back(std::move(work.jobs[i]));
    }
    return {std::move(own), work.single, shard.count > 1};
}

Work plan_work(const Strings& targets, const Strings& sets, const std::string& name) {
    Work work{.jobs = {}, .single = targets.size() == 1};
    std::vector<Spec> specs;
    for (const std::string& target : targets) {
        Specs more = specs_of(target);
        work.single = work.single && !more.is_suite;
        std::ranges::move(more.runs, std::back_inserter(specs));
    }
    for (const std::string& text : sets) {
        distribute(parse_assignment(text), specs);
    }
    const auto about = [&](const Job& job, const Error& error) {
        return work.single ? error : error.within(job.name);
    };
    // Planning takes time for each row, so the whole is held to its limit first.
    std::size_t points = 0;
    for (const Spec& spec : specs) {
        std::string own = spec.name.empty() ? spec.probe->name : spec.name;
        if (!name.empty()) {
            own = work.single ? name : join(Strings{name, own}, "-");
        }
        Job& job = work.jobs.emplace_back(Job{checked_name(own), spec.probe, {}});
        try {
            job.params = resolve_params(job.probe->parameters, spec.assignments);
        } catch (const Error& error) {
            throw about(job, error);
        }
        points += combinations_of(job.params);
        if (points > most_points) {
            throw bad_input("together the runs are past the limit of " +
                            counted(most_points, "combination") + " of values; split them");
        }
    }
    name_repeats(work.jobs);
    for (Job& job : work.jobs) {
        try {
            job.rows = planned_axes(*job.probe, job.params, given_device()).rows();
        } catch (const Error& error) {
            throw about(job, error);
        }
    }
    return work;
}

}  // namespace gpuprobe
