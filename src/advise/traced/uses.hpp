#pragma once

#include <set>

#include "advise/traced/arrays.hpp"

/// How a function's text reaches a shared array, which decides what a layout may do to it.
namespace gpuprobe {

/// Each leaves a layout less freedom than the one before.
enum class Exposure : std::uint8_t {
    element,     ///< `tile[y][x]`
    one_access,  ///< `*(float4*)&tile[y][x]`, or its address for one ldmatrix
    row,         ///< `p = &tile[y][0]`, which longer rows do not disturb
    anywhere,    ///< `&tile[0][0]`, `tile + n`, a macro
};

struct Use {
    std::size_t line = 0;  ///< among the source's
    const Mention* mention = nullptr;
    Exposure reach = Exposure::element;
    bool has_subscripts = false;  ///< one for each dimension, on its line
};

struct ArrayUses {
    std::vector<Use> all{};
    /// Loads and stores of plain elements, which only the compiler made wide.
    std::set<const TracedInstruction*> merged{};
    /// The widest access that the user wrote, traced or not. It must stay possible all over the
    /// array.
    int kept_bytes = 1;
    /// WMMA takes an address and the length of a row, so only that length can change.
    bool has_wmma = false;
};

/// `all` are the kernel's arrays.
ArrayUses uses_of(const SharedArray& array, const std::vector<SharedArray>& all,
                  const KernelSource& source);

}  // namespace gpuprobe
