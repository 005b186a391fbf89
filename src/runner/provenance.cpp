#include "runner/provenance.hpp"

#include <fmt/format.h>
#include <link.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <ctime>
#include <span>

#include "core/build_info.hpp"
#include "formats/files.hpp"

namespace gpuprobe {
namespace {

std::string build_id_in(std::span<const unsigned char> notes, std::size_t alignment) {
    const auto aligned = [&](std::size_t bytes) {
        return (bytes + alignment - 1) / alignment * alignment;
    };
    for (ElfW(Nhdr) note{}; notes.size() > sizeof note;) {
        std::memcpy(&note, notes.data(), sizeof note);
        const std::size_t content = aligned(sizeof note + note.n_namesz);
        if (note.n_type == NT_GNU_BUILD_ID) {
            std::string id;
            for (const unsigned char byte : notes.subspan(content, note.n_descsz)) {
                id += fmt::format("{:02x}", byte);
            }
            return id;
        }
        notes = notes.subspan(std::min(notes.size(), aligned(content + note.n_descsz)));
    }
    return "";
}

/// The linker's hash of this program, as `readelf -n` shows it.
std::string build_id() {
    std::string id;
    const auto look = [](dl_phdr_info* program, std::size_t /*size*/, void* out) {
        std::string& found = *static_cast<std::string*>(out);
        for (const auto& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
            if (segment.p_type == PT_NOTE && found.empty()) {
                const auto* start =
                    std::bit_cast<const unsigned char*>(program->dlpi_addr + segment.p_vaddr);
                found = build_id_in({start, segment.p_memsz}, segment.p_align == 8 ? 8 : 4);
            }
        }
        return 1;  // the program comes before its libraries
    };
    dl_iterate_phdr(look, &id);
    return id;
}

}  // namespace

Environment current_environment() {
    const std::time_t now = std::time(nullptr);
    std::tm utc{};
    gmtime_r(&now, &utc);
    std::array<char, 32> time{};
    const std::size_t length = std::strftime(time.data(), time.size(), "%Y-%m-%dT%H:%M:%SZ", &utc);
    const BuildInfo& build = build_info();
    return {host_name(),  std::nullopt, build.nvcc,           build.version,
            build.commit, build_id(),   {time.data(), length}};
}

bool same_setup(const Environment& a, const Environment& b) {
    const auto setup = [](const Environment& one) {
        const Device gpu = one.device.value_or(Device{});
        return Strings{one.device ? gpu.uuid : one.host,
                       gpu.driver,
                       gpu.driver_cuda,
                       gpu.runtime,
                       one.nvcc,
                       one.version,
                       one.commit,
                       one.build_id};
    };
    return setup(a) == setup(b);
}

std::string digest(std::string_view text) {
    // FNV-1a.
    std::uint64_t hash = 0xcbf29ce484222325U;
    for (const char c : text) {
        hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3U;
    }
    constexpr std::string_view digits = "0123456789abcdef";
    std::string hex(12, '0');
    for (char& digit : hex) {
        digit = digits[hash % 16];
        hash /= 16;
    }
    return hex;
}

}  // namespace gpuprobe
