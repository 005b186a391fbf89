#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprobe {

/// The names that an expression may use, and then their values.
using Variables = std::array<std::string_view, 2>;
using Arguments = std::array<std::int64_t, 2>;

inline constexpr Variables lane_and_step{"lane", "i"};
inline constexpr Variables row_and_col{"row", "col"};

/// An integer expression with C's operators and precedence, in signed 64-bit arithmetic.
class Expression {
  public:
    static constexpr std::size_t most_characters = 4096;
    /// Of parentheses, unary operators and conditionals together.
    static constexpr std::size_t most_nesting = 64;

    /// Throws `bad_input`, with the column.
    Expression(std::string_view text, Variables variables);

    /// Throws `bad_input`, with the column, for what C leaves undefined. As in C, an operand that
    /// &&, || or ?: passes over cannot fail.
    [[nodiscard]] std::int64_t at(Arguments arguments) const;

    /// As it was written, but on one line and with every number in decimal.
    [[nodiscard]] const std::string& plain_text() const { return plain_text_; }

    /// What it costs to work out: an operator counts 1, and / and % count 3.
    [[nodiscard]] int operations() const;

    enum class Code : std::uint8_t {
        constant,
        variable,
        negate,
        complement,
        logical_not,
        identity,
        times,
        divide,
        remainder,
        plus,
        minus,
        shift_left,
        shift_right,
        less,
        less_equal,
        greater,
        greater_equal,
        equal,
        unequal,
        bit_and,
        bit_xor,
        bit_or,
        /// These jump to `value`: the first two if the left operand decides, the third on 0.
        logical_and,
        logical_or,
        condition,
        jump,
        to_truth,
    };
    /// One of a program for a stack machine.
    struct Instruction {
        Code code = Code::constant;
        std::int64_t value = 0;
        std::size_t offset = 0;  ///< in the text
    };

  private:
    class Parser;
    [[nodiscard]] std::string place_of(std::size_t offset) const;

    std::string text_;
    std::string plain_text_;
    std::vector<Instruction> program_;
};

}  // namespace gpuprobe
