#pragma once

#include <map>
#include <string>
#include <string_view>

#include "gpuprobe/params.hpp"

/// What a cubin shows without a disassembler.
namespace gpuprobe::snippet {

/// Throws `bad_input` if the cubin lacks it.
std::string_view code_of(std::string_view cubin, const std::string& kernel);

/// The bytes that a __device__ variable starts with.
std::string initial_bytes(std::string_view cubin, const std::string& variable);

/// How many instructions of each opcode there are. An opcode is an instruction's lowest 9 bits,
/// which are the same whether its operands are registers or constants.
using Mix = std::map<unsigned, double>;

/// Stands for every instruction that only copies a register or a constant.
inline constexpr unsigned move_opcode = 0x002;
inline constexpr unsigned permute_opcode = 0x016;
inline constexpr unsigned barrier_opcode = 0x11d;
inline constexpr unsigned shared_load_opcode = 0x184;
inline constexpr unsigned shared_store_opcode = 0x188;

/// For each of the `operations` that the longer code has over the shorter.
Mix mix_between(std::string_view shorter, std::string_view longer, double operations);

double count_in(const Mix& mix, unsigned opcode);
double total_of(const Mix& mix);
/// Calls are among them.
double branches_in(const Mix& mix);

/// With one opcode for those among which the compiler chooses freely, to spread work over pipes.
Mix by_purpose(const Mix& mix);

/// Of all its loads from shared, global and generic addresses, for one lane.
int bytes_loaded_by(std::string_view code);

/// Of a timed loop's instructions, those that are of the mix and follow one of their own opcode.
double share_of_repeats(std::string_view code, const Mix& mix);

/// Instructions from the middle of a timed loop, as many of each opcode as the mix has.
std::string sample_of(std::string_view code, const Mix& mix);

/// The text of each piece of code, with "; " between its instructions. All are empty where nvdisasm
/// is not found.
Strings disassemble(const Strings& pieces, int sm);

/// "FSETP.GEU.AND, 2 FMUL, MUFU.EX2", of such a text.
std::string opcodes_in(const std::string& listing);

}  // namespace gpuprobe::snippet
