#include "gpuprobe/model/expression.hpp"

#include <limits>

#include "gpuprobe/error.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

using Code = Expression::Code;

constexpr std::int64_t least_value = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t most_value = std::numeric_limits<std::int64_t>::max();

/// Each level of nesting can hold back one operand for each precedence.
constexpr std::size_t most_operands = 12 * (Expression::most_nesting + 1);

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
        default:
            return a | b;
    }
}

/// Runs the program from `next`, which afterwards is one past the instruction that threw.
std::int64_t run(const std::vector<Expression::Instruction>& program, Arguments arguments,
                 std::size_t& next) {
    std::array<std::int64_t, most_operands> waiting;  // NOLINT(*-member-init): this is hot
    std::size_t depth = 0;
    std::int64_t top = 0;
    while (next < program.size()) {
        const auto [code, value, offset] = program[next++];
        const auto target = static_cast<std::size_t>(value);
        switch (code) {
            case Code::constant:
            case Code::variable:
                waiting[depth++] = top;
                top = code == Code::constant ? value : arguments[target];
                break;
            case Code::identity:
                break;
            case Code::negate:
                top = combined(Code::minus, 0, top);
                break;
            case Code::complement:
                top = ~top;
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
                top = combined(code, waiting[--depth], top);
        }
    }
    return top;
}

}  // namespace

std::int64_t Expression::at(Arguments arguments) const {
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
