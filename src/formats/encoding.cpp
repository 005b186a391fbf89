#include "formats/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <nlohmann/json.hpp>

#include "gpuprobe/error.hpp"

namespace gpuprobe {
namespace {

/// A file begins with its byte-order mark or with an ASCII character, whose zero bytes tell.
const char* wide_encoding_of(std::string_view bytes) {
    using namespace std::string_view_literals;
    const std::array<std::pair<const char*, bool>, 4> encodings{
        {{"UTF-32BE", bytes.starts_with("\0\0"sv)},
         {"UTF-32LE", bytes.substr(2, 2) == "\0\0"sv},
         {"UTF-16BE", bytes.starts_with("\xFE\xFF") || bytes[0] == '\0'},
         {"UTF-16LE", bytes.starts_with("\xFF\xFE") || bytes[1] == '\0'}}};
    const auto* found = std::ranges::find(encodings, true, &std::pair<const char*, bool>::second);
    return found == encodings.end() ? nullptr : found->first;
}

std::string converted(std::string& bytes, const char* encoding) {
    iconv_t converter = iconv_open("UTF-8//IGNORE", encoding);
    if (std::bit_cast<std::intptr_t>(converter) == -1) {
        throw bad_input("it is " + std::string(encoding) + ", which this system cannot convert");
    }
    std::string text(bytes.size() / 2 * 3, '\0');
    char* from = bytes.data();
    char* to = text.data();
    std::size_t unread = bytes.size();
    std::size_t room = text.size();
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    text.resize(text.size() - room);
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
    if (const char* encoding = bytes.size() < 4 ? nullptr : wide_encoding_of(bytes)) {
        bytes = converted(bytes, encoding);
    }
    while (bytes.starts_with("\xEF\xBB\xBF")) {
        bytes.erase(0, 3);
    }
    return bytes;
}

}  // namespace gpuprobe
