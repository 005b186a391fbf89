#include "formats/json_input.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "formats/json_text.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

/// The library's words, without its code and its place in front and its echo of the input behind.
std::string cause_of(const std::exception& error) {
    std::string message = error.what();
    const std::size_t dash = message.find(" - ");
    message.erase(0, dash == std::string::npos ? message.find("] ") + 2 : dash + 3);
    return message.substr(0, std::min<std::size_t>(message.find("; last read"), 200));
}

/// The library gives the place of a number that overflows only to a receiver of its events.
struct ErrorFinder : nlohmann::json::json_sax_t {
    bool null() override { return true; }
    bool boolean(bool /*flag*/) override { return true; }
    bool number_integer(number_integer_t /*value*/) override { return true; }
    bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
    bool string(string_t& /*text*/) override { return true; }
    bool binary(binary_t& /*bytes*/) override { return true; }
    bool start_object(std::size_t /*size*/) override { return true; }
    bool key(string_t& /*name*/) override { return true; }
    bool end_object() override { return true; }
    bool start_array(std::size_t /*size*/) override { return true; }
    bool end_array() override { return true; }
    bool parse_error(std::size_t read, const std::string& /*token*/,
                     const nlohmann::json::exception& /*failure*/) override {
        bytes = read;
        return false;
    }

    std::size_t bytes = 0;
};

}  // namespace

Error syntax_error(std::string_view text, std::size_t bytes_read, const std::exception& failure) {
    const std::string cause =
        bytes_read > text.size() ? "it ends too early; is it cut short?" : cause_of(failure);
    return bad_input(place_in(text, bytes_read - 1) + ": not valid JSON: " + cause);
}

JsonNode JsonNode::parse(std::string text) {
    const std::string strict = strict_json(std::move(text));
    if (trim(strict).empty()) {
        throw bad_input("it is empty");
    }
    try {
        return {std::make_shared<const nlohmann::json>(nlohmann::json::parse(strict)), ""};
    } catch (const nlohmann::json::exception& failure) {
        ErrorFinder finder;
        nlohmann::json::sax_parse(strict, &finder);
        throw syntax_error(strict, finder.bytes, failure);
    }
}

JsonNode JsonNode::member(const std::string& key, const nlohmann::json& value) const {
    return {{value_, &value}, place_.empty() ? key : place_ + "." + key};
}

std::optional<JsonNode> JsonNode::find(std::string_view key) const {
    for (auto& [name, node] : members()) {
        if (canonical(name) == key && !node.json().is_null()) {
            return std::move(node);
        }
    }
    return std::nullopt;
}

JsonNode JsonNode::at(std::string_view key) const {
    if (std::optional<JsonNode> node = find(key)) {
        return std::move(*node);
    }
    throw error("\"" + std::string(key) + "\" is missing");
}

std::vector<std::pair<std::string, JsonNode>> JsonNode::members() const {
    if (!value_->is_object()) {
        throw wrong_type("an object");
    }
    std::vector<std::pair<std::string, JsonNode>> members;
    for (const auto& [key, value] : value_->get_ref<const nlohmann::json::object_t&>()) {
        members.emplace_back(key, member(key, value));
    }
    return members;
}

std::vector<JsonNode> JsonNode::items() const {
    if (!value_->is_array()) {
        throw wrong_type("an array");
    }
    std::vector<JsonNode> items;
    items.reserve(value_->size());
    for (const nlohmann::json& item : *value_) {
        items.push_back({{value_, &item}, place_ + "[" + std::to_string(items.size()) + "]"});
    }
    return items;
}

std::vector<JsonNode> JsonNode::items(std::string_view key) const {
    const std::optional<JsonNode> node = find(key);
    return node ? node->items() : std::vector<JsonNode>{};
}

void JsonNode::allow_only(const Strings& keys) const {
    for (const auto& [name, node] : members()) {
        if (name != "$schema" && std::ranges::find(keys, canonical(name)) == keys.end()) {
            throw error(unknown_name("key", name, keys));
        }
    }
}

std::string JsonNode::text() const {
    if (!value_->is_string()) {
        throw wrong_type("text");
    }
    return value_->get<std::string>();
}

double JsonNode::number() const {
    if (!value_->is_number()) {
        throw wrong_type("a number");
    }
    return value_->get<double>();
}

bool JsonNode::flag() const {
    if (!value_->is_boolean()) {
        throw wrong_type("true or false");
    }
    return value_->get<bool>();
}

std::string JsonNode::scalar_text() const {
    if (!value_->is_string() && !value_->is_number()) {
        throw wrong_type("a number or text");
    }
    return value_->is_string() ? text() : value_->dump();
}

std::string JsonNode::text(std::string_view key) const {
    const std::optional<JsonNode> node = find(key);
    return node ? node->text() : "";
}

double JsonNode::number(std::string_view key) const {
    const std::optional<JsonNode> node = find(key);
    return node ? node->number() : missing;
}

std::int64_t JsonNode::integer(std::string_view key) const {
    const std::optional<JsonNode> node = find(key);
    const double value = node ? node->number() : 0;
    if (value != std::trunc(value) || std::abs(value) > 1e15) {
        throw at(key).error("expected a whole number");
    }
    return static_cast<std::int64_t>(value);
}

void JsonNode::require_schema(const std::string& format) const {
    const std::string schema = text("schema");
    if (schema == format + "/1") {
        return;
    }
    if (schema.starts_with(format + "/")) {
        throw error("its schema is " + in_quotes(schema) + ", and this gpuprobe reads only " +
                    format + "/1; use a newer gpuprobe");
    }
    throw error("expected the schema " + format + "/1, found " +
                (schema.empty() ? "none" : in_quotes(schema)));
}

Error JsonNode::error(const std::string& message) const {
    return place_.empty() ? bad_input(message) : bad_input(message).within(place_);
}

Error JsonNode::wrong_type(const std::string& expected) const {
    return error("expected " + expected + ", found " + value_->type_name());
}

}  // namespace gpuprobe
