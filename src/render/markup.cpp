#include "render/markup.hpp"

#include "formats/encoding.hpp"
#include "render/terminal/screen.hpp"

namespace gpuprobe {

std::string xml_text(const std::string& raw) {
    std::string text;
    for (const char c : printable(valid_utf8(raw))) {
        const bool markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
        text += markup ? "&#" + std::to_string(c) + ";" : std::string(1, c);
        // XML forbids U+FFFE and U+FFFF.
        if (text.ends_with("\xEF\xBF\xBE") || text.ends_with("\xEF\xBF\xBF")) {
            text.back() = '\xBD';
        }
    }
    return text;
}

}  // namespace gpuprobe
