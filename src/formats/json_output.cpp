#include "formats/json_output.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

std::string quote(const std::string& text) {
    const bool plain = std::ranges::all_of(
        text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
    return plain ? '"' + text + '"'
                 : nlohmann::json(text).dump(-1, ' ', false,
                                             nlohmann::json::error_handler_t::replace);
}

/// Appends an item or member to an open bracket.
void append(std::string& text, std::string_view key, std::string_view value, Json::Layout layout) {
    const bool first = text.size() == 1;
    if (layout == Json::Layout::one_line) {
        text.append(first ? "" : ", ").append(key).append(value);
        return;
    }
    text.append(first ? "\n  " : ",\n  ").append(key);
    for (std::size_t end = value.find('\n'); end != std::string_view::npos;
         end = value.find('\n')) {
        text.append(value.substr(0, end + 1)).append("  ");
        value.remove_prefix(end + 1);
    }
    text.append(value);
}

/// A table's text is megabytes long, and growing it costs more than writing it.
std::string opened(char bracket, std::size_t items, std::size_t their_bytes) {
    std::string text(1, bracket);
    text.reserve(their_bytes + their_bytes / 32 + 4 * items + 4);
    return text;
}

Json closed(std::string text, char bracket, Json::Layout layout) {
    if (layout == Json::Layout::line_each && text.size() > 1) {
        text += '\n';
    }
    text += bracket;
    return Json::verbatim(std::move(text));
}

}  // namespace

Json::Json(double number) : text_(std::isfinite(number) ? number_text(number) : "null") {}

Json::Json(const std::string& text) : text_(text.empty() ? "null" : quote(text)) {}

Json Json::object(const Members& members, Layout layout) {
    std::size_t bytes = 0;
    for (const auto& [key, value] : members) {
        bytes += key.size() + 4 + value.text_.size();
    }
    std::string text = opened('{', members.size(), bytes);
    for (const auto& [key, value] : members) {
        append(text, quote(key) + ": ", value.text_, layout);
    }
    return closed(std::move(text), '}', layout);
}

Json Json::array(const std::vector<Json>& items, Layout layout) {
    std::size_t bytes = 0;
    for (const Json& item : items) {
        bytes += item.text_.size();
    }
    std::string text = opened('[', items.size(), bytes);
    for (const Json& item : items) {
        append(text, "", item.text_, layout);
    }
    return closed(std::move(text), ']', layout);
}

Json Json::verbatim(std::string text) {
    Json json;
    json.text_ = std::move(text);
    return json;
}

std::string Json::document(const Members& members) {
    Json whole = object(members, Layout::line_each);
    return std::move(whole.text_ += '\n');
}

}  // namespace gpuprobe
