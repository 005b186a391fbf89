#include "advise/advice.hpp"
#include "advise/tile_file.hpp"
#include "formats/encoding.hpp"
#include "tests/fuzz/fuzz.hpp"

/// Tile files: one that is accepted gets advice, which the search itself confirms from its text.
void gpuprobe::fuzz::take(const std::string& input) {
    accepts([&] { parse_access(input, "access"); });
    accepts([&] {
        const LayoutTask task = task_from(parse_tile(to_utf8(input), "tile"));
        if (task.tile.elements() <= 2048) {
            const Advice advice = advise(task);
            require(advice.best().wavefronts() >= advice.ideal_wavefronts(), "the bound holds");
            require(advice.best().layout.extra_bytes <= task.most.extra_bytes, "it fits");
        }
    });
}
