#pragma once

/// The worker is this same program, started with `worker_argument`. It alone touches CUDA, because
/// a fault poisons its process and a hung kernel cannot be cancelled.
///
/// A request is a spec with a "device", or {} to ask for the devices. If it names a "maker", the
/// recipe follows it. An answer is a JSON object, with "error" if it failed. A measurement has
/// many: each is followed by the rows that are new, and the "last" by all of them.
namespace gpuprobe {

inline constexpr const char* worker_argument = "--internal-worker";
inline constexpr int worker_descriptor = 3;

/// Answers requests until the runner has no more.
int serve_as_worker();

}  // namespace gpuprobe
