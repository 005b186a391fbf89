#include <fmt/format.h>

#include <cmath>

#include "advise/advice_output.hpp"
#include "gpuprobe/text.hpp"
#include "render/terminal/plots.hpp"
#include "render/terminal/tables.hpp"
#include "render/terminal/view.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t picture_lines = 12;
constexpr std::size_t most_listed = 16;

Lines heading_lines(const Advice& advice, const Verification& verification, const Screen& screen) {
    const auto& block = advice.task.block;
    Lines lines{
        screen.paint("A tile of " + shape_text(advice.task.tile) +
                         (block ? ", in a block of " + counted(block->warps(), "warp") : ""),
                     Style::bold)};
    if (advice.task.accesses.empty()) {
        return lines;
    }
    const bool measured = verification.device && was_measured(advice);
    std::string origin = measured ? "measured on " + device_text(*verification.device)
                                  : "PREDICTED by the model, not measured";
    if (verification.error && verification.error->code() == Exit::no_gpu) {
        origin += std::string(": ") + verification.error->what();
    }
    for (const std::string& line : wrapped(origin, screen.columns)) {
        lines.push_back(screen.paint(line, measured ? Style::cyan : Style::yellow));
    }
    return lines;
}

Lines access_lines(const Advice& advice) {
    std::vector<Strings> rows{{"access", "steps", "weight", "bound", "plain", "best"}};
    const std::size_t count = advice.task.accesses.size();
    for (std::size_t place = 0; place < std::min(count, most_listed); ++place) {
        const TileAccess& one = advice.task.accesses[place];
        rows.push_back({fmt::format("{}  {}{}{}", place, access_text(one.access),
                                    one.name.empty() ? "" : ", ", clipped(one.name, 24)),
                        std::to_string(one.steps.size()), number_text(one.weight),
                        number_text(advice.plain.accesses[place].ideal_wavefronts),
                        number_text(advice.plain.accesses[place].wavefronts),
                        number_text(advice.choice().accesses[place].wavefronts)});
    }
    Lines lines = table_lines(rows, 1);
    if (count > most_listed) {
        lines.push_back(fmt::format("... and {} more; see --json", count - most_listed));
    }
    return lines;
}

/// A few are spelt out, and more are ranges.
std::string lane_list(const std::vector<int>& lanes) {
    if (lanes.size() > 8) {
        return ranges_text(std::vector<double>(lanes.begin(), lanes.end()), warp_lanes);
    }
    Strings numbers;
    std::ranges::transform(lanes, std::back_inserter(numbers),
                           [](int lane) { return std::to_string(lane); });
    return join(numbers, ", ");
}

Lines conflict_lines(const Advice& advice, const Screen& screen) {
    const std::vector<Conflict> conflicts = advice.conflicts_of(advice.plain);
    Lines lines;
    for (const Conflict& conflict :
         std::span(conflicts).first(std::min(conflicts.size(), most_listed))) {
        const auto& [bank, words, lanes] = conflict.collision;
        append(
            lines,
            wrapped(fmt::format(
                        "Plain layout, access {}, step {}{}: lanes {} collide in bank {}, {} ways.",
                        conflict.access, conflict.step,
                        advice.task.block ? fmt::format(", warp {}", conflict.warp) : "",
                        lane_list(lanes), bank, words),
                    screen.columns));
    }
    if (!conflicts.empty()) {
        const Conflict& worst = conflicts.front();
        Stacks picture = lanes_over_banks(advice.task.accesses[worst.access].access, worst.lanes);
        picture.caption = fmt::format("Access {}, {}", worst.access, picture.caption);
        append(lines, stack_lines(picture, screen, picture_lines));
    }
    return lines;
}

Lines ranking_lines(const Advice& advice) {
    const bool measured = was_measured(advice);
    std::vector<Strings> rows{
        {"", "layout", "wavefronts", "measured cycles", "extra bytes", "operations"},
        {"", "lower bound", number_text(advice.ideal_wavefronts()), "", "", ""}};
    const auto add = [&](const std::string& rank, const Candidate& one) {
        const double cycles = one.measured_cycles();
        rows.push_back({rank, one.layout.name, number_text(one.wavefronts()),
                        is_missing(cycles) ? "-" : fmt::format("{:.1f}", cycles),
                        std::to_string(one.layout.extra_bytes),
                        std::to_string(one.layout.operations)});
    };
    for (std::size_t i = 0; i < advice.candidates.size(); ++i) {
        add(std::to_string(i + 1), advice.candidates[i]);
    }
    if (advice.current) {
        add("", *advice.current);
    }
    if (advice.best().layout.family != Family::plain) {
        add("", advice.plain);
    }
    for (Strings& row : rows) {
        row.erase(row.begin() + 3, row.begin() + (measured ? 3 : 4));
    }
    return table_lines(rows, 2);
}

Lines ending_lines(const Advice& advice, const Verification& verification, const Screen& screen) {
    Lines lines;
    double residual = advice.plain.largest_residual_cycles;
    for (const Candidate& one : advice.candidates) {
        residual = std::fmax(residual, one.largest_residual_cycles);
    }
    if (advice.current) {
        residual = std::fmax(residual, advice.current->largest_residual_cycles);
    }
    if (!is_missing(residual)) {
        append(lines,
               wrapped(
                   fmt::format("No measured step is further than {:.2f} cycle from its prediction.",
                               std::ceil(100 * residual) / 100),
                   screen.columns));
    }
    for (const std::string& remark : verification.remarks) {
        append(lines, wrapped(remark, screen.columns, "- "));
    }
    for (const std::string& line : wrapped(join(verdict_texts(advice), " "), screen.columns)) {
        lines.push_back(
            screen.paint(line, advice.choice().reaches_bound() ? Style::green : Style::yellow));
    }
    return lines;
}

}  // namespace

Lines advice_lines(const Advice& advice, const Verification& verification, const Screen& screen) {
    const bool has_lanes = !advice.task.accesses.empty();
    std::vector<Lines> parts{has_lanes ? access_lines(advice) : Lines{},
                             conflict_lines(advice, screen)};
    // Code is never wrapped or cut, so that it can be pasted.
    for (std::size_t i = 0; i < advice.candidates.size(); ++i) {
        const Candidate& one = advice.candidates[i];
        parts.push_back(
            {screen.paint(fmt::format("// {}. {}", i + 1, one.layout.name), Style::bold)});
        append(parts.back(), code_lines(advice, one));
    }
    parts.insert(parts.end(), {has_lanes ? ranking_lines(advice) : Lines{},
                               ending_lines(advice, verification, screen)});
    Lines lines = heading_lines(advice, verification, screen);
    for (const Lines& part : parts) {
        if (!part.empty()) {
            lines.emplace_back();
            append(lines, part);
        }
    }
    return lines;
}

}  // namespace gpuprobe
