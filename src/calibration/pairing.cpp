#include "calibration/pairing.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace gpuprobe {
namespace {

struct Entry {
    const Sheet* sheet;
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
            return std::ranges::any_of(
                after, [&](const Entry& fresh) { return fresh.sheet->gpu() == old.sheet->gpu(); });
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
        old.partner_gpus.insert(fresh.sheet->gpu());
        fresh.partner_gpus.insert(old.sheet->gpu());
        if (linked_.emplace(old.sheet, fresh.sheet).second) {
            pairs_.push_back({old.sheet, fresh.sheet});
        }
    }

    void pair_equal_sweeps(bool by_gpu, bool by_name) {
        const auto key_of = [&](const Entry& entry) {
            return Words{entry.sweep, by_gpu ? entry.sheet->gpu() : "",
                         by_name ? entry.sheet->name : ""};
        };
        std::multimap<Words, Entry*> waiting;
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
        const Sheet& sheet = *entry.sheet;
        const auto merit = [&](const Entry& other) {
            return std::tuple(other.sheet->gpu() == sheet.gpu(), other.sweep == entry.sweep,
                              other.is_free(), other.sheet->name == sheet.name,
                              other.sheet->environment.time);
        };
        Entry* best = nullptr;
        for (Entry& other : others) {
            const bool open = !exclusive || other.is_free() || other.sheet->gpu() == sheet.gpu() ||
                              other.partner_gpus.contains(sheet.gpu());
            if (open && (best == nullptr || merit(other) > merit(*best)) &&
                sweeps_overlap(sheet, *other.sheet)) {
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
                (other.sheet->gpu() == best->sheet->gpu() || !other.has_twin) &&
                sweeps_overlap(*entry.sheet, *other.sheet) && sweeps.insert(other.sweep).second) {
                partners.push_back(&other);
            }
        }
        return partners;
    }

    std::set<std::pair<const Sheet*, const Sheet*>> linked_;
    std::vector<Pair> pairs_;
};

std::string why_alone(const Sheet& sheet, const std::vector<Entry>& same_experiment,
                      std::span<const Sheet> others, const std::string& side) {
    if (std::ranges::any_of(same_experiment,
                            [&](const Entry& one) { return sweeps_overlap(sheet, *one.sheet); })) {
        return side + " has it for other GPUs only, not for " + sheet.gpu();
    }
    const Sheet* near = nullptr;
    for (const Sheet& other : others) {
        if (other.probe == sheet.probe && (near == nullptr || other.name == sheet.name)) {
            near = &other;
        }
    }
    if (near == nullptr) {
        return side + " has no result of " + sheet.probe->name;
    }
    return "not joined with " + near->path +
           (experiment_of(*near) == experiment_of(sheet)
                ? ", which has none of its rows"
                : ", a different experiment: it has " + experiment_difference(sheet, *near));
}

}  // namespace

std::vector<Pair> pair_up(std::span<const Sheet> before, std::span<const Sheet> after) {
    std::map<std::string, Group> groups;
    for (const Sheet& sheet : before) {
        groups[experiment_of(sheet)].before.push_back({&sheet, sweep_of(sheet)});
    }
    for (const Sheet& sheet : after) {
        groups[experiment_of(sheet)].after.push_back({&sheet, sweep_of(sheet)});
    }
    std::vector<Pair> pairs;
    for (auto& [experiment, group] : groups) {
        std::ranges::move(group.pair_up(), std::back_inserter(pairs));
        for (const Entry& old : group.before) {
            if (old.is_free()) {
                pairs.push_back(
                    {old.sheet, nullptr, why_alone(*old.sheet, group.after, after, "NEW")});
            }
        }
        for (const Entry& fresh : group.after) {
            if (fresh.is_free()) {
                pairs.push_back(
                    {nullptr, fresh.sheet, why_alone(*fresh.sheet, group.before, before, "OLD")});
            }
        }
    }
    std::ranges::sort(pairs, {}, [](const Pair& pair) {
        return std::tuple(pair.before == nullptr, pair.before, pair.after);
    });
    return pairs;
}

}  // namespace gpuprobe
