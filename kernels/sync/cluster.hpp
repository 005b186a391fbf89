#pragma once

#include "kernels/common/timed_loop.hpp"

/// Each block of a cluster reads the shared memory of another, or its own, through shared::cluster.
namespace gpuprobe::kernels {

/// A chain goes round so many words.
inline constexpr int cluster_ring_words = 7;
inline constexpr int cluster_vectors = 4;

/// A wide iteration reads 16 bytes from each of a thread's vectors, twice.
__host__ __device__ constexpr BodyShape cluster_shape(Body body) {
    if (body == Body::wide) {
        return {cluster_vectors, 2};
    }
    return {1, body == Body::shorter ? 4 : 12};
}

/// A chain stores the word where it ends. In the wide body each word holds its block's rank + 1,
/// and a thread stores its sum over that of the block which it was meant to read.
struct ClusterReads {
    TimedLoop loop;
    int cluster_blocks = 2;
    int distance = 1;  ///< from a block's rank to that of the one it reads, round the cluster
    /// In the wide body, blocks of odd rank make one iteration only, and store what all would give.
    bool is_one_way = false;
};

/// Of blocks that each have `shared_bytes`.
cudaError_t largest_cluster(int shared_bytes, int& blocks);
cudaError_t launch_cluster_reads(const ClusterReads& reads);

}  // namespace gpuprobe::kernels
