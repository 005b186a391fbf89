#include "core/registry.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

/// A list, so that a probe stays where it is when others are added.
std::list<Probe>& registered() {
    static std::list<Probe> probes;
    return probes;
}

std::map<std::string, std::function<Probe(const std::string&)>>& makers() {
    static std::map<std::string, std::function<Probe(const std::string&)>> by_name;
    return by_name;
}

void complete(Probe& probe) {
    std::vector<Parameter> all = probe.columns.parameters;
    std::erase_if(all, [&](const Parameter& axis) {
        return std::ranges::count(probe.parameters, axis.name, &Parameter::name) > 0;
    });
    all.insert(all.end(), probe.parameters.begin(), probe.parameters.end());
    all.push_back(seed_parameter());
    probe.parameters = std::move(all);
    probe.columns.all.push_back(
        {reason_column, "", Role::label, "why the row was not measured", CellType::text});
}

}  // namespace

const Probe& register_probe(Probe probe) {
    if (!is_identifier(probe.name)) {
        throw bad_input(
            "the name of a probe has lower-case letters, digits and underscores, unlike " +
            in_quotes(probe.name));
    }
    if (find_probe(probe.name) != nullptr) {
        throw bad_input("there is a probe called " + probe.name + " already");
    }
    complete(probe);
    const auto place = std::ranges::lower_bound(registered(), probe.name, {}, &Probe::name);
    return *registered().insert(place, std::move(probe));
}

Registration::Registration(Probe probe, const char* file) {
    if (probe.family.empty()) {
        probe.family = std::filesystem::path(file).parent_path().filename();
    }
    register_probe(std::move(probe));
}

ProbeMaker::ProbeMaker(const std::string& name, std::function<Probe(const std::string&)> make) {
    makers().emplace(name, std::move(make));
}

const Probe& make_probe(const std::string& maker, const std::string& recipe) {
    for (const Probe& made : all_probes()) {
        if (made.maker == maker && made.recipe == recipe) {
            return made;
        }
    }
    Probe probe = makers().at(maker)(recipe);
    probe.maker = maker;
    probe.recipe = recipe;
    return register_probe(std::move(probe));
}

bool is_identifier(std::string_view name) {
    constexpr std::size_t longest = 100;
    return !name.empty() && name.size() <= longest &&
           name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
}

const std::list<Probe>& all_probes() {
    return registered();
}

Strings probe_names() {
    return each(all_probes(), &Probe::name);
}

const Probe* find_probe(std::string_view name) {
    const auto found = std::ranges::find(all_probes(), canonical(name), &Probe::name);
    return found == all_probes().end() ? nullptr : &*found;
}

const Probe& probe_named(std::string_view name) {
    const Probe* probe = find_probe(name);
    if (probe == nullptr) {
        throw bad_input(unknown_name("probe", name, probe_names()));
    }
    return *probe;
}

}  // namespace gpuprobe
