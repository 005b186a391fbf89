#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprobe {

/// The names that an expression may use, and then their values. A name with a dot is one of CUDA's,
/// and unsigned.
using Variables = std::array<std::string_view, 12>;
using Arguments = std::array<std::int64_t, 12>;

inline constexpr Variables lane_and_step{"lane", "i"};
inline constexpr Variables row_and_col{"row", "col"};
/// Those of a thread in a block.
inline constexpr Variables thread_and_step{
    "lane",        "i",           "warp",       "tid",        "threadIdx.x",
    "threadIdx.y", "threadIdx.z", "blockDim.x", "blockDim.y", "blockDim.z"};

/// Further names, each with what it stands for: a number, or a `plain_text` in parentheses.
using Definitions = std::map<std::string, std::string, std::less<>>;

/// An integer expression as a kernel has it, with C's operators, precedence and conversions. Signed
/// arithmetic is 64 bits wide.
class Expression {
  public:
    static constexpr std::size_t most_characters = 4096;
    /// Of parentheses, unary operators and conditionals together.
    static constexpr std::size_t most_nesting = 64;

    /// Throws `bad_input`, with the column.
    Expression(std::string_view text, const Variables& variables,
               const Definitions& definitions = {});

    /// Throws `bad_input`, with the column, for what C leaves undefined. As in C, an operand that
    /// &&, || or ?: passes over cannot fail.
    [[nodiscard]] std::int64_t at(const Arguments& arguments) const;

    /// As it was written, but on one line, without comments, with every number in decimal and with
    /// each definition in its place.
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
        cast,  ///< to `value` bits, which are signed if that is negative
        absolute,
        reverse_bits,
        count_bits,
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
        least,
        greatest,
        /// These jump to `value`: the first two if the left operand decides, the third on 0.
        logical_and,
        logical_or,
        condition,
        jump,
        to_truth,
    };
    /// In the order in which C converts them. Narrower types have become int.
    enum class Type : std::uint8_t { plain_int, unsigned_int, long_int, unsigned_long };
    /// One of a program for a stack machine.
    struct Instruction {
        Code code = Code::constant;
        std::int64_t value = 0;
        std::size_t offset = 0;       ///< in the text
        Type type = Type::plain_int;  ///< that it works in
    };

  private:
    class Parser;
    [[nodiscard]] std::string place_of(std::size_t offset) const;

    std::string text_;
    std::string plain_text_;
    std::vector<Instruction> program_;
};

}  // namespace gpuprobe
