#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gpuprobe/model/expression.hpp"
#include "gpuprobe/params.hpp"

/// The numbers, names and integer types of C, each at the front of a text.
namespace gpuprobe {

bool is_digit(char c);
bool is_name_character(char c);

/// Of `std::` or its kin.
std::size_t namespace_length(std::string_view text);

/// With dots and ::, so that threadIdx.x, std::min and 1.5 are each one word. It may be empty.
std::string_view word_at(std::string_view text);

bool is_c_name(std::string_view text);

/// The words that are no numbers, outside comments.
Strings names_in(std::string_view text);

/// An expression in parentheses, unless it is one word.
std::string as_operand(std::string_view text);

/// The length of the space and the comments there. Throws `bad_input` if one does not end.
std::size_t blank_length(std::string_view text);

struct Literal {
    std::int64_t value = 0;
    Expression::Type type = Expression::Type::plain_int;
    std::string text;  ///< in decimal, where that means the same
};

/// Throws `bad_input`.
Literal literal_of(std::string_view word);

struct IntegerType {
    int bits = -32;          ///< negative with a sign, and 1 for bool
    std::size_t length = 0;  ///< of its words, and of the space after them

    /// What arithmetic on it works in.
    [[nodiscard]] Expression::Type promoted() const;
    /// One that needs no header.
    [[nodiscard]] std::string name() const;
};

/// Such as `unsigned int`, `size_t` or `std::uint32_t`.
std::optional<IntegerType> integer_type_at(std::string_view text);

/// Of the built-in types and CUDA's vectors of them; else 0.
int size_of_type(std::string_view type);

}  // namespace gpuprobe
