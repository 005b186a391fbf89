#pragma once

#include "cli/commands.hpp"

/// Reads the values of options. Each throws `bad_input`.
namespace gpuprobe {

double parse_timeout(const std::string& text);
std::size_t parse_gpu_count(const std::string& text);
Shard parse_shard(const std::string& text);
void read_device(const std::string& text, Options& options);
void read_tile_shape(const std::string& text, Options& options);

}  // namespace gpuprobe
