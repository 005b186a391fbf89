#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprobe {

std::string_view trim(std::string_view text);

/// With a plain space for each no-break, thin or zero-width one, as text from a page has them.
std::string with_plain_spaces(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
/// At the commas outside parentheses and C's comments, as between a function's arguments.
std::vector<std::string_view> split_arguments(std::string_view text);
std::string join(std::span<const std::string> parts, std::string_view separator);
/// "a", "a and b", "a, b and c".
std::string join_and(std::span<const std::string> items);
/// "a, b and 3 more", if there are over `most`.
std::string first_few(std::span<const std::string> items, std::size_t most);
/// As the value of a list of `TextDomain`.
std::string joined_texts(std::span<const std::string> texts);

/// Where the word is among the others, at whose end it is put if it is new.
std::size_t place_in(std::vector<std::string>& words, const std::string& word);

/// A name as it is compared: trimmed, in lower case, with underscores for hyphens.
std::string canonical(std::string_view name);

/// "unknown WHAT 'NAME'", then the nearest of `known` if one is near, or else all of them.
std::string unknown_name(std::string_view what, std::string_view name,
                         std::span<const std::string> known);

/// A user's text for a message: in quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);

/// As sh reads it for one word.
std::string shell_word(const std::string& word);

/// `value` to at most `decimals` places, without trailing zeros; "-" if it is missing.
std::string number_text(double value, int decimals = 6);

/// "16,384".
std::string count_text(std::size_t count);

/// "512 B", "1.5 KiB", "235 KiB".
std::string size_text(double bytes);
template <std::integral Integer>
std::string size_text(Integer bytes) {
    return size_text(static_cast<double>(bytes));
}

/// "1 row", "16,384 rows".
std::string counted(std::size_t count, std::string_view noun);

/// Whole numbers in the syntax of --set, such as "1..3, 8..64:8"; "..." after `most_parts` parts.
std::string ranges_text(std::span<const double> values, std::size_t most_parts = 6);
/// The same in words, such as "1 to 3 and 8 to 64 in steps of 8"; the rest are counted.
std::string sequence_text(std::span<const double> values, std::size_t most_parts = 6);

/// With a capital, to begin a sentence.
std::string capitalised(std::string text);

}  // namespace gpuprobe
