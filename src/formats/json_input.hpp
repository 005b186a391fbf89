#pragma once

#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gpuprobe/error.hpp"
#include "gpuprobe/names.hpp"
#include "gpuprobe/params.hpp"

namespace gpuprobe {

/// A value in a JSON document, and its place there. Keys match in any spelling. A value of the
/// wrong kind throws `bad_input` with that place.
class JsonNode {
  public:
    explicit JsonNode(nlohmann::json document);
    /// Takes comments and trailing commas.
    static JsonNode parse(std::string text);

    /// Nothing, if the key is absent or null.
    [[nodiscard]] std::optional<JsonNode> find(std::string_view key) const;
    [[nodiscard]] JsonNode at(std::string_view key) const;
    [[nodiscard]] std::vector<std::pair<std::string, JsonNode>> members() const;
    [[nodiscard]] bool is_list() const;
    [[nodiscard]] std::vector<JsonNode> items() const;
    /// None, if the key is absent or null.
    [[nodiscard]] std::vector<JsonNode> items(std::string_view key) const;
    using Defaults = std::map<std::string, std::string>;
    /// For a document that people write. It warns of a null, and names what that stands for.
    void allow_only(const Strings& keys, const Defaults& defaults = {}) const;

    [[nodiscard]] std::string text() const;
    [[nodiscard]] double number() const;
    [[nodiscard]] bool flag() const;
    /// A text with plain spaces, or a number as text.
    [[nodiscard]] std::string scalar_text() const;
    /// Empty, or missing, if the key is absent or null.
    [[nodiscard]] std::string text(std::string_view key) const;
    [[nodiscard]] double number(std::string_view key) const;
    /// 0, if the key is absent or null.
    [[nodiscard]] std::int64_t integer(std::string_view key) const;

    template <class Enum>
    [[nodiscard]] Enum named() const {
        if (const auto value = from_name<Enum>(text())) {
            return *value;
        }
        throw error("'" + text() + "' is not a value that this gpuprobe knows");
    }

    /// Refuses a document whose "schema" is not version 1 of `format`, such as "gpuprobe.result".
    void require_schema(const std::string& format) const;

    [[nodiscard]] Error error(const std::string& message) const;
    [[nodiscard]] Error wrong_type(const std::string& expected) const;
    [[nodiscard]] const std::string& place() const { return place_; }
    [[nodiscard]] const nlohmann::json& json() const { return *value_; }

  private:
    JsonNode(std::shared_ptr<const nlohmann::json> value, std::string place)
        : value_(std::move(value)), place_(std::move(place)) {}
    [[nodiscard]] JsonNode member(const std::string& key, const nlohmann::json& value) const;

    std::shared_ptr<const nlohmann::json> value_;  ///< keeps the whole document alive
    std::string place_;
};

}  // namespace gpuprobe
