#pragma once

#include <vector>

#include "gpuprobe/model/banks.hpp"

/// Which lanes meet in which bank.
namespace gpuprobe {

/// Labels stacked over numbered slots, such as lanes over banks.
struct Stacks {
    struct Layer {
        std::string name;
        std::vector<Strings> slots;  ///< each from the bottom up
    };
    std::string caption;
    std::string slot_name;
    int slot_step = 1;  ///< from one slot's number to the next
    std::vector<Layer> layers;
};

/// Lanes of one group that need different words of one bank.
struct Collision {
    int bank = 0;
    int words = 0;
    std::vector<int> lanes{};
};

/// The one of the most words; of those, the first. Without a conflict it has one word.
Collision worst_collision(Access access, const Lanes& lanes);

/// A layer for each group, and in it a label for each word: the first lane that needs it.
Stacks lanes_over_banks(Access access, const Lanes& lanes);

}  // namespace gpuprobe
