#include "render/terminal/view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/params.hpp"
#include "gpuprobe/names.hpp"
#include "gpuprobe/text.hpp"
#include "render/terminal/plots.hpp"

namespace gpuprobe {
namespace {

/// Findings are cut short before a plot gets less than this.
constexpr std::size_t fair_plot_lines = 8;

Lines heading_lines(const Result& result, const Screen& screen) {
    const bool measured = result.source == Source::measured;
    std::string origin = "PREDICTED by the model, not measured";
    if (measured) {
        const auto& device = result.environment.device;
        origin = "measured on " + (device ? device_text(*device) : "the host");
        if (!is_missing(result.health.clock_mhz)) {
            origin += fmt::format(", {:.0f} MHz", result.health.clock_mhz);
        }
    }
    const std::string title = result.probe + ", " + counted(result.table.rows(), "row") +
                              (result.partial ? ", PARTIAL" : "");
    return {screen.paint(clipped(title, screen.columns), Style::bold),
            screen.paint(clipped(origin, screen.columns), measured ? Style::cyan : Style::yellow),
            screen.paint(clipped(params_text(result.params), screen.columns), Style::faint)};
}

/// Each text under a dash, in at most `lines` lines: the last are cut to one line first, and then
/// left out and counted.
Lines bullet_lines(const Strings& texts, const Screen& screen, std::size_t lines) {
    std::vector<Lines> bullets;
    std::size_t total = 0;
    for (const std::string& text : texts) {
        bullets.push_back(wrapped(text, screen.columns, "- "));
        total += bullets.back().size();
    }
    for (std::size_t i = texts.size(); i-- > 0 && total > lines;) {
        total -= bullets[i].size() - 1;
        bullets[i] = {clipped("- " + texts[i], screen.columns)};
    }
    Lines result;
    for (const Lines& bullet : bullets) {
        append(result, bullet);
    }
    if (total > lines) {
        result.resize(lines - 1);
        result.push_back(
            clipped(fmt::format("  and {} more; see gpuprobe show", total - result.size()),
                    screen.columns));
    }
    return result;
}

Style verdict_style(Verdict verdict) {
    if (verdict == Verdict::inconclusive) {
        return Style::yellow;
    }
    return verdict == Verdict::pass ? Style::green : Style::red;
}

/// Checks that have one reason are said together. Those two verbs are for one check and for
/// several.
Strings unjudged_texts(const char* verb, const char* plural_verb,
                       const std::vector<CheckNote>& notes) {
    Strings reasons;
    std::map<std::size_t, Strings> ids;
    for (const CheckNote& note : notes) {
        ids[place_in(reasons, note.reason)].push_back(note.id);
    }
    for (const auto& [place, own] : ids) {
        reasons[place] =
            own.size() == 1 ? fmt::format("The check {} {}: {}.", own.front(), verb, reasons[place])
                            : fmt::format("{} checks {}: {}. They are {}.", own.size(), plural_verb,
                                          reasons[place], join_and(own));
    }
    return reasons;
}

Lines verdict_lines(const Calibration& calibration, const Screen& screen,
                    std::size_t trouble_lines) {
    const auto passed = std::ranges::count(calibration.checks, Verdict::pass, &Check::verdict);
    std::string line = fmt::format("Calibration: {}; {} of {} passed", verdict_text(calibration),
                                   passed, counted(calibration.checks.size(), "check"));
    if (!calibration.skipped_checks.empty()) {
        line += fmt::format(", {} skipped", calibration.skipped_checks.size());
    }
    if (!calibration.not_applicable.empty()) {
        line += fmt::format(", {} not applicable", calibration.not_applicable.size());
    }
    if (!calibration.baseline.empty()) {
        line += "; baseline " + calibration.baseline;
    }
    Lines lines{screen.paint(clipped(line, screen.columns), verdict_style(calibration.verdict))};
    append(lines, bullet_lines(trouble_texts(calibration), screen, trouble_lines));
    return lines;
}

}  // namespace

Lines view_lines(const Result& result, const Screen& screen, Fitting fitting, const Lines& footer) {
    const bool whole = fitting == Fitting::whole;
    Lines view = heading_lines(result, screen);
    Lines ending;
    if (result.source == Source::measured) {
        ending = verdict_lines(result.calibration, screen,
                               whole ? SIZE_MAX : std::max<std::size_t>(screen.lines / 8, 1));
    }
    append(ending, footer);

    std::size_t taken = view.size() + 1;  // the shell's prompt needs a line too
    for (const std::string& line : ending) {
        // A path is never cut, so it may run over several lines.
        taken += line.starts_with('\x1b') ? 1 : 1 + (width_of(line) - 1) / screen.columns;
    }
    const bool spaced = screen.lines >= 32;
    taken += spaced ? 3 : 0;
    const auto room_beyond = [&](std::size_t lines) {
        return screen.lines - std::min(screen.lines, taken + lines);
    };
    Strings texts;
    std::ranges::transform(result.findings, std::back_inserter(texts), &Finding::text);
    const Lines findings = bullet_lines(
        texts, screen, whole ? SIZE_MAX : std::max<std::size_t>(room_beyond(fair_plot_lines), 1));
    const std::size_t plot_room = room_beyond(findings.size());
    const Lines plot =
        plot_lines(result, screen, whole ? std::max(plot_room, 2 * fair_plot_lines) : plot_room);

    for (const Lines& part : {plot, findings, ending}) {
        if (spaced && !part.empty()) {
            view.emplace_back();
        }
        append(view, part);
    }
    return view;
}

std::string verdict_text(const Calibration& calibration) {
    const bool laws_only = calibration.verdict == Verdict::pass && calibration.baseline.empty();
    return name_of(calibration.verdict) + (laws_only ? " (laws only)" : "");
}

std::string check_text(const Check& check) {
    std::string text = name_of(check.verdict) + " " + check.id + ": " + check.detail;
    // Older results store a fragment, which lacks the figures.
    if (check.detail.ends_with('.') || is_missing(check.observed)) {
        return text;
    }
    return fmt::format("{} (observed {}, expected {} within {})", text,
                       number_text(check.observed, 3), number_text(check.expected, 3),
                       number_text(check.tolerance, 3));
}

Strings trouble_texts(const Calibration& calibration) {
    Strings texts;
    Strings causes;
    std::vector<const Check*> unjudged;
    for (const Check& check : calibration.checks) {
        if (check.verdict == Verdict::fail) {
            texts.push_back(check_text(check));
        } else if (check.verdict == Verdict::inconclusive && check.kind == CheckKind::health) {
            causes.push_back(check_text(check));
        } else if (check.verdict == Verdict::inconclusive) {
            unjudged.push_back(&check);
        }
    }
    append(texts, causes);
    if (unjudged.size() == 1) {
        texts.push_back(check_text(*unjudged.front()));
    } else if (!unjudged.empty()) {
        Strings ids;
        std::ranges::transform(unjudged, std::back_inserter(ids), &Check::id);
        texts.push_back(fmt::format("{} checks are inconclusive: {}.", ids.size(), join_and(ids)));
    }
    for (const CheckNote& warning : calibration.warnings) {
        texts.push_back("Warning: " + warning.reason + ".");
    }
    append(texts, unjudged_texts("was skipped", "were skipped", calibration.skipped_checks));
    append(texts,
           unjudged_texts("is not applicable", "are not applicable", calibration.not_applicable));
    return texts;
}

std::string device_text(const Device& device) {
    return fmt::format("{}, compute capability {}, {} SMs", device.name, device.compute_capability,
                       device.sms);
}

std::string params_text(const Params& params) {
    Strings parts;
    for (const Setting& setting : params.settings) {
        const auto* patterns = std::get_if<Patterns>(&setting.values);
        parts.push_back(setting.name + "=" +
                        (patterns != nullptr ? "(" + counted(patterns->size(), "pattern") + ")"
                                             : clipped(setting_text(setting), 32)));
    }
    return join(parts, " ");
}

}  // namespace gpuprobe
