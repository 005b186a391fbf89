#include "compare/pairing.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace gpuprobe {
namespace {

struct Entry {
    const Measurement* measurement;
    std::string sweep;
    std::set<std::string> partner_gpus{};  ///< none until it is in a pair
    bool has_twin = false;                 ///< a partner of the same sweep

    [[nodiscard]] bool is_free() const { return partner_gpus.empty(); }
};

/// The results of one experiment.
class Group {
  public:
    std::vector<Entry> before;
    std::vector<Entry> after;

    std::vector<Pair> pair_up() {
        for (const bool by_gpu : {true, false}) {
            for (const bool by_name : {true, false}) {
                pair_equal_sweeps(by_gpu, by_name);
            }
        }
        // A GPU that is still there has the first claim to its own new results.
        std::ranges::stable_partition(before, [&](const Entry& old) {
            return std::ranges::any_of(after, [&](const Entry& fresh) {
                return fresh.measurement->gpu() == old.measurement->gpu();
            });
        });
        for (Entry& old : before) {
            for (Entry* partner : partners_for(old, after, true)) {
                link(old, *partner);
            }
        }
        for (Entry& fresh : after) {
            for (Entry* partner : partners_for(fresh, before, false)) {
                link(*partner, fresh);
            }
        }
        return std::move(pairs_);
    }

  private:
    void link(Entry& old, Entry& fresh) {
        old.partner_gpus.insert(fresh.measurement->gpu());
        fresh.partner_gpus.insert(old.measurement->gpu());
        if (linked_.emplace(old.measurement, fresh.measurement).second) {
            pairs_.push_back({old.measurement, fresh.measurement});
        }
    }

    void pair_equal_sweeps(bool by_gpu, bool by_name) {
        const auto key_of = [&](const Entry& entry) {
            return Strings{entry.sweep, by_gpu ? entry.measurement->gpu() : "",
                           by_name ? entry.measurement->name : ""};
        };
        std::multimap<Strings, Entry*> waiting;
        for (Entry& fresh : after) {
            if (fresh.is_free()) {
                waiting.emplace(key_of(fresh), &fresh);
            }
        }
        for (Entry& old : before) {
            const auto [first, end] = waiting.equal_range(key_of(old));
            if (old.is_free() && first != end) {
                link(old, *first->second);
                old.has_twin = first->second->has_twin = true;
                waiting.erase(first);
            }
        }
    }

    /// With `exclusive`, an entry that is paired with another GPU's result is not to be had.
    static Entry* best_for(const Entry& entry, std::vector<Entry>& others, bool exclusive) {
        const Measurement& measurement = *entry.measurement;
        const auto merit = [&](const Entry& other) {
            return std::tuple(other.measurement->gpu() == measurement.gpu(),
                              other.sweep == entry.sweep, other.is_free(),
                              other.measurement->name == measurement.name,
                              other.measurement->environment.time);
        };
        Entry* best = nullptr;
        for (Entry& other : others) {
            const bool open = !exclusive || other.is_free() ||
                              other.measurement->gpu() == measurement.gpu() ||
                              other.partner_gpus.contains(measurement.gpu());
            if (open && (best == nullptr || merit(other) > merit(*best)) &&
                sweeps_overlap(measurement, *other.measurement)) {
                best = &other;
            }
        }
        return best;
    }

    /// The best one; and if that is another sweep, the other sweeps that overlap too, since
    /// the two sides may have split the rows differently.
    static std::vector<Entry*> partners_for(const Entry& entry, std::vector<Entry>& others,
                                            bool exclusive) {
        Entry* const best = entry.has_twin ? nullptr : best_for(entry, others, exclusive);
        if (best == nullptr) {
            return {};
        }
        std::vector<Entry*> partners{best};
        std::set<std::string> sweeps{best->sweep};
        for (Entry& other : others) {
            if (best->sweep != entry.sweep &&
                (other.measurement->gpu() == best->measurement->gpu() || !other.has_twin) &&
                sweeps_overlap(*entry.measurement, *other.measurement) &&
                sweeps.insert(other.sweep).second) {
                partners.push_back(&other);
            }
        }
        return partners;
    }

    std::set<std::pair<const Measurement*, const Measurement*>> linked_;
    std::vector<Pair> pairs_;
};

std::string why_alone(const Measurement& measurement, const std::vector<Entry>& same_experiment,
                      std::span<const Measurement> others, const std::string& side) {
    if (std::ranges::any_of(same_experiment, [&](const Entry& one) {
            return sweeps_overlap(measurement, *one.measurement);
        })) {
        return side + " has it for other GPUs only, not for " + measurement.gpu() + ".";
    }
    const Measurement* near = nullptr;
    for (const Measurement& other : others) {
        if (other.probe == measurement.probe &&
            (near == nullptr || other.name == measurement.name)) {
            near = &other;
        }
    }
    if (near == nullptr) {
        return side + " has no result of " + measurement.probe + ".";
    }
    return "It is not compared with " + near->path +
           (experiment_of(*near) == experiment_of(measurement)
                ? ", which has none of its rows."
                : ", which is a different experiment: it has " +
                      experiment_difference(measurement, *near) + ".");
}

}  // namespace

std::vector<Pair> pair_up(std::span<const Measurement> before, std::span<const Measurement> after) {
    std::map<std::string, Group> groups;
    for (const Measurement& measurement : before) {
        groups[experiment_of(measurement)].before.push_back({&measurement, sweep_of(measurement)});
    }
    for (const Measurement& measurement : after) {
        groups[experiment_of(measurement)].after.push_back({&measurement, sweep_of(measurement)});
    }
    std::vector<Pair> pairs;
    for (auto& [experiment, group] : groups) {
        std::ranges::move(group.pair_up(), std::back_inserter(pairs));
        for (const Entry& old : group.before) {
            if (old.is_free()) {
                pairs.push_back({old.measurement, nullptr,
                                 why_alone(*old.measurement, group.after, after, "NEW")});
            }
        }
        for (const Entry& fresh : group.after) {
            if (fresh.is_free()) {
                pairs.push_back({nullptr, fresh.measurement,
                                 why_alone(*fresh.measurement, group.before, before, "OLD")});
            }
        }
    }
    std::ranges::sort(pairs, {}, [](const Pair& pair) {
        return std::tuple(pair.before == nullptr, pair.before, pair.after);
    });
    return pairs;
}

}  // namespace gpuprobe
