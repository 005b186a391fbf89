#include "snippet/compile/machine_code.hpp"

#include <algorithm>
#include <cmath>

#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"
#include "snippet/compile/assembler.hpp"
#include "snippet/compile/cache.hpp"
#include "snippet/compile/tool.hpp"
#include "trace/collect/elf_file.hpp"

namespace gpuprobe::snippet {
namespace {

constexpr unsigned padding_opcode = 0x118;

std::vector<unsigned> opcodes_of(std::string_view code) {
    std::vector<unsigned> opcodes;
    for (ByteReader reader(code); !reader.at_end();) {
        const auto low = reader.read<std::uint64_t>();
        const auto high = reader.read<std::uint64_t>();
        const auto opcode = static_cast<unsigned>(low & 0x1ff);
        // IMAD and HFMA2 copy their addend when they multiply RZ, unless they negate it too.
        const bool multiplies = opcode == 0x024 || opcode == 0x031 || opcode == 0x035;
        const bool copies = multiplies && (low >> 24 & 0xff) == 0xff && (high >> 11 & 1) == 0;
        opcodes.push_back(copies || opcode == 0x082 ? move_opcode : opcode);  // UMOV too
    }
    return opcodes;
}

unsigned purpose_of(unsigned opcode) {
    switch (opcode) {
            // clang-format off
        case 0x011: case 0x019: case 0x024: case 0x036:  // LEA, SHF, IMAD and VIADD, for IADD3
        case 0x030: case 0x031: case 0x032: case 0x035:  // HADD2, HFMA2, HMUL2, HFMA2.MMA or IADD
            // clang-format on
            return 0x010;
        default:
            return opcode;
    }
}

/// The places of as many instructions of each opcode as the mix has, from `start` on.
std::vector<std::size_t> one_operation(std::span<const unsigned> opcodes, std::size_t start,
                                       Mix wanted) {
    std::vector<std::size_t> places;
    for (std::size_t at = start; at < opcodes.size(); ++at) {
        if (double& left = wanted[opcodes[at]]; left > 0.3) {
            left -= 1;
            places.push_back(at);
        }
    }
    return places;
}

/// The places of the two barriers between which the loop lies.
std::pair<std::size_t, std::size_t> loop_bounds(const std::vector<unsigned>& opcodes) {
    const auto first = std::ranges::find(opcodes, barrier_opcode);
    const auto end = std::ranges::find(opcodes | std::views::reverse, barrier_opcode).base();
    return {first - opcodes.begin(), std::max(first, end) - opcodes.begin()};
}

}  // namespace

std::string_view code_of(std::string_view cubin, const std::string& kernel) {
    const ElfFile elf(cubin);
    for (std::size_t section = 0; section < elf.size(); ++section) {
        if (elf.name(section) == std::string(code_prefix) + kernel) {
            return elf.content(section);
        }
    }
    throw bad_input("the machine code lacks " + kernel);
}

std::string initial_bytes(std::string_view cubin, const std::string& variable) {
    const ElfFile elf(cubin);
    for (std::size_t section = 0; section < elf.size(); ++section) {
        const Elf64_Shdr& table = elf.header(section);
        for (ByteReader symbols(table.sh_type == SHT_SYMTAB ? elf.content(section) : "");
             !symbols.at_end();) {
            const auto symbol = symbols.read<Elf64_Sym>();
            if (ByteReader(elf.content(table.sh_link)).from(symbol.st_name).text() != variable) {
                continue;
            }
            // One that is all zero takes no room in the file.
            return elf.name(symbol.st_shndx) == ".nv.global"
                       ? std::string(symbol.st_size, '\0')
                       : std::string(ByteReader(elf.content(symbol.st_shndx))
                                         .from(symbol.st_value)
                                         .take(symbol.st_size));
        }
    }
    throw bad_input("the machine code lacks " + variable);
}

Mix mix_between(std::string_view shorter, std::string_view longer, double operations) {
    Mix mix;
    for (const auto& [code, sign] : {std::pair{shorter, -1}, {longer, 1}}) {
        for (const unsigned opcode : opcodes_of(code)) {
            mix[opcode] += sign;
        }
    }
    mix.erase(padding_opcode);
    for (auto& [opcode, count] : mix) {
        count /= operations;
    }
    std::erase_if(mix, [](const auto& entry) { return entry.second == 0; });
    return mix;
}

double count_in(const Mix& mix, unsigned opcode) {
    const auto found = mix.find(opcode);
    return found == mix.end() ? 0 : found->second;
}

double total_of(const Mix& mix) {
    double total = 0;
    for (const auto& [opcode, count] : mix) {
        total += count;
    }
    return total;
}

double branches_in(const Mix& mix) {
    return count_in(mix, 0x147) + count_in(mix, 0x144) + count_in(mix, 0x143);  // BRA and two CALLs
}

Mix by_purpose(const Mix& mix) {
    Mix merged;
    for (const auto& [opcode, count] : mix) {
        merged[purpose_of(opcode)] += count;
    }
    return merged;
}

int bytes_loaded_by(std::string_view code) {
    constexpr std::array sizes{1, 1, 2, 2, 4, 8, 16, 16};
    int bytes = 0;
    for (ByteReader reader(code); !reader.at_end();) {
        const std::uint64_t opcode = reader.read<std::uint64_t>() & 0x1ff;
        const int size = sizes.at(reader.read<std::uint64_t>() >> 9 & 7);
        bytes += opcode == shared_load_opcode || opcode == 0x180 || opcode == 0x181 ? size : 0;
    }
    return bytes;
}

double share_of_repeats(std::string_view code, const Mix& mix) {
    const std::vector<unsigned> opcodes = opcodes_of(code);
    const auto [first, end] = loop_bounds(opcodes);
    double repeats = 0;
    for (std::size_t at = first + 1; at < end; ++at) {
        repeats += opcodes[at] == opcodes[at - 1] && mix.contains(opcodes[at]) ? 1 : 0;
    }
    return repeats / static_cast<double>(end - first);
}

std::string sample_of(std::string_view code, const Mix& mix) {
    const std::vector<unsigned> all = opcodes_of(code);
    const auto [first, end] = loop_bounds(all);
    const std::span opcodes = std::span(all).first(end);
    // The loop's first operation has its instructions in order, but the counter's are among them.
    const std::vector<std::size_t> order = one_operation(opcodes, first + 1, mix);
    const std::size_t middle = first + (end - first) / 3;
    std::vector<std::size_t> best;
    std::ptrdiff_t best_match = -1;
    for (std::size_t start = middle; start <= middle + order.size(); ++start) {
        const std::vector<std::size_t> places = one_operation(opcodes, start, mix);
        const auto opcode_at = [&](std::size_t at) { return opcodes[at]; };
        const auto match =
            std::ranges::mismatch(places, order, {}, opcode_at, opcode_at).in1 - places.begin();
        if (match > best_match && places.size() >= best.size()) {
            best = places;
            best_match = match;
        }
    }
    std::string sample;
    for (const std::size_t at : best) {
        sample += code.substr(at * instruction_bytes, instruction_bytes);
    }
    return sample;
}

Strings disassemble(const Strings& pieces, int sm) {
    Strings texts(pieces.size());
    const std::string all = join(pieces, "");
    const std::optional<Tool> nvdisasm = all.empty() ? std::nullopt : Tool::find("nvdisasm");
    if (!nvdisasm) {
        return texts;
    }
    // It takes half a second to start, so it gets all the pieces at once.
    const Strings arguments{"--binary", "SM" + architecture_name(sm).substr(3), "/dev/stdin"};
    const std::string listing = cached({nvdisasm->identity(), arguments[1], all}, [&] {
                                    return nvdisasm->run(arguments, all);
                                }).code;
    Strings lines;
    for (std::string_view line : split(listing, '\n')) {
        if (line = trim(line); line.starts_with("/*") && line.ends_with(';')) {
            line.remove_prefix(line.find("*/") + 2);
            lines.emplace_back(trim(line.substr(0, line.size() - 1)));
        }
    }
    if (lines.size() * instruction_bytes == all.size()) {
        std::span<const std::string> rest(lines);
        for (std::size_t i = 0; i < pieces.size(); ++i) {
            texts[i] = join(rest.first(pieces[i].size() / instruction_bytes), "; ");
            rest = rest.subspan(pieces[i].size() / instruction_bytes);
        }
    }
    return texts;
}

std::string opcodes_in(const std::string& listing) {
    Strings names;
    std::map<std::size_t, int> counts;
    for (const std::string_view instruction : split(listing, ';')) {
        const std::vector<std::string_view> words = split(trim(instruction), ' ');
        ++counts[place_in(
            names,
            std::string(words[0].starts_with('@') && words.size() > 1 ? words[1] : words[0]))];
    }
    for (const auto& [place, count] : counts) {
        names[place].insert(0,
                            count > 1 && !names[place].empty() ? std::to_string(count) + " " : "");
    }
    return join(names, ", ");
}

}  // namespace gpuprobe::snippet
