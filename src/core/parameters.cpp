#include "gpuprobe/parameters.hpp"

#include "gpuprobe/text.hpp"

namespace gpuprobe {

Default unless_given(std::string description) {
    return {std::move(description), [](const Params&) { return std::string(); }};
}

Parameter make_parameter(std::string name, Arity arity, std::string help, Domain domain,
                         Default usual, Part part) {
    if (usual.text.empty()) {
        const auto* words = std::get_if<WordDomain>(&domain);
        Strings choices = words != nullptr ? words->choices : Strings{};
        if (const auto* integers = std::get_if<IntegerDomain>(&domain)) {
            for (const std::int64_t value : integers->only) {
                choices.push_back(std::to_string(value));
            }
        }
        usual.text = join(choices, ",");
    }
    return {std::move(name),       arity, std::move(domain), std::move(usual.text), std::move(help),
            std::move(usual.from), part};
}

const Param<std::int64_t>& seed_parameter() {
    static const Param<std::int64_t> seed("seed", "shuffles the order in which points are measured",
                                          between(0, UINT32_MAX), "1", Part::sampling);
    return seed;
}

Param<int> repeats_parameter(const char* usual, int most) {
    return {"repeats", "undisturbed samples of each figure; half as many may do if they agree",
            between(3, most), usual, Part::sampling};
}

const Param<std::string>& baseline_parameter() {
    static const Param<std::string> baseline(
        "baseline", "with if_known, a figure that no baseline has is not a skipped check",
        one_of({"required", "if_known"}), "required", Part::sampling);
    return baseline;
}

}  // namespace gpuprobe
