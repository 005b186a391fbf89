#include "gpuprobe/analysis.hpp"

#include "checks/claims.hpp"
#include "gpuprobe/model/peaks.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {

Analysis::Analysis(Result& result, Claims* claims)
    : params(result.params),
      device(result.environment.device.value_or(Device{})),
      health(result.health),
      rows(result.table),
      is_measured(claims != nullptr),
      result_(&result),
      claims_(claims) {}

void Analysis::expect(const std::string& id, const Rows& of, const Claim& claim) {
    if (is_measured) {
        claims_->add(id, of, claim);
    }
}

void Analysis::expect_uninterrupted(const std::string& id, const Rows& of,
                                    const std::vector<Formula>& figures) {
    Formula is_whole = true;
    for (const Formula& figure : figures) {
        is_whole = is_whole && known(figure);
    }
    expect("health.interrupted", of,
           holds(is_whole,
                 "The GPU kept switching to another process, which left ROWS without a figure."));
    expect(id, of.where(is_whole), present(figures));
}

std::optional<Law> Analysis::law(const std::string& id) {
    return is_measured ? claims_->judge_law(id) : std::nullopt;
}

void Analysis::skip(std::string id, std::string reason) {
    if (is_measured) {
        claims_->judge().skip(std::move(id), std::move(reason));
    }
}

void Analysis::not_applicable(std::string id, std::string reason) {
    if (is_measured) {
        claims_->judge().not_applicable(std::move(id), std::move(reason));
    }
}

void Analysis::expect_agreement(const Number& stored, const Formula& worked_out, double share) {
    expect("rows.consistent",
           holds(!(magnitude(worked_out / stored - 1) > share),
                 "The time and the rate disagree in ROWS, so the file was damaged."));
}

void Analysis::distrust(const Rows& of, const std::string& reason) {
    for (const Row row : of) {
        result_->distrusted_rows.emplace(row.index(), reason);
    }
}

void Analysis::follow_clock(const Rows& of) {
    // A sudden load makes a steady clock dip by up to 3%, which every such law allows.
    constexpr double least_step = 0.04;
    if (health.clock_max_mhz > (1 + least_step) * health.clock_min_mhz) {
        distrust(of, "the clock moved between " + number_text(health.clock_min_mhz, 0) + " and " +
                         number_text(health.clock_max_mhz, 0) + " MHz");
    }
}

Formula Analysis::dram_bound(const Rows& of, const Formula& gb_per_s, const Number& pin_gb_per_s) {
    const Formula share = gb_per_s / pin_gb_per_s;
    if (is_measured && !has_exact_pin_rate(device) && of.max(share) > 1.01) {
        claims_->judge().warn("health.pin_rate",
                              "DRAM ran at " + number_text(100 * of.max(share), 0) +
                                  "% of the pin rate that the driver's memory clock gives; it may "
                                  "be overclocked, or that clock wrong");
    }
    return [this, &pin_gb_per_s](Row row) {
        return most_dram_gb_per_s(device, row[pin_gb_per_s], health.clock_max_mhz);
    };
}

void Analysis::add_note(Row row, const std::string& id, const std::vector<Evidence>& values,
                        std::string text, bool is_footnote) {
    Finding finding{id, std::move(text)};
    for (const Evidence& one : values) {
        const Values own =
            one.column.empty() ? one.values : Evidence(row.record({one.column})).values;
        finding.values.insert(finding.values.end(), own.begin(), own.end());
    }
    std::vector<Finding>& all = result_->findings;
    all.insert(is_footnote ? all.end() : all.begin() + notes_++, std::move(finding));
}

void Analysis::fact(Fact entry) {
    result_->facts.push_back(std::move(entry));
}

void Analysis::fact(Topic topic, const std::string& id, const Rows& of, const Metric& metric,
                    const Strings& columns, const Record& further, const Formula& share_of_limit) {
    for (const Row row : of) {
        fact({topic, id, row.record(columns) + further, row[metric], metric.column.unit,
              std::fmax(row[metric.spread], 0), row[share_of_limit]});
    }
}

std::function<void(Analysis&)> model_note(std::string id, std::string text) {
    return [id = std::move(id), text = std::move(text)](Analysis& analysis) {
        analysis.note(id, {}, text);
    };
}

bool baseline_is_required(const Params& params) {
    return !params.has(baseline_parameter()) || params[baseline_parameter()] == "required";
}

}  // namespace gpuprobe
