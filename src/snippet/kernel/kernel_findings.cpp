#include "snippet/kernel/kernel_columns.hpp"

namespace gpuprobe::snippet::kernel {
namespace {

std::string duration_text(double ms) {
    return ms < 1 ? fmt::format("{:.4g} µs", 1e3 * ms) : fmt::format("{:.4g} ms", ms);
}

class Explainer {
  public:
    explicit Explainer(Analysis& analysis)
        : analysis_(&analysis), axes_(naming_axes(analysis.params)) {}

    [[nodiscard]] std::string name_of(Row row) const {
        return axes_ == Strings{"kernel"} ? row.text("kernel") : row.name(axes_);
    }

    /// Of variants that do the same work.
    void compare_times(const Rows& alike) const {
        const Row first = alike.first();
        const Rows right = alike.where(outputs != "different");
        const Row least = right.least(time_ms);
        alike.set(speedup, first[time_ms] / time_ms);
        // A difference counts if it is past both the spreads and a hundredth.
        Rows tied = right.where(time_ms - least[time_ms] <=
                                larger(time_ms.spread + least[time_ms.spread], 0.01 * time_ms));
        const Row best = tied.first();
        std::erase(tied, best);
        const std::vector<Evidence> values{best.record(), time_ms, speedup};
        const std::string time = duration_text(best[time_ms]) + rates_of(best);
        if (alike.size() == 1) {
            analysis_->note(best, "time", values, "{} takes {}.", name_of(best), time);
        } else if (best == first) {
            analysis_->note(
                best, "no_gain", values, "No variant{} is faster than {}, which takes {}.",
                right.size() < alike.size() ? " with the same output" : "", name_of(best), time);
        } else {
            analysis_->note(
                best, "fastest", values,
                "{} is {}: it takes {}, and is {:.2f} times as fast as {}.", name_of(best),
                tied.empty() ? "the fastest" : "the fastest, tied with " + names_of(tied), time,
                speedup, name_of(first));
        }
    }

    void compare_outputs() const {
        const Rows& rows = analysis_->rows;
        const Rows compared = rows.with({differing});
        for (const Row row : compared.where(differing > 0)) {
            analysis_->note(
                row, "outputs_differ", {row.record(), differing, output_error},
                "The output of {} is not that of {}: {} by more than the tolerance, first {}. If "
                "that is meant, give --tolerance a share, or off.",
                name_of(row),
                name_of(rows.find(arguments == row[arguments] && outputs == "reference")),
                counted(std::llround(row[differing]), "element") +
                    (row[differing] > 1 ? " differ" : " differs"),
                first_difference);
        }
        if (const Rows idle = rows.where(changed == 0); !idle.empty()) {
            analysis_->note(
                "no_output", {{"rows", idle.size()}},
                "No buffer is changed by {}, so the compiler may have dropped the work, "
                "and there is no output to compare.",
                names_of(idle));
        } else if (!compared.empty() && !compared.find(differing > 0)) {
            analysis_->note(
                "outputs_agree", {{"largest_error_ppm", compared.max(output_error)}},
                "The outputs agree {}.",
                compared.find(outputs == "close")
                    ? fmt::format("to {:.2g} of their size", 1e-6 * compared.max(output_error))
                    : "bit for bit");
        }
        if (rows.with({time_ms}).by({arguments}).size() > 1 && compared.empty()) {
            analysis_->note("not_compared", {},
                            "Outputs and times are compared only between variants that have the "
                            "same arguments.");
        }
        if (const Rows unsound = rows.where(not_finite > 0); !unsound.empty()) {
            analysis_->note(
                "not_finite", {{"rows", unsound.size()}},
                "NaN or infinity is in the buffers after {}; other inputs may take another time.",
                names_of(unsound));
        }
    }

    void explain_code() const {
        const Rows& rows = analysis_->rows;
        if (const Rows spilling = rows.where(spill_bytes > 0); !spilling.empty()) {
            analysis_->note("spills",
                            {{"rows", spilling.size()}, {"most_bytes", spilling.max(spill_bytes)}},
                            "Registers spill to local memory in {}, up to {:.0f} bytes.",
                            names_of(spilling), spilling.max(spill_bytes));
        }
        for (const Rows& same : alike_in_code(rows)) {
            analysis_->note("same_code", {{"rows", same.size()}},
                            "{} compile to the same machine code.", names_of(same));
        }
        const Row brief = rows.least(time_ms / empty_ms);
        analysis_->note(brief[time_ms] < 20 * brief[empty_ms] ? brief : Row{}, "short", {empty_ms},
                        "The times include the launch: a kernel that does nothing reads {}, which "
                        "is {:.0f}% of the time of {}.",
                        duration_text(brief[empty_ms]), 100 * empty_ms / time_ms, name_of(brief));
    }

  private:
    [[nodiscard]] std::string names_of(const Rows& rows) const {
        return first_few(each(rows, [&](Row row) { return name_of(row); }), 4);
    }

    static std::string rates_of(Row row) {
        Strings rates;
        if (row[gb_per_s] > 0) {
            rates.push_back(number_text(row[gb_per_s], row[gb_per_s] < 100 ? 2 : 0) + " GB/s");
            if (row[l2] == "cold" && row[pin_rate] > 0) {
                rates.push_back(
                    fmt::format("{:.0f}% of DRAM's pin rate", 100 * row[gb_per_s / pin_rate]));
            }
        }
        if (row[gflop_per_s] > 0) {
            rates.push_back(number_text(row[gflop_per_s], row[gflop_per_s] < 100 ? 2 : 0) +
                            " GFLOP/s");
        }
        return rates.empty() ? "" : " (" + join(rates, ", ") + ")";
    }

    Analysis* analysis_;
    Strings axes_;
};

}  // namespace

std::vector<Rows> alike_in_code(const Rows& rows) {
    std::vector<Rows> groups =
        rows.where(code_hash != "").by({code_hash, grid, block, arguments, shared_bytes, l2.name});
    std::erase_if(groups, [](const Rows& group) { return group.size() < 2; });
    return groups;
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    const Explainer explainer(analysis);
    rows.set(gb_per_s, 1e-6 * bytes / time_ms);
    rows.set(gflop_per_s, 1e-6 * flops / time_ms);
    analysis.expect("kernel.complete", present({time_ms}));
    analysis.expect("kernel.outputs_agree", at_most(differing, 0).if_any());
    analysis.expect("kernel.slower_than_nothing",
                    at_least(time_ms, empty_ms, {0.001, 0.3}).if_any());
    explain_missing_rows(analysis, "kernel", time_ms,
                         [&](Row row) { return explainer.name_of(row); });
    for (const Rows& alike : rows.where(time_ms > 0).by({arguments, l2.name})) {
        explainer.compare_times(alike);
    }
    explainer.compare_outputs();
    explainer.explain_code();
}

}  // namespace gpuprobe::snippet::kernel
