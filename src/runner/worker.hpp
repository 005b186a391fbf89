#pragma once

/// The worker is this same program, started with `worker_argument`. It alone touches CUDA, because
/// a fault poisons its process and a hung kernel cannot be cancelled.
///
/// A request is a spec with a "device", or {} to ask for the devices. The answer is a JSON object,
/// with "error" if it failed; after a measurement's there follows a message for each measured
/// column.
namespace gpuprobe {

inline constexpr const char* worker_argument = "--internal-worker";
inline constexpr int worker_descriptor = 3;

/// Answers requests until the runner has no more.
int serve_as_worker();

}  // namespace gpuprobe
