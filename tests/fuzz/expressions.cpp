#include "gpuprobe/model/expression.hpp"
#include "tests/fuzz/fuzz.hpp"

/// An expression that is accepted means the same as its plain text, and as itself in parentheses.
void gpuprobe::fuzz::take(const std::string& input) {
    std::string plain;
    if (!accepts([&] { plain = Expression(input, lane_and_step).plain_text(); })) {
        return;
    }
    require(Expression(plain, lane_and_step).plain_text() == plain, "the text reads back");
    for (const Arguments arguments : {Arguments{0, 0}, Arguments{31, 1}, Arguments{7, 65535}}) {
        const auto outcome = [&](const std::string& text) {
            std::int64_t value = 0;
            const bool defined =
                accepts([&] { value = Expression(text, lane_and_step).at(arguments); });
            return std::pair(defined, value);
        };
        require(outcome(plain) == outcome(input), "the text has the same value");
        // It may then be past a limit.
        const auto enclosed = outcome("0+(" + plain + ")");
        require(!enclosed.first || enclosed == outcome(input), "it leaves one value on the stack");
    }
}
