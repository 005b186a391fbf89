#include "gpuprobe/model/expression.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "gpuprobe/error.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

using Code = Expression::Code;
using Type = Expression::Type;

constexpr std::int64_t least_value = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t most_value = std::numeric_limits<std::int64_t>::max();

/// Each level of nesting can hold back one operand for each precedence, and a first argument.
constexpr std::size_t most_operands = 13 * (Expression::most_nesting + 1);

[[noreturn]] void fail(const char* cause, std::int64_t a, const char* symbol, std::int64_t b) {
    throw bad_input(std::string(cause) + " in " + std::to_string(a) + " " + symbol + " " +
                    std::to_string(b));
}

void require_divisor(std::int64_t a, const char* symbol, std::int64_t b) {
    if (b == 0 || (a == least_value && b == -1)) {
        fail(b == 0 ? "division by zero" : "overflow", a, symbol, b);
    }
}

void require_shift(std::int64_t a, const char* symbol, std::int64_t b) {
    if (b < 0 || b > 63) {
        fail("bad shift (the count must be from 0 to 63)", a, symbol, b);
    }
}

std::int64_t shifted_left(std::int64_t a, std::int64_t b) {
    require_shift(a, "<<", b);
    if (a < 0 || a > most_value >> b) {
        fail(a < 0 ? "bad shift (of a negative number)" : "overflow of the shift", a, "<<", b);
    }
    return a << b;
}

std::int64_t combined(Code code, std::int64_t a, std::int64_t b) {
    std::int64_t result = 0;
    const auto checked = [&](bool overflowed, const char* symbol) {
        if (overflowed) {
            fail("overflow", a, symbol, b);
        }
        return result;
    };
    switch (code) {
        case Code::times:
            return checked(__builtin_mul_overflow(a, b, &result), "*");
        case Code::plus:
            return checked(__builtin_add_overflow(a, b, &result), "+");
        case Code::minus:
            return checked(__builtin_sub_overflow(a, b, &result), "-");
        case Code::divide:
            require_divisor(a, "/", b);
            return a / b;
        case Code::remainder:
            require_divisor(a, "%", b);
            return a % b;
        case Code::shift_left:
            return shifted_left(a, b);
        case Code::shift_right:
            require_shift(a, ">>", b);
            return a >> b;
        case Code::less:
            return static_cast<std::int64_t>(a < b);
        case Code::less_equal:
            return static_cast<std::int64_t>(a <= b);
        case Code::greater:
            return static_cast<std::int64_t>(a > b);
        case Code::greater_equal:
            return static_cast<std::int64_t>(a >= b);
        case Code::equal:
            return static_cast<std::int64_t>(a == b);
        case Code::unequal:
            return static_cast<std::int64_t>(a != b);
        case Code::bit_and:
            return a & b;
        case Code::bit_xor:
            return a ^ b;
        case Code::least:
            return std::min(a, b);
        case Code::greatest:
            return std::max(a, b);
        default:
            return a | b;
    }
}

/// As C converts it to that many bits, which are signed if the count is negative.
std::int64_t narrowed(std::int64_t value, std::int64_t bits) {
    if (bits == 64 && value < 0) {
        throw bad_input("overflow: " + std::to_string(value) +
                        " would wrap around as 64 bits without a sign");
    }
    const std::int64_t unused = 64 - std::abs(bits);
    const std::uint64_t high = static_cast<std::uint64_t>(value) << unused;
    return bits < 0 ? static_cast<std::int64_t>(high) >> unused
                    : static_cast<std::int64_t>(high >> unused);
}

std::int64_t in_type(std::int64_t value, Type type) {
    if (type == Type::plain_int || type == Type::long_int) {
        return value;
    }
    return narrowed(value, type == Type::unsigned_int ? 32 : 64);
}

/// Unsigned arithmetic of 32 bits wraps around, as `threadIdx.x - 1` does in a kernel.
std::int64_t combined_in(Type type, Code code, std::int64_t a, std::int64_t b) {
    const bool shifts = code == Code::shift_left || code == Code::shift_right;
    if (type == Type::unsigned_int && shifts && (b < 0 || b > 31)) {
        fail("bad shift (the count must be from 0 to 31)", a,
             code == Code::shift_left ? "<<" : ">>", b);
    }
    if (type == Type::unsigned_int && code == Code::times) {
        return static_cast<std::uint32_t>(static_cast<std::uint64_t>(a) *
                                          static_cast<std::uint64_t>(b));
    }
    return in_type(combined(code, in_type(a, type), shifts ? b : in_type(b, type)), type);
}

std::int64_t reversed_bits(std::int64_t value) {
    std::int64_t reversed = 0;
    for (int bit = 0; bit < 32; ++bit) {
        reversed |= (value >> bit & 1) << (31 - bit);
    }
    return reversed;
}

/// Runs the program from `next`, which afterwards is one past the instruction that threw.
std::int64_t run(const std::vector<Expression::Instruction>& program, const Arguments& arguments,
                 std::size_t& next) {
    std::array<std::int64_t, most_operands> waiting;  // NOLINT(*-member-init): this is hot
    std::size_t depth = 0;
    std::int64_t top = 0;
    while (next < program.size()) {
        const auto [code, value, offset, type] = program[next++];
        const auto target = static_cast<std::size_t>(value);
        switch (code) {
            case Code::constant:
            case Code::variable:
                waiting[depth++] = top;
                top = code == Code::constant ? value : arguments[target];
                break;
            case Code::identity:
                top = in_type(top, type);
                break;
            case Code::cast:
                top = narrowed(top, value);
                break;
            case Code::absolute:
                top = top < 0 ? combined(Code::minus, 0, top) : top;
                break;
            case Code::reverse_bits:
                top = reversed_bits(top);
                break;
            case Code::count_bits:
                top = std::popcount(static_cast<std::uint32_t>(top));
                break;
            case Code::negate:
                top = combined_in(type, Code::minus, 0, top);
                break;
            case Code::complement:
                top = in_type(~top, type);
                break;
            case Code::logical_not:
            case Code::to_truth:
                top = static_cast<std::int64_t>((top != 0) == (code == Code::to_truth));
                break;
            case Code::logical_and:
            case Code::logical_or:
                if ((top != 0) == (code == Code::logical_or)) {
                    next = target;
                } else {
                    top = waiting[--depth];
                }
                break;
            case Code::condition:
                next = top == 0 ? target : next;
                top = waiting[--depth];
                break;
            case Code::jump:
                next = target;
                break;
            default:
                top = type == Type::plain_int ? combined(code, waiting[--depth], top)
                                              : combined_in(type, code, waiting[--depth], top);
        }
    }
    return top;
}

}  // namespace

std::int64_t Expression::at(const Arguments& arguments) const {
    std::size_t next = 0;
    try {
        return run(program_, arguments, next);
    } catch (const Error& error) {
        throw error.within(place_of(program_[next - 1].offset));
    }
}

int Expression::operations() const {
    int count = 0;
    for (const Instruction& instruction : program_) {
        switch (instruction.code) {
            case Code::constant:
            case Code::variable:
            case Code::identity:
            case Code::cast:
            case Code::jump:
            case Code::to_truth:
                break;
            case Code::divide:
            case Code::remainder:
                count += 3;
                break;
            default:
                ++count;
        }
    }
    return count;
}

std::string Expression::place_of(std::size_t offset) const {
    return in_quotes(text_) + ", column " + std::to_string(offset + 1);
}

}  // namespace gpuprobe
