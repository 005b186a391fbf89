#include "probes/shared/patterns.hpp"

namespace gpuprobe::shared {

namespace {

int first_sm_with(Op instruction) {
    if (instruction == Op::cp_async) {
        return 80;
    }
    return moves_matrices(instruction) && is_store(instruction) ? 90 : 0;
}

void add_coefficients(Analysis& analysis, const BankLaw& law) {
    Record conditions = law.rows[0].record({op, width});
    const auto add = [&](const std::string& id, std::size_t place) {
        analysis.fact({Topic::banks, "shared." + id, conditions, law.coefficient(place), "cycles",
                       law.largest_residual});
    };
    if (law.names[1] == "wavefronts") {  // that of issue
        add("issue.constant", 0);
        add("issue.per_wavefront", 1);
        return;
    }
    // A law whose points did not tell G from the rest holds only for the G that they had.
    const bool has_groups = law.fit.determined[2];
    if (!has_groups && law.access.width_bytes > word_bytes) {
        conditions.emplace_back("groups", law.most[2]);
    }
    if (has_groups || law.least[2] == law.most[2]) {
        add("latency.constant", 0);
        add("latency.per_bank_pass", 1);
        add("latency.per_group", 2);
    }
}

}  // namespace

void add_law_facts(Analysis& analysis, const std::vector<BankLaw>& laws) {
    for (const BankLaw& law : laws) {
        if (law.rises.has_value()) {
            add_coefficients(analysis, law);
        }
    }
}

Access access_at(Row row) {
    const Access access{row[op], row[width]};
    require_instruction(access);
    return access;
}

void Pattern::predict(const Rows& rows, const std::function<Lanes(Row)>& lanes) const {
    for (const Row row : rows) {
        const BankCost bank = bank_cost(access_at(row), lanes(row));
        row.set(wavefronts, bank.wavefronts());
        row.set(passes, bank.passes);
        row.set(groups, bank.groups);
    }
}

void Pattern::measure(Bench& bench, const std::function<Lanes(Row)>& lanes,
                      bool by_events_too) const {
    // Long enough that the events' own jitter is about 0.1% of it.
    PatternTimer timer(bench, 300'000);
    for (const Row row : bench.rows) {
        row.admit(needs_sm(bench.device(), first_sm_with(row[op])));
        row.admit(needs_shared(bench.device(), end_bytes(access_at(row), lanes(row))));
    }
    for (const Rows& rows : bench.shuffled_rows().by({op, width})) {
        PatternSet patterns{access_at(rows.first())};
        patterns.resize(rows.size());
        for (std::size_t i = 0; i < rows.size(); ++i) {
            patterns.set(i, lanes(rows[i]));
        }
        timer.load(patterns);
        const auto store = [&](const Metric& metric, const std::vector<PatternTiming>& timings) {
            for (std::size_t i = 0; i < timings.size(); ++i) {
                rows[i].set(metric, Estimate{timings[i].cycles, timings[i].spread_cycles});
                rows[i].set(samples, std::fmax(rows[i][samples], timings[i].samples));
            }
        };
        store(latency,
              is_store(patterns.access.op) ? std::vector<PatternTiming>{} : timer.latency());
        store(issue, timer.issue());
        for (std::size_t i = 0; by_events_too && i < rows.size(); ++i) {
            timer.add_events(rows[i], i, 1,
                             bank_cost(patterns.access, patterns.lanes[i]).wavefronts(),
                             [row = rows[i]](const Estimate& cycles) {
                                 row.set(event, cycles);
                                 row.set(samples, larger(samples, cycles.samples.size()));
                             });
        }
        timer.run_events();
        bench.publish(rows);
    }
}

}  // namespace gpuprobe::shared
