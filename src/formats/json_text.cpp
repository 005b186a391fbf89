#include "formats/json_text.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "gpuprobe/error.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t most_depth = 32;
constexpr std::size_t most_keys = 1024;

/// Without the cost of `canonical`, since a large result has millions of keys.
bool same_key(std::string_view a, std::string_view b) {
    const auto folded = [](char c) {
        const char letter = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
        return letter == '-' ? '_' : letter;
    };
    return std::ranges::equal(a, b, {}, folded, folded);
}

class Scanner {
  public:
    Scanner(std::string& text, std::string_view wanted) : text_(&text), wanted_(wanted) {}

    std::optional<ArraySpan> run() {
        std::string& text = *text_;
        while (at_ < text.size()) {
            const char c = text[at_];
            if (c == ' ' || c == '\n' || c == '\r' || c == '\t') {
                ++at_;
            } else if (c == '#' || (c == '/' && text[at_ + 1] == '/')) {
                blank_to(std::min(text.find_first_of("\r\n", at_), text.size()));
            } else if (c == '/' && text[at_ + 1] == '*') {
                const std::size_t end = text.find("*/", at_ + 2);
                if (end == std::string::npos) {
                    throw error("this comment never ends");
                }
                blank_to(end + 2);
            } else {
                take_token(c);
            }
        }
        return found_;
    }

  private:
    struct Bracket {
        std::size_t offset = 0;
        std::size_t first_key = 0;
        std::size_t items = 0;
    };

    [[nodiscard]] Error error(const std::string& message) const {
        return bad_input(place_in(*text_, at_) + ": " + message);
    }

    void blank_to(std::size_t end) {
        for (; at_ < end; ++at_) {
            (*text_)[at_] = (*text_)[at_] == '\n' ? '\n' : ' ';
        }
    }

    void take_token(char c) {
        const std::size_t start = at_;
        const bool closes = c == '}' || c == ']';
        const bool begins_item = (previous_ == ',' || previous_ == '[') && !closes && c != ',';
        if (begins_item && !open_.empty() && ++open_.back().items > most_rows) {
            throw error("this array is past the limit of " + counted(most_rows, "item"));
        }
        if (c == '"') {
            take_string();
        } else if (c == ':' && previous_ == '"' && !open_.empty()) {
            take_key();
        } else if (c == '{' || c == '[') {
            if (open_.size() == most_depth) {
                throw error("the nesting is past the limit of 32 levels");
            }
            open_.push_back({at_, keys_.size()});
        } else if (closes && !open_.empty()) {
            close_bracket();
        }
        previous_ = c;
        previous_at_ = start;
        ++at_;
    }

    void take_string() {
        const std::string_view text = *text_;
        std::size_t end = at_ + 1;
        for (; end < text.size() && text[end] != '"'; ++end) {
            end += text[end] == '\\' ? 1 : 0;
        }
        last_string_ = text.substr(at_ + 1, end - at_ - 1);
        at_ = end;
    }

    void take_key() {
        const bool padded = last_string_.starts_with(' ') || last_string_.ends_with(' ');
        const std::string_view key = padded ? trim(last_string_) : last_string_;
        const auto siblings = std::span(keys_).subspan(open_.back().first_key);
        if (std::ranges::any_of(siblings, [&](auto other) { return same_key(other, key); })) {
            at_ = previous_at_;
            throw error("the key " + in_quotes(last_string_) + " is given twice");
        }
        if (siblings.size() == most_keys) {
            throw error("this object is past the limit of " + counted(most_keys, "key"));
        }
        keys_.push_back(key);
    }

    void close_bracket() {
        std::string& text = *text_;
        const Bracket bracket = open_.back();
        open_.pop_back();
        keys_.resize(bracket.first_key);
        if (previous_ == ',') {
            text[previous_at_] = ' ';
        }
        if (open_.size() == 1 && text[bracket.offset] == '[' && text[at_] == ']' &&
            !keys_.empty() && same_key(keys_.back(), wanted_)) {
            found_ = {bracket.offset, at_ + 1 - bracket.offset, bracket.items};
        }
    }

    std::string* text_;
    std::string_view wanted_;
    std::optional<ArraySpan> found_;
    std::size_t at_ = 0;
    char previous_ = ' ';
    std::size_t previous_at_ = 0;
    std::string_view last_string_;
    std::vector<std::string_view> keys_;  ///< of all the open objects
    std::vector<Bracket> open_;
};

}  // namespace

std::string strict_json(std::string text) {
    make_strict(text, "");
    return text;
}

std::optional<ArraySpan> make_strict(std::string& text, std::string_view key) {
    return Scanner(text, key).run();
}

std::string place_in(std::string_view text, std::size_t offset) {
    const std::string_view before = text.substr(0, offset);
    const std::size_t line_start = before.rfind('\n') + 1;
    return "line " + std::to_string(std::ranges::count(before, '\n') + 1) + ", column " +
           std::to_string(before.size() - line_start + 1);
}

}  // namespace gpuprobe
