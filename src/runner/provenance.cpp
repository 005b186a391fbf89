#include "runner/provenance.hpp"

#include <unistd.h>

#include <array>
#include <cstdint>
#include <ctime>

#include "core/build_info.hpp"

namespace gpuprobe {

Environment current_environment() {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    const std::time_t now = std::time(nullptr);
    std::tm utc{};
    gmtime_r(&now, &utc);
    std::array<char, 32> time{};
    const std::size_t length = std::strftime(time.data(), time.size(), "%Y-%m-%dT%H:%M:%SZ", &utc);
    const BuildInfo& build = build_info();
    return {host.data(),   std::nullopt, build.nvcc,
            build.version, build.commit, {time.data(), length}};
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
