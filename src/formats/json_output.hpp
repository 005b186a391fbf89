#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprobe {

/// JSON text under construction. Members keep their order.
class Json {
  public:
    Json() = default;  ///< null
    // NOLINTBEGIN(*-explicit-*): documents are written as nested lists of plain values
    /// Missing is null.
    Json(double number);
    Json(int number) : Json(static_cast<double>(number)) {}
    Json(std::int64_t number) : Json(static_cast<double>(number)) {}
    Json(std::size_t number) : Json(static_cast<double>(number)) {}
    Json(bool flag) : text_(flag ? "true" : "false") {}
    /// Empty is null. Bytes that are not UTF-8 become U+FFFD.
    Json(const std::string& text);
    Json(const char* text) : Json(std::string(text)) {}
    // NOLINTEND(*-explicit-*)

    enum class Layout : std::uint8_t { one_line, line_each };
    using Members = std::vector<std::pair<std::string, Json>>;

    static Json object(const Members& members, Layout layout = Layout::one_line);
    static Json array(const std::vector<Json>& items, Layout layout = Layout::one_line);
    /// Text that is JSON already.
    static Json verbatim(std::string text);

    template <class Items, class Convert>
    static Json array_of(const Items& items, Convert convert, Layout layout = Layout::one_line) {
        std::vector<Json> converted;
        converted.reserve(items.size());
        for (const auto& item : items) {
            converted.push_back(convert(item));
        }
        return array(converted, layout);
    }
    template <class Items>
    static Json array_of(const Items& items) {
        return array_of(items, [](const auto& item) { return Json(item); });
    }

    /// The text of a file: a member to a line, and a line end.
    static std::string document(const Members& members);

    [[nodiscard]] const std::string& text() const { return text_; }

  private:
    std::string text_ = "null";
};

inline constexpr Json::Layout line_each = Json::Layout::line_each;

}  // namespace gpuprobe
