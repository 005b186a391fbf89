#include "core/registry.hpp"

#include <algorithm>

#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

std::vector<Probe (*)()>& makers() {
    static std::vector<Probe (*)()> registered;
    return registered;
}

std::vector<Probe> make_probes() {
    std::vector<Probe> probes;
    for (const auto make : makers()) {
        Probe probe = make();
        probe.parameters.push_back({"seed", Arity::one, IntegerDomain{0, UINT32_MAX}, "1",
                                    "shuffles the order in which points are measured"});
        probe.parameters.back().sampling_only = true;
        probe.columns.push_back(
            {reason_column, "", Role::label, "why the row was not measured", CellType::text});
        if (probe.predict == nullptr) {
            probe.predict = [](const Params&, Table&) {};
        }
        const auto place = std::ranges::lower_bound(probes, probe.name, {}, &Probe::name);
        probes.insert(place, std::move(probe));
    }
    return probes;
}

}  // namespace

Registration::Registration(Probe (*make)()) noexcept {
    makers().push_back(make);
}

const std::vector<Probe>& all_probes() {
    static const std::vector<Probe> probes = make_probes();
    return probes;
}

Strings probe_names() {
    Strings names;
    std::ranges::transform(all_probes(), std::back_inserter(names), &Probe::name);
    return names;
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
