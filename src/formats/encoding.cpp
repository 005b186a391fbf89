#include "formats/encoding.hpp"

#include <algorithm>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string_view>

namespace gpuprobe {
namespace {

using namespace std::string_view_literals;

struct Encoding {
    std::size_t unit_bytes = 1;
    bool big_endian = false;
};

Encoding encoding_of(std::string_view bytes) {
    if (bytes.size() < 4) {
        return {};
    }
    if (bytes.starts_with("\0\0"sv)) {
        return {4, true};
    }
    const bool little = bytes.starts_with("\xFF\xFE") || bytes[1] == '\0';
    if (little) {
        return {bytes.substr(2, 2) == "\0\0"sv ? 4U : 2U, false};
    }
    return bytes.starts_with("\xFE\xFF") || bytes[0] == '\0' ? Encoding{2, true} : Encoding{};
}

void append_utf8(std::string& text, std::uint32_t point) {
    if (point < 0x80) {
        text += static_cast<char>(point);
        return;
    }
    const unsigned following = 1U + (point >= 0x800 ? 1U : 0U) + (point >= 0x10000 ? 1U : 0U);
    text += static_cast<char>((0xFF80U >> following) | (point >> (6 * following)));
    for (unsigned left = following; left > 0; --left) {
        text += static_cast<char>(0x80U | ((point >> (6 * (left - 1))) & 0x3FU));
    }
}

std::string decode(std::string_view bytes, Encoding encoding) {
    std::string text;
    std::uint32_t high_surrogate = 0;
    for (; bytes.size() >= encoding.unit_bytes; bytes.remove_prefix(encoding.unit_bytes)) {
        std::uint32_t unit = 0;
        for (std::size_t i = 0; i < encoding.unit_bytes; ++i) {
            const char byte = bytes[encoding.big_endian ? i : encoding.unit_bytes - 1 - i];
            unit = unit << 8U | static_cast<unsigned char>(byte);
        }
        if (unit >= 0xD800 && unit < 0xDC00) {
            high_surrogate = unit - 0xD800;
        } else if (unit >= 0xDC00 && unit < 0xE000) {
            append_utf8(text, 0x10000 + (high_surrogate << 10U) + (unit - 0xDC00));
        } else {
            append_utf8(text, unit);
        }
    }
    return text;
}

}  // namespace

std::string valid_utf8(const std::string& bytes) {
    using nlohmann::json;
    if (std::ranges::all_of(bytes, [](unsigned char c) { return c < 0x80; })) {
        return bytes;
    }
    return json::parse(json(bytes).dump(-1, ' ', false, json::error_handler_t::replace));
}

std::string to_utf8(std::string bytes) {
    if (const Encoding encoding = encoding_of(bytes); encoding.unit_bytes > 1) {
        bytes = decode(bytes, encoding);
    }
    while (bytes.starts_with("\xEF\xBB\xBF")) {
        bytes.erase(0, 3);
    }
    return bytes;
}

}  // namespace gpuprobe
