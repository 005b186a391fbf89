#pragma once

#include <dlfcn.h>

namespace gpuprobe {

/// A function of a library that was loaded with dlopen; null if either is missing.
template <class Function>
Function* function_in(void* library, const char* name) {
    // NOLINTNEXTLINE(*-reinterpret-cast): dlsym has no other way
    return library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(library, name));
}

}  // namespace gpuprobe
