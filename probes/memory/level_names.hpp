#pragma once

#include <map>
#include <string>

namespace gpuprobe::memory {

/// How a sentence calls a level that tables call "l1" or "far_l2".
inline std::string level_text(const std::string& name) {
    static const std::map<std::string, std::string> texts{{"shared", "shared memory"},
                                                          {"l1", "L1"},
                                                          {"l2", "L2"},
                                                          {"far_l2", "the far half of L2"},
                                                          {"dram", "DRAM"}};
    return texts.contains(name) ? texts.at(name) : name;
}

}  // namespace gpuprobe::memory
