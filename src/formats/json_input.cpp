#include "formats/json_input.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/warnings.hpp"
#include "formats/json_parser.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {

JsonNode::JsonNode(nlohmann::json document)
    : value_(std::make_shared<const nlohmann::json>(std::move(document))) {}

JsonNode JsonNode::parse(std::string text) {
    ParsedJson parsed = parse_json(std::move(text));
    if (parsed.error) {
        throw Error(*parsed.error);
    }
    return JsonNode(std::move(parsed.document));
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

bool JsonNode::is_list() const {
    return value_->is_array();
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

void JsonNode::allow_only(const Strings& keys, const Defaults& defaults) const {
    for (const auto& [name, node] : members()) {
        if (name != "$schema" && std::ranges::find(keys, canonical(name)) == keys.end()) {
            throw error(unknown_name("key", name, keys));
        }
        if (node.json().is_null()) {
            const auto usual = defaults.find(canonical(name));
            warn(node.place() + " is null, and is read as " +
                 (usual == defaults.end() ? "not given" : usual->second));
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
    return value_->is_string() ? with_plain_spaces(text()) : value_->dump();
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
