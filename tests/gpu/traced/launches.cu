// A program to trace: the ways in which programs launch kernels and end. It takes the name of one.

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr unsigned threads = 64;

/// Each of its warps makes `loads` loads with a conflict of `Ways` ways.
template <unsigned Ways>
__global__ void conflict(unsigned* sum, unsigned loads) {
    __shared__ volatile unsigned words[threads * Ways];  // NOLINT(*-avoid-c-arrays)
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
    for (unsigned i = 0; i < Ways; ++i) {
        words[i * threads + threadIdx.x] = 1;
    }
    __syncthreads();
    unsigned own = 0;
#pragma unroll 1
    for (unsigned i = 0; i < loads; ++i) {
        own += words[threadIdx.x * Ways];
    }
    atomicAdd(sum, own);
}

__global__ void wait_for(const volatile unsigned* flag) {
    const long long deadline = clock64() + 20'000'000'000;
    while (*flag == 0 && clock64() < deadline) {
        __nanosleep(100'000);
    }
}

__global__ void store(unsigned* address, unsigned value) {
    *address = value;
}

unsigned* new_word() {
    unsigned* word = nullptr;
    cudaMalloc(&word, 2 * sizeof *word);
    cudaMemset(word, 0, sizeof *word);
    cudaDeviceSynchronize();
    return word;
}

cudaStream_t new_stream() {
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return stream;
}

void print_sum(const unsigned* word) {
    unsigned sum = 0;
    cudaMemcpy(&sum, word, sizeof sum, cudaMemcpyDeviceToHost);
    std::printf("%s, sum %u\n", cudaGetErrorString(cudaGetLastError()), sum);
    std::fflush(stdout);
}

void launch_once() {
    unsigned* const sum = new_word();
    conflict<2><<<16, threads>>>(sum, 10);
    print_sum(sum);
}

void in_threads() {
    unsigned* const sum = new_word();
    std::vector<std::thread> workers;
    for (const auto kernel : {conflict<2>, conflict<4>, conflict<8>, conflict<2>}) {
        workers.emplace_back([=] {
            cudaStream_t stream = kernel == conflict<8> ? cudaStreamPerThread : new_stream();
            for (int i = 0; i < 50; ++i) {
                kernel<<<16, threads, 0, stream>>>(sum, 10);
            }
            if (stream != cudaStreamPerThread) {
                cudaStreamDestroy(stream);
            }
        });
    }
    for (std::thread& worker : workers) {
        worker.join();
    }
    cudaDeviceSynchronize();
    print_sum(sum);
}

/// They end as Python's do, without their exit handlers.
void in_children() {
    for (int i = 0; i < 2; ++i) {
        if (fork() == 0) {
            launch_once();
            _exit(0);
        }
    }
    while (wait(nullptr) > 0) {
    }
}

void in_graph() {
    unsigned* const sum = new_word();
    cudaStream_t stream = new_stream();
    // The module is as it was before the graph is made, and changes between its launches.
    for (int i = 0; i < 4; ++i) {
        conflict<2><<<16, threads, 0, stream>>>(sum, 10);
    }
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    conflict<2><<<16, threads, 0, stream>>>(sum, 10);
    conflict<4><<<16, threads, 0, stream>>>(sum, 10);
    cudaMemsetAsync(sum + 1, 0, 1, stream);
    conflict<8><<<16, threads, 0, stream>>>(sum, 10);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&runnable, graph);
    for (int i = 0; i < 10; ++i) {
        cudaGraphLaunch(runnable, stream);
        if (i == 5) {
            conflict<16><<<16, threads, 0, stream>>>(sum, 10);
        }
    }
    cudaStreamSynchronize(stream);
    print_sum(sum);
}

void launch_captured(cudaStream_t stream, int launches) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&runnable, graph);
    for (int i = 0; i < launches; ++i) {
        cudaGraphLaunch(runnable, stream);
    }
    cudaStreamSynchronize(stream);
}

/// Its module is loaded during the capture, and it is launched once.
void in_first_graph() {
    unsigned* const sum = new_word();
    cudaStream_t stream = new_stream();
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    conflict<2><<<16, threads, 0, stream>>>(sum, 10);
    launch_captured(stream, 1);
    print_sum(sum);
}

/// Two branches that run side by side, with one kernel in both, and a node after them.
void in_branches() {
    unsigned* const sum = new_word();
    cudaStream_t stream = new_stream();
    cudaStream_t side = new_stream();
    const auto follow = [](cudaStream_t later, cudaStream_t earlier) {
        cudaEvent_t event = nullptr;
        cudaEventCreate(&event);
        cudaEventRecord(event, earlier);
        cudaStreamWaitEvent(later, event);
    };
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    follow(side, stream);
    conflict<2><<<16, threads, 0, stream>>>(sum, 10);
    conflict<4><<<16, threads, 0, stream>>>(sum, 1000);
    conflict<8><<<16, threads, 0, side>>>(sum, 1000);
    conflict<2><<<16, threads, 0, side>>>(sum, 10);
    follow(stream, side);
    conflict<16><<<16, threads, 0, stream>>>(sum, 10);
    launch_captured(stream, 3);
    print_sum(sum);
}

/// Each kernel may begin before the one before it has ended.
void in_dependent_launches() {
    unsigned* const sum = new_word();
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{16, threads, 0, new_stream(), &early, 1};
    for (int i = 0; i < 4; ++i) {
        cudaLaunchKernelEx(&config, conflict<2>, sum, 1000U);
        cudaLaunchKernelEx(&config, conflict<4>, sum, 10U);
    }
    cudaDeviceSynchronize();
    print_sum(sum);
}

/// The first kernel ends only after later ones have run.
void in_handshake() {
    unsigned* const flag = new_word();
    cudaStream_t waiting = new_stream();
    cudaStream_t other = new_stream();
    cudaFuncAttributes attributes{};
    cudaFuncGetAttributes(&attributes, store);  // loading it later would wait for the GPU
    wait_for<<<1, 1, 0, waiting>>>(flag);
    for (unsigned i = 0; i < 5; ++i) {
        store<<<1, 1, 0, other>>>(flag, i / 4);
    }
    cudaDeviceSynchronize();
    print_sum(flag);
}

void repeat(int launches, unsigned blocks, unsigned loads) {
    unsigned* const sum = new_word();
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; ++i) {
        conflict<2><<<blocks, threads>>>(sum, loads);
    }
    print_sum(sum);
    std::fprintf(stderr, "launches took %.3f s\n",
                 std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

}  // namespace

int main(int argc, char** argv) {
    const std::map<std::string, void (*)()> ways{
        {"threads", in_threads},
        {"children", in_children},
        {"graph", in_graph},
        {"first_graph", in_first_graph},
        {"branches", in_branches},
        {"dependent", in_dependent_launches},
        {"handshake", in_handshake},
        {"small", [] { repeat(100'000, 1, 1); }},
        {"large", [] { repeat(1000, 4096, 1000); }},
        {"long", [] { repeat(1, 1024, 5000); }},
        {"no_kernel", [] { print_sum(new_word()); }},
        {"no_wait", [] { conflict<2><<<16, threads>>>(new_word(), 10'000); }},
        {"reset",
         [] {
             launch_once();
             cudaDeviceReset();
             launch_once();
         }},
        {"abort",
         [] {
             launch_once();
             std::abort();
         }},
        {"pause",
         [] {
             launch_once();
             pause();
         }},
        {"fault", [] {
             launch_once();
             store<<<1, 1>>>(nullptr, 1);
             std::exit(cudaDeviceSynchronize() == cudaSuccess ? 0 : 9);
         }}};
    if (argc != 2 || !ways.contains(argv[1])) {
        std::fprintf(stderr, "give one of the ways that tests/gpu/traced/launches.cu names\n");
        return 2;
    }
    ways.at(argv[1])();
}
