#include "probes/memory/latency_levels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

/// Less than this between two plateaus is translation or placement, and no other cache.
constexpr double least_step = 0.1;
/// Half of the fastest shared load of any GPU: loads that take less did not wait for each other.
constexpr double least_cycles = 10;
/// Between the slowest L1 and the fastest L2 of any GPU.
constexpr double most_l1_cycles = 100;
/// Fewer lines than this are a poor sample of L2's slices.
constexpr double least_sampled_bytes = 32 << 10;

/// Where a row must be served from on any GPU, whatever the analysis finds; or nothing.
std::string zone_of(double bytes, const std::string& cache, double l2_bytes) {
    if (bytes <= (16 << 10)) {
        return cache == "cg" || cache == "cv" ? "" : "l1";
    }
    if (bytes >= std::min<double>(768 << 10, l2_bytes / 8) && bytes <= l2_bytes / 4) {
        return "l2";
    }
    return bytes >= 2 * l2_bytes && bytes <= 8 * l2_bytes ? "dram" : "";
}

/// The rows of one cache operator and carve-out.
class LatencyCurve {
  public:
    LatencyCurve(Table& table, const RowIndices& rows, double l2_bytes)
        : table_(&table),
          rows_(along(table, rows, "bytes", "latency_cycles")),
          first_row_(rows.front()),
          l2_bytes_(l2_bytes),
          found_(levels_of(table, rows_, least_step)) {
        for (const std::size_t row : rows_) {
            zones_[zone_of(bytes(row), cache(), l2_bytes)].push_back(row);
        }
        for (const Level& level : found_.levels) {
            names_.push_back(name_for(level));
            for (const std::size_t row : rows_of(level)) {
                table.texts("level")[row] = names_.back();
            }
        }
    }

    [[nodiscard]] const std::string& cache() const { return table_->texts("cache")[first_row_]; }
    [[nodiscard]] bool has_whole_l1() const {
        return cache() == "ca" && table_->numbers("carveout")[first_row_] == 0;
    }
    [[nodiscard]] RowIndices zone(const std::string& name) const {
        return zones_.contains(name) ? zones_.at(name) : RowIndices{};
    }
    [[nodiscard]] const Level* level(const std::string& name) const {
        const auto found = std::ranges::find(names_, name);
        return found == names_.end() ? nullptr : &found_.levels[found - names_.begin()];
    }
    [[nodiscard]] RowIndices rows_of(const Level& level) const {
        RowIndices rows = rows_;
        std::erase_if(rows, [&](std::size_t row) {
            return bytes(row) < level.first_x || bytes(row) > level.last_x;
        });
        return rows;
    }

    /// Each row against the highest before it.
    void add_rises(std::vector<Comparison>& rises) const {
        double highest = missing;
        for (const std::size_t row : rows_) {
            if (bytes(row) < least_sampled_bytes) {
                continue;
            }
            const Comparison seen = observed_at(*table_, "latency_cycles", row, highest);
            // On a step, repeats differ with no disturbance at all.
            rises.push_back(
                is_near_step(*table_, row)
                    ? Comparison{row, highest, seen.observed + std::fmax(seen.spread, 0)}
                    : seen);
            // An unsteady row sets no mark for the others.
            if (seen.spread <= latency_tolerance.at(seen.observed)) {
                highest = std::fmax(highest, seen.observed);
            }
        }
    }

    /// Each zone against the one before it.
    void add_steps(std::vector<Comparison>& steps) const {
        for (const auto& [near, far, factor] :
             {std::tuple("l1", "l2", 2.0), {"l2", "dram", 1.3}, {"l1", "dram", 3.0}}) {
            const double expected = factor * median_at(*table_, "latency_cycles", zone(near));
            for (const std::size_t row : zone(far)) {
                steps.push_back(observed_at(*table_, "latency_cycles", row, expected));
            }
        }
    }

    /// The edge before DRAM, against the size that the GPU gives for its L2.
    void add_last_edge(std::vector<Comparison>& edges) const {
        const Level* dram = level("dram");
        if (dram != nullptr && dram != &found_.levels.front()) {
            if (const std::optional<Edge>& edge = (dram - 1)->edge) {
                edges.push_back({rows_of(*(dram - 1)).back(), l2_bytes_,
                                 std::clamp(l2_bytes_, edge->last_on, edge->first_off)});
            }
        }
    }

    [[nodiscard]] Finding finding(bool one_of_many) const {
        Strings texts;
        std::vector<Record> records;
        for (const Level& level : found_.levels) {
            const std::string& name = names_[texts.size()];
            const double ns = median_at(*table_, "latency_ns", rows_of(level));
            const Edge edge = level.edge.value_or(Edge{missing, missing});
            std::string& text = texts.emplace_back(
                fmt::format("{} {:.1f} cycles ({:.0f} ns)", name, level.value, ns));
            text += level.edge ? fmt::format(" to {} ({} to {})", size_text(edge.estimate()),
                                             size_text(edge.last_on), size_text(edge.first_off))
                               : " from " + size_text(level.first_x);
            records.push_back({{"name", name},
                               {"latency_cycles", level.value},
                               {"latency_ns", ns},
                               {"first_bytes", level.first_x},
                               {"capacity_bytes", std::round(edge.estimate())},
                               {"capacity_bytes_min", edge.last_on},
                               {"capacity_bytes_max", edge.first_off}});
        }
        const std::string lead =
            one_of_many ? row_text(*table_, {"cache", "carveout"}, first_row_) + ": " : "";
        return {"levels",
                lead + (texts.empty()
                            ? "No level: no three neighbouring sizes cost the same."
                            : counted(texts.size(), "level") + ": " + join(texts, "; ") + "."),
                {{"cache", cache()},
                 {"carveout", table_->numbers("carveout")[first_row_]},
                 {"noise", found_.noise},
                 {"levels", records}}};
    }

  private:
    [[nodiscard]] double bytes(std::size_t row) const { return table_->numbers("bytes")[row]; }

    /// Only the names need the GPU's L2 size.
    [[nodiscard]] std::string name_for(const Level& found) const {
        const std::array<std::pair<const char*, bool>, 4> fits{
            {{"dram", found.first_x >= l2_bytes_ || found.last_x >= 2 * l2_bytes_},
             {"l1", found.value < most_l1_cycles},
             {"l2", found.first_x <= 0.45 * l2_bytes_},
             {"far_l2", level("l2") != nullptr && level("dram") == nullptr}}};
        for (const auto& [name, fitting] : fits) {
            if (fitting && level(name) == nullptr) {
                return name;
            }
        }
        return "level_" + std::to_string(names_.size() + 1);
    }

    const Table* table_;
    RowIndices rows_;
    std::size_t first_row_;
    double l2_bytes_;
    Levels found_;
    std::map<std::string, RowIndices> zones_;
    Strings names_;
};

void hold_to_baselines(const std::vector<LatencyCurve>& curves, const Params& params,
                       const Table& table, Judge& judge) {
    const bool required = baseline_is_required(params);
    std::map<std::string, RowIndices> by_level{{"l1", {}}, {"l2", {}}, {"dram", {}}};
    const Standard capacity_standard{"memory.l1.capacity_bytes", {0, 0.12}};
    Curve capacity{capacity_standard, {"constant"}};
    for (const LatencyCurve& curve : curves) {
        for (auto& [name, rows] : by_level) {
            std::ranges::copy(curve.zone(name), std::back_inserter(rows));
        }
        if (const Level* far = curve.level("far_l2")) {
            const RowIndices rows = curve.rows_of(*far);
            by_level["far_l2"].push_back(rows[rows.size() / 2]);
        }
        const Level* l1 = curve.has_whole_l1() ? curve.level("l1") : nullptr;
        if (l1 != nullptr && l1->edge && l1->edge->first_off < 1.25 * l1->edge->last_on) {
            capacity.points.push_back(
                {curve.rows_of(*l1).back(), {{1, 0, 0}, l1->edge->estimate()}});
        }
    }
    for (const auto& [name, rows] : by_level) {
        if (name != "l1" && params.find("sm") != nullptr) {
            judge.skip(latency_standard(name).id + ".baseline",
                       "the figure is that of the typical SM");
        } else {
            hold_rows(judge, latency_standard(name), table, "latency_cycles", rows, required);
        }
    }
    judge.hold_to_baseline(capacity, required);
}

}  // namespace

bool is_near_step(const Table& table, std::size_t row) {
    const auto levels = table.texts("level");
    return levels[row].empty() || levels[std::max<std::size_t>(row, 1) - 1] != levels[row] ||
           levels[std::min(row + 1, table.rows() - 1)] != levels[row];
}

void calibrate_latency(const Params& params, Table& table, Judge& judge) {
    require_chased(judge, table, {"latency_cycles"});
    const std::optional<Device>& device = judge.device();
    const double l2_bytes = device ? static_cast<double>(device->l2_bytes) : missing;
    const std::vector<RowIndices> groups = group_rows(table, {"cache", "carveout"});
    std::vector<LatencyCurve> curves;
    std::vector<Comparison> rises;
    std::vector<Comparison> steps;
    std::vector<Comparison> edges;
    for (const RowIndices& rows : groups) {
        const LatencyCurve& curve = curves.emplace_back(table, rows, l2_bytes);
        curve.add_rises(rises);
        curve.add_steps(steps);
        curve.add_last_edge(edges);
        judge.note(curve.finding(groups.size() > 1));
    }
    std::vector<Comparison> floors;
    for (const std::size_t row : all_rows(table)) {
        floors.push_back({row, least_cycles, table.numbers("latency_cycles")[row]});
    }
    judge.compare({"memory.latency.limit", {1, 0}}, CheckKind::law, floors, Bound::at_least);
    judge.compare({"memory.latency.never_falls", {1, 0.1}}, CheckKind::law, rises, Bound::at_least);
    judge.compare({"memory.latency.steps_up", {1, 0.1}}, CheckKind::law, steps, Bound::at_least);
    judge.compare({"memory.latency.l2_size", {0, 0.6}}, CheckKind::law, edges);
    hold_to_baselines(curves, params, table, judge);
}

}  // namespace gpuprobe
