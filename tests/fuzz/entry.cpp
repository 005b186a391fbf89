#include "tests/fuzz/fuzz.hpp"

// NOLINTNEXTLINE(*-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    gpuprobe::fuzz::take(std::string(bytes, bytes + size));
    return 0;
}
