#include "gpuprobe/values.hpp"

#include <algorithm>
#include <set>

#include "compare/host_list.hpp"
#include "core/params.hpp"
#include "gpuprobe/lanes.hpp"
#include "probes/warp/roles.hpp"
#include "tests/fuzz/fuzz.hpp"

/// Ranges, lanes, mixes and hosts: what is accepted is sound, and reads back from its own text.
void gpuprobe::fuzz::take(const std::string& input) {
    for (const IntegerDomain& domain :
         {IntegerDomain{0, 4096}, IntegerDomain{-(1LL << 53), 1LL << 53},
          IntegerDomain{.only = {4, 8, 16}}}) {
        Integers values;
        if (accepts([&] { values = parse_integers(input, domain); }) && values.size() < 5000) {
            require(!values.empty(), "there is a value");
            require(std::set(values.begin(), values.end()).size() == values.size(),
                    "each is there once");
            std::ranges::for_each(values, [&](auto value) { require_in_domain(value, domain); });
            require(parse_integers(setting_text({"", Arity::list, values}), domain) == values,
                    "values read back");
        }
    }
    Patterns patterns;
    if (accepts([&] { patterns = parse_patterns(input); })) {
        require(parse_patterns(setting_text({"", Arity::list, patterns})) == patterns,
                "patterns read back");
    }
    Mix mix;
    if (accepts([&] { mix = parse_mix(input); })) {
        require(parse_mix(mix_text(mix)) == mix, "a mix reads back");
    }
    accepts([&] { require(!parse_hosts(input).empty(), "there is a host"); });
}
