#include "model/c_words.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "core/warnings.hpp"
#include "gpuprobe/error.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_name_character(char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::size_t namespace_length(std::string_view text) {
    for (const std::string_view space : {"cuda::std::", "std::", "::"}) {
        if (text.starts_with(space)) {
            return space.size();
        }
    }
    return 0;
}

std::string_view word_at(std::string_view text) {
    const std::size_t start = namespace_length(text);
    const std::string_view rest = text.substr(start);
    return {text.begin(),
            std::ranges::find_if(rest, [](char c) { return !is_name_character(c) && c != '.'; })};
}

bool is_c_name(std::string_view text) {
    return !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, is_name_character);
}

Strings names_in(std::string_view text) {
    Strings names;
    for (text.remove_prefix(blank_length(text)); !text.empty();
         text.remove_prefix(blank_length(text))) {
        const std::string_view word = word_at(text);
        if (!word.empty() && !is_digit(word.front())) {
            names.emplace_back(word);
        }
        text.remove_prefix(std::max<std::size_t>(word.size(), 1));
    }
    return names;
}

std::string as_operand(std::string_view text) {
    return word_at(text) == text ? std::string(text) : "(" + std::string(text) + ")";
}

std::size_t blank_length(std::string_view text) {
    for (std::size_t at = 0;;) {
        at = std::min(text.find_first_not_of(" \t\r\n", at), text.size());
        if (text.substr(at).starts_with("//")) {
            at = text.find('\n', at);
        } else if (text.substr(at).starts_with("/*")) {
            at = text.find("*/", at + 2);
            if (at == std::string_view::npos) {
                throw bad_input("this '/*' has no '*/'");
            }
            at += 2;
        } else {
            return at;
        }
    }
}

Literal literal_of(std::string_view word) {
    const std::string lower = canonical(word);
    std::string_view digits = lower;
    int base = digits.starts_with('0') ? 8 : 10;
    if (digits.starts_with("0x") || digits.starts_with("0b")) {
        base = digits[1] == 'x' ? 16 : 2;
        digits.remove_prefix(2);
    }
    std::int64_t value = 0;
    const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), value, base);
    if (error == std::errc::result_out_of_range) {
        throw bad_input("overflow: " + in_quotes(word) + " does not fit 64 bits with a sign");
    }
    const std::string suffix(stop, digits.end());
    constexpr std::array suffixes{"", "u", "l", "ll", "ul", "lu", "ull", "llu"};
    if (error != std::errc{} || std::ranges::find(suffixes, suffix) == suffixes.end()) {
        throw bad_input(in_quotes(word) + " is not a whole number as C writes them");
    }
    if (base == 8 && value >= 8) {
        warn(in_quotes(word) + " begins with 0, so as in C it is octal, and is read as " +
             std::to_string(value));
    }
    const bool is_unsigned = suffix.find('u') != std::string::npos;
    const bool has_l = suffix.find('l') != std::string::npos;
    if (suffix.empty() && base != 10 && value > INT32_MAX && value <= UINT32_MAX) {
        // Beside an unsigned value it is unsigned, which the same number in decimal is not.
        return {value, Expression::Type::plain_int, std::string(word)};
    }
    const bool is_long = has_l || value > (is_unsigned ? UINT32_MAX : INT32_MAX);
    return {value, static_cast<Expression::Type>((is_long ? 2 : 0) + (is_unsigned ? 1 : 0)),
            std::to_string(value) + (is_unsigned ? "u" : "") + (has_l ? "l" : "")};
}

Expression::Type IntegerType::promoted() const {
    using enum Expression::Type;
    if (std::abs(bits) == 64) {
        return bits > 0 ? unsigned_long : long_int;
    }
    return bits == 32 ? unsigned_int : plain_int;
}

std::string IntegerType::name() const {
    const std::map<int, std::string> names{
        {1, "bool"},      {-8, "signed char"},    {8, "unsigned char"},
        {-16, "short"},   {16, "unsigned short"}, {-32, "int"},
        {32, "unsigned"}, {-64, "long"},          {64, "unsigned long"}};
    return names.at(bits);
}

std::optional<IntegerType> integer_type_at(std::string_view text) {
    // 0 for a word that says nothing of the size.
    static const std::map<std::string_view, int> sizes{
        {"const", 0},     {"signed", 0},    {"unsigned", 0},    {"int", 0},       {"bool", 1},
        {"char", -8},     {"short", -16},   {"long", -64},      {"int8_t", -8},   {"uint8_t", 8},
        {"int16_t", -16}, {"uint16_t", 16}, {"ushort", 16},     {"int32_t", -32}, {"uint32_t", 32},
        {"uint", 32},     {"int64_t", -64}, {"ptrdiff_t", -64}, {"uint64_t", 64}, {"size_t", 64}};
    IntegerType type;
    bool is_unsigned = false;
    for (;;) {
        const std::string_view word = word_at(text.substr(type.length));
        const auto size = sizes.find(word.substr(namespace_length(word)));
        if (size == sizes.end()) {
            break;
        }
        is_unsigned = is_unsigned || word == "unsigned";
        type.bits = size->second != 0 ? size->second : type.bits;
        type.length += word.size();
        type.length += blank_length(text.substr(type.length));
    }
    type.bits = is_unsigned ? std::abs(type.bits) : type.bits;
    return type.length > 0 ? std::optional(type) : std::nullopt;
}

int size_of_type(std::string_view type) {
    static const std::map<std::string_view, int> scalars{
        {"float", 4},     {"double", 8},         {"half", 2},
        {"half_t", 2},    {"bfloat16", 2},       {"bfloat16_t", 2},
        {"uchar", 1},     {"ulong", 8},          {"longlong", 8},
        {"ulonglong", 8}, {"fp8_e4m3", 1},       {"fp8_e5m2", 1},
        {"cuComplex", 8}, {"cuFloatComplex", 8}, {"cuDoubleComplex", 16}};
    for (const std::string_view prefix : {"cutlass::", "__", "nv_"}) {
        type.remove_prefix(type.starts_with(prefix) ? prefix.size() : 0);
    }
    const auto scalar = [](std::string_view name) {
        const std::optional<IntegerType> integer = integer_type_at(name);
        if (integer && integer->length == name.size()) {
            return (std::abs(integer->bits) + 7) / 8;
        }
        return scalars.contains(name) ? scalars.at(name) : 0;
    };
    const int count = type.empty() ? 0 : type.back() - '0';
    return scalar(type) == 0 && count >= 1 && count <= 4
               ? count * scalar(type.substr(0, type.size() - 1))
               : scalar(type);
}

}  // namespace gpuprobe
