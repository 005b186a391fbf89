#include "gpuprobe/error.hpp"

#include <algorithm>
#include <array>
#include <new>

namespace gpuprobe {

Exit worse(Exit a, Exit b) {
    constexpr std::array order{Exit::bad_input, Exit::broken,       Exit::no_gpu,
                               Exit::failed,    Exit::inconclusive, Exit::ok};
    return std::ranges::find(order, a) <= std::ranges::find(order, b) ? a : b;
}

Error as_error(const std::exception& exception) {
    if (const auto* error = dynamic_cast<const Error*>(&exception)) {
        return *error;
    }
    if (dynamic_cast<const std::bad_alloc*>(&exception) != nullptr) {
        return {Exit::broken, "out_of_memory", "the host ran out of memory; sweep fewer points"};
    }
    return {Exit::broken, "internal", std::string("internal error: ") + exception.what()};
}

}  // namespace gpuprobe
