#include "probes/warp/races.hpp"

#include <algorithm>
#include <bit>

#include "cuda/gpu.hpp"
#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "probes/common/workspace.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t races_per_batch = 256;
constexpr int attempts_per_repeat = 8;
/// Races longer than another process's time slices are interrupted however often they are tried.
constexpr int most_fruitless_rounds = 8;
constexpr std::size_t all_chains = std::size_t{kernels::most_warps} * kernels::most_chains;

bool loads_global(const Lineup& lineup) {
    return std::ranges::count(lineup, kernels::Work::global, &kernels::Task::work) > 0;
}

/// The memory that global loads chase through.
class Course {
  public:
    Course(Gpu& gpu, const RaceRules& rules) : blocks_(2 * gpu.use().sms) {
        const bool dram = rules.dram;
        const auto l2_bytes = static_cast<std::size_t>(gpu.use().l2_bytes);
        const std::size_t ring_bytes = ring_bytes_for(rules, l2_bytes);
        zero_count_ = dram ? 2 * l2_bytes / sizeof(std::uint64_t) : 0;
        const std::size_t words = ring_bytes / sizeof(std::uint64_t);
        require_room((words + zero_count_) * sizeof(std::uint64_t));
        ring_ = {memory_.zeroed(words + zero_count_),
                 static_cast<std::uint32_t>(ring_bytes / kernels::line_bytes), !dram};
        // NOLINTNEXTLINE(*NullPointerArithm): a ring is never empty
        zeros_ = ring_.words + words;
        cuda_check(kernels::launch_link(ring_, blocks_), "the launch that links the ring");
    }

    /// Call it before each race: it takes out of L2 what the last one left there.
    [[nodiscard]] kernels::Ring fresh_ring() const {
        if (!ring_.cached) {
            cuda_check(kernels::launch_evict(zeros_, zero_count_, blocks_),
                       "the launch that empties L2");
        }
        return ring_;
    }

  private:
    static void require_room(std::size_t bytes) {
        if (const auto free = static_cast<std::size_t>(free_bytes()); bytes > free) {
            throw unsupported("global loads need " + count_text((bytes >> 20) + 1) +
                              " MiB of GPU memory, and " + count_text(free >> 20) +
                              " MiB are free");
        }
    }

    int blocks_;
    DeviceBuffer<std::uint64_t> memory_;
    kernels::Ring ring_;
    std::uint64_t* zeros_ = nullptr;
    std::size_t zero_count_ = 0;
};

struct Entry {
    const Lineup* lineup;
    std::vector<std::vector<WarpOutcome>> repeats{};
    int interrupted = 0;
};

class Starter {
  public:
    Starter(Gpu& gpu, const RaceRules& rules) : gpu_(&gpu), rules_(rules) {}

    /// One more attempt at each. Returns how many were left alone.
    std::size_t attempt(std::span<Entry* const> entries) {
        kernels::RaceReport* next_report = reports_.zeroed(entries.size());
        std::vector<kernels::Race> races;
        for (const Entry* entry : entries) {
            cuda_check(kernels::launch_race(races.emplace_back(race_of(*entry->lineup)),
                                            static_cast<int>(gpu_->use().shared_bytes_per_block),
                                            next_report++),
                       "the launch of a race");
        }
        const std::vector<kernels::RaceReport> reports = reports_.download(entries.size());
        std::size_t kept = 0;
        for (std::size_t i = 0; i < entries.size(); ++i) {
            std::vector<WarpOutcome> warps = verified(races[i], reports[i]);
            if (was_left_alone(reports[i])) {
                entries[i]->repeats.push_back(std::move(warps));
                ++kept;
            } else {
                ++entries[i]->interrupted;
                gpu_->count_retakes(1);
            }
            gpu_->observe_time(static_cast<double>(reports[i].watched_ns) / 1e6,
                               static_cast<double>(reports[i].lost_ns) / 1e6);
        }
        return kept;
    }

  private:
    kernels::Race race_of(const Lineup& lineup) {
        kernels::Race race{.warps = static_cast<int>(lineup.size()),
                           .budget_cycles = static_cast<std::uint32_t>(rules_.budget_cycles),
                           .curve = rules_.curves};
        std::ranges::copy(lineup, race.tasks);
        if (loads_global(lineup)) {
            race.ring = (course_ ? *course_ : course_.emplace(*gpu_, rules_)).fresh_ring();
        }
        return race;
    }

    [[nodiscard]] std::vector<WarpOutcome> verified(const kernels::Race& race,
                                                    const kernels::RaceReport& report) const {
        std::vector<WarpOutcome> warps;
        for (std::uint32_t warp = 0; warp < static_cast<std::uint32_t>(race.warps); ++warp) {
            const kernels::WarpReport& own = report.warps[warp];
            const std::uint32_t steps = own.begun[31] + kernels::uncounted_steps;
            if (own.checksum != expected_checksum(race.tasks[warp], warp, steps, race.ring.lines)) {
                throw wrong_checksum();
            }
            const kernels::Task task = race.tasks[warp];
            if (task.work == kernels::Work::global && rules_.dram &&
                steps * kernels::operations_per_step / task.chains > race.ring.lines / all_chains) {
                throw unsupported(
                    "a chain through DRAM was so fast that it reached lines which the next had "
                    "brought into L2; use a smaller budget");
            }
            warps.push_back(outcome_of(own, rules_.budget_cycles));
        }
        return warps;
    }

    /// A watcher that had to wait for a free SM saw too little. No SM runs at 8 GHz.
    [[nodiscard]] bool was_left_alone(const kernels::RaceReport& report) const {
        return report.lost_ns == 0 && report.watched_to_end != 0 &&
               8 * report.watched_ns > static_cast<std::uint64_t>(rules_.budget_cycles);
    }

    Gpu* gpu_;
    RaceRules rules_;
    std::optional<Course> course_;
    DeviceBuffer<kernels::RaceReport> reports_;
};

}  // namespace

std::size_t ring_bytes_for(const RaceRules& rules, std::size_t l2_bytes) {
    if (!rules.dram) {
        return std::bit_floor(std::min<std::size_t>(l2_bytes / 4, 1 << 20));
    }
    constexpr std::size_t least_dram_cycles = 256;
    const std::size_t longest_chain =
        static_cast<std::size_t>(rules.budget_cycles) / least_dram_cycles +
        std::size_t{kernels::uncounted_steps + 1} * kernels::operations_per_step;
    return std::bit_ceil(std::max(4 * l2_bytes, all_chains * longest_chain * kernels::line_bytes));
}

Parameter repeats_parameter() {
    return {.name = "repeats",
            .domain = IntegerDomain{least_repeats, 100},
            .default_text = "5",
            .help = "undisturbed runs of each race",
            .sampling_only = true};
}

std::vector<Parameter> race_parameters(std::vector<Parameter> own, const std::string& budget) {
    // The least lets a DRAM chain finish a step. The most keeps a float's count of FMAs exact.
    own.insert(own.end(), {{"memory", Arity::one, WordDomain{{"l2", "dram"}}, "l2",
                            "where the lines of global loads are"},
                           {"budget", Arity::one, IntegerDomain{500'000, 16'000'000}, budget,
                            "the cycles that a race lasts"},
                           repeats_parameter()});
    return own;
}

RaceRules rules_of(const Params& params) {
    return {params.integer("budget"), params.integer("repeats"), params.word("memory") == "dram",
            params.integer("seed")};
}

std::vector<RaceOutcome> run_races(const std::vector<Lineup>& lineups, const RaceRules& rules,
                                   Gpu& gpu) {
    gpu.use();
    gpu.warm_up();
    Starter starter(gpu, rules);
    std::vector<RaceOutcome> outcomes(lineups.size());
    const std::vector<std::size_t> order = shuffled(first_indices(lineups.size()), rules.seed);
    for (std::size_t first = 0; first < order.size(); first += races_per_batch) {
        std::vector<Entry> entries;
        for (std::size_t i = first; i < std::min(first + races_per_batch, order.size()); ++i) {
            entries.push_back({&lineups[order[i]]});
        }
        int fruitless = 0;
        for (int round = 0;
             round < attempts_per_repeat * rules.repeats && fruitless < most_fruitless_rounds;
             ++round) {
            // In the same order, another process's time slices would hit the same race each time.
            std::vector<Entry*> wanting;
            for (const std::size_t i :
                 shuffled(first_indices(entries.size()), rules.seed + round)) {
                if (std::ssize(entries[i].repeats) < rules.repeats) {
                    wanting.push_back(&entries[i]);
                }
            }
            if (wanting.empty()) {
                break;
            }
            fruitless = starter.attempt(wanting) > 0 ? 0 : fruitless + 1;
        }
        for (std::size_t i = 0; i < entries.size(); ++i) {
            RaceOutcome& outcome = outcomes[order[first + i]];
            outcome = typical_outcome(entries[i].repeats, entries[i].lineup->size());
            outcome.interrupted = entries[i].interrupted;
        }
    }
    return outcomes;
}

}  // namespace gpuprobe
