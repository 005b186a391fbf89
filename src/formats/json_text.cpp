#include "formats/json_text.hpp"

#include <algorithm>
#include <span>

#include "gpuprobe/error.hpp"

namespace gpuprobe {
namespace {

/// Where the comment that begins at `start` ends; `start` if none does.
std::size_t comment_end(const std::string& text, std::size_t start) {
    if (text[start] == '#' || text[start + 1] == '/') {
        return std::min(text.find_first_of("\r\n", start), text.size());
    }
    if (text[start + 1] != '*') {
        return start;
    }
    const std::size_t end = text.find("*/", start + 2);
    if (end == std::string::npos) {
        throw bad_input(place_in(text, start) + ": this comment never ends");
    }
    return end + 2;
}

}  // namespace

std::string strict_json(std::string text) {
    char* last_token = text.data();
    for (std::size_t at = 0; at < text.size(); ++at) {
        char& c = text[at];
        if (c == '"') {
            for (++at; at < text.size() && text[at] != '"'; ++at) {
                at += text[at] == '\\' ? 1 : 0;
            }
        } else if (c == '#' || c == '/') {
            const auto comment = std::span(text).subspan(at, comment_end(text, at) - at);
            std::ranges::replace_if(comment, [](char one) { return one != '\n'; }, ' ');
        } else if ((c == '}' || c == ']') && *last_token == ',') {
            *last_token = ' ';
        }
        last_token = c > ' ' ? &c : last_token;
    }
    return text;
}

std::string place_in(std::string_view text, std::size_t offset) {
    const std::string_view before = text.substr(0, offset);
    const std::size_t line_start = before.rfind('\n') + 1;
    return "line " + std::to_string(std::ranges::count(before, '\n') + 1) + ", column " +
           std::to_string(before.size() - line_start + 1);
}

}  // namespace gpuprobe
