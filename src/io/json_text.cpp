#include "io/json_text.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "gpuprobe/error.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t most_depth = 32;
constexpr std::size_t most_keys = 1024;

class Scanner {
  public:
    explicit Scanner(std::string& text) : text_(&text) {}

    void run() {
        std::string& text = *text_;
        while (at_ < text.size()) {
            const char c = text[at_];
            if (c == ' ' || c == '\n' || c == '\r' || c == '\t') {
                ++at_;
            } else if (c == '#' || text.compare(at_, 2, "//") == 0) {
                blank_to(std::min(text.find_first_of("\r\n", at_), text.size()));
            } else if (text.compare(at_, 2, "/*") == 0) {
                const std::size_t end = text.find("*/", at_ + 2);
                if (end == std::string::npos) {
                    throw error("this comment never ends");
                }
                blank_to(end + 2);
            } else {
                take_token(c);
            }
        }
    }

  private:
    [[nodiscard]] Error error(const std::string& message) const {
        return bad_input(place_in(*text_, at_) + ": " + message);
    }

    void blank_to(std::size_t end) {
        for (; at_ < end; ++at_) {
            (*text_)[at_] = (*text_)[at_] == '\n' ? '\n' : ' ';
        }
    }

    void take_token(char c) {
        std::string& text = *text_;
        const std::size_t start = at_;
        if (c == '"') {
            for (++at_; at_ < text.size() && text[at_] != '"'; ++at_) {
                at_ += text[at_] == '\\' ? 1 : 0;
            }
            last_string_ = std::string_view(text).substr(start + 1, at_ - start - 1);
        } else if (c == ':' && previous_ == '"' && !first_keys_.empty()) {
            take_key();
        } else if (c == '{' || c == '[') {
            if (first_keys_.size() == most_depth) {
                throw error("the nesting is past the limit of 32 levels");
            }
            first_keys_.push_back(keys_.size());
        } else if ((c == '}' || c == ']') && !first_keys_.empty()) {
            keys_.resize(first_keys_.back());
            first_keys_.pop_back();
            if (previous_ == ',') {
                text[previous_at_] = ' ';
            }
        }
        previous_ = c;
        previous_at_ = start;
        ++at_;
    }

    void take_key() {
        std::string key = canonical(last_string_);
        const auto siblings = std::span(keys_).subspan(first_keys_.back());
        if (std::ranges::find(siblings, key) != siblings.end()) {
            at_ = previous_at_;
            throw error("the key " + in_quotes(last_string_) + " is given twice");
        }
        if (siblings.size() == most_keys) {
            throw error("this object is past the limit of " + counted(most_keys, "key"));
        }
        keys_.push_back(std::move(key));
    }

    std::string* text_;
    std::size_t at_ = 0;
    char previous_ = ' ';
    std::size_t previous_at_ = 0;
    std::string_view last_string_;
    std::vector<std::string> keys_;        ///< of all the open objects
    std::vector<std::size_t> first_keys_;  ///< where each open bracket's keys begin
};

}  // namespace

std::string strict_json(std::string text) {
    Scanner(text).run();
    return text;
}

std::string place_in(std::string_view text, std::size_t offset) {
    const std::string_view before = text.substr(0, offset);
    const std::size_t line_start = before.rfind('\n') + 1;  // npos + 1 is 0
    return "line " + std::to_string(std::ranges::count(before, '\n') + 1) + ", column " +
           std::to_string(before.size() - line_start + 1);
}

}  // namespace gpuprobe
