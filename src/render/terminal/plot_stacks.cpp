#include <algorithm>

#include "render/terminal/plots.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t slot_width = 4;

/// Slots that share a ruler. A window that is too narrow for all gets several bands.
struct Band {
    std::size_t first = 0;
    std::size_t count = 0;
    std::size_t margin = 0;

    [[nodiscard]] std::size_t height_of(const Stacks::Layer& layer) const {
        return std::ranges::max(std::span(layer.slots).subspan(first, count), {}, &Strings::size)
            .size();
    }
};

/// A stack higher than `most` ends in the count of what is left out.
Lines layer_lines(const Stacks::Layer& layer, Band band, std::size_t most, const Screen& screen) {
    Lines lines;
    for (std::size_t level = std::min(band.height_of(layer), most); level-- > 0;) {
        std::string line = padded_right(level == 0 ? layer.name : "", band.margin);
        for (const Strings& stack : std::span(layer.slots).subspan(band.first, band.count)) {
            std::string label = level < stack.size() ? stack[level] : "";
            if (level + 1 == most && stack.size() > most) {
                label = "+" + std::to_string(stack.size() - level);
            }
            const std::string cell = padded_left(label, slot_width);
            line += stack.size() > 1 && !label.empty() ? screen.paint(cell, Style::red) : cell;
        }
        lines.push_back(line);
    }
    return lines;
}

Lines lines_up_to(const Stacks& stacks, const Screen& screen, std::size_t most) {
    const std::size_t slots = stacks.layers.front().slots.size();
    Band band{0, slots, stacks.slot_name.size()};
    for (const Stacks::Layer& layer : stacks.layers) {
        band.margin = std::max(band.margin, layer.name.size());
    }
    while (band.count % 2 == 0 && band.margin + band.count * slot_width > screen.columns) {
        band.count /= 2;
    }
    const bool is_cut = std::ranges::any_of(stacks.layers, [&](const Stacks::Layer& layer) {
        return std::ranges::any_of(layer.slots,
                                   [&](const Strings& stack) { return stack.size() > most; });
    });
    Lines lines =
        wrapped(stacks.caption + (is_cut ? "; +N stands for N more" : ""), screen.columns);
    for (; band.first < slots; band.first += band.count) {
        const std::size_t before = lines.size();
        for (const Stacks::Layer& layer : stacks.layers) {
            append(lines, layer_lines(layer, band, most, screen));
        }
        std::string ruler = padded_right(stacks.slot_name, band.margin);
        for (std::size_t slot = band.first; slot < band.first + band.count; ++slot) {
            ruler += padded_left(std::to_string(slot * stacks.slot_step), slot_width);
        }
        if (lines.size() > before) {
            lines.push_back(screen.paint(ruler, Style::faint));
        }
    }
    return lines;
}

}  // namespace

Lines stack_lines(const Stacks& stacks, const Screen& screen, std::size_t lines) {
    Lines picture;
    for (std::size_t most = 8; most >= 2 && !stacks.layers.empty(); --most) {
        picture = lines_up_to(stacks, screen, most);
        if (picture.size() <= lines) {
            break;
        }
    }
    return picture;
}

}  // namespace gpuprobe
