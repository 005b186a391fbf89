// Stands in for NVIDIA's sanitizer library, the driver and a program, so that the tracer's own
// logic is tested without a GPU. It is built as that library, and as a program that links to it:
//
//     gpuprobe_stand_in CUBIN STEP...
//
// A "kernel" is a thread that writes made-up records as the patches would. The program prints what
// is done to its module.

#include <dlfcn.h>
#include <sanitizer.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <set>
#include <span>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "gpuprobe/cuda/library.hpp"
#include "tracer/ring.hpp"

namespace {

using namespace gpuprobe::tracer;

constexpr std::uint64_t code_bytes = 0x200;

std::uint64_t code_start(const std::string& kernel) {
    return 0x7f0000000000 + std::hash<std::string>{}(kernel) % (1U << 24) * code_bytes;
}

struct Driver {
    Sanitizer_CallbackFunc callback = nullptr;
    std::set<std::pair<Sanitizer_CallbackDomain, Sanitizer_CallbackId>> enabled;
    bool is_patched = false;
    bool is_launching = false;
    std::atomic<int> running = 0;
    const void* argument = nullptr;
    std::thread stream;
    std::set<std::string> functions;
    std::string failing_call;

    void tell(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void* data) const {
        if (enabled.contains({domain, id})) {
            callback(nullptr, domain, id, data);
        }
    }
    void wait() {
        if (stream.joinable()) {
            stream.join();
        }
    }
};

Driver& driver() {
    static auto* const one = new Driver;
    return *one;
}

template <class Handle>
Handle handle_of(const void* anything) {
    return static_cast<Handle>(const_cast<void*>(anything));
}

/// NAME:BLOCKS:STRIDE:LOADS. Each block is a warp, which loads words of shared memory at that
/// stride and stores consecutive words to global memory. With 0 loads, it never ends.
struct Kernel {
    std::string name;
    unsigned blocks = 1;
    std::uint64_t stride = 1;
    std::uint64_t loads = 1;

    explicit Kernel(std::string text) {
        std::ranges::replace(text, ':', ' ');
        std::istringstream(text) >> name >> blocks >> stride >> loads;
    }

    void run(const void* argument) const {
        const std::uint64_t launch = std::bit_cast<std::uint64_t>(argument) % launch_numbers;
        auto& control = *handle_of<Control*>(static_cast<const char*>(argument) - launch);
        const auto write = [&](std::uint64_t offset, std::uint64_t kind, std::uint64_t first,
                               std::uint64_t step) {
            const std::uint64_t ticket = control.tickets++;
            while (ticket >= std::atomic_ref(control.ring->read_slots) + ring_slots) {
                std::this_thread::yield();
            }
            // The head comes first, as it may over the bus.
            Slot& slot = control.ring->slots[ticket % ring_slots];
            std::atomic_ref(slot.head) = head_word(kind, launch, UINT32_MAX);
            std::atomic_ref(slot.pc) = written | (code_start(name) + offset);
            for (std::uint64_t& address : slot.addresses) {
                std::atomic_ref(address).store(written | first, std::memory_order_release);
                first += step;
            }
        };
        for (unsigned block = 0; block < blocks && launch != 0 && loads != 0; ++block) {
            if (is_sampled(block, blocks, control.sampled_blocks)) {
                for (std::uint64_t i = 0; i < loads; ++i) {
                    write(0x10, kind_word(Event::shared, 1, 4), 1024 + 4 * (i % 3000), 4 * stride);
                }
                write(0x20, kind_word(Event::global, 2, 4), 1 << 30, 4);
                write(0x30, kind_word(Event::exit, 0, 0), 0, 0);
            }
        }
    }

    [[nodiscard]] Sanitizer_LaunchData description() const {
        Sanitizer_LaunchData launch{};
        launch.context = handle_of<CUcontext>(&driver());
        launch.module = handle_of<CUmodule>(&driver());
        launch.functionName = driver().functions.insert(name).first->c_str();
        launch.function = handle_of<CUfunction>(launch.functionName);
        launch.gridDim_x = blocks;
        launch.blockDim_x = 32;
        launch.gridDim_y = launch.gridDim_z = launch.blockDim_y = launch.blockDim_z = 1;
        return launch;
    }

    void start() const {
        std::thread& stream = driver().stream;
        if (driver().is_patched) {
            ++driver().running;
            stream = std::thread(
                [*this, before = std::move(stream), argument = driver().argument]() mutable {
                    if (before.joinable()) {
                        before.join();
                    }
                    run(argument);
                    driver().running -= loads != 0 ? 1 : 0;
                });
        }
    }
};

/// A call of the driver's.
void call(Sanitizer_CallbackId id, const char* symbol, const std::function<void()>& body) {
    const void* const graph = &driver();
    const CUresult success = CUDA_SUCCESS;
    Sanitizer_CallbackData data{SANITIZER_API_ENTER,
                                "",
                                static_cast<const void*>(&graph),
                                &success,
                                symbol,
                                handle_of<CUcontext>(&driver())};
    driver().tell(SANITIZER_CB_DOMAIN_DRIVER_API, id, &data);
    driver().is_launching = true;
    body();
    driver().is_launching = false;
    data.callbackSite = SANITIZER_API_EXIT;
    driver().tell(SANITIZER_CB_DOMAIN_DRIVER_API, id, &data);
}

void launch(const std::string& text) {
    const Kernel kernel(text);
    const Sanitizer_LaunchData data = kernel.description();
    call(SANITIZER_CBID_DRIVER_API_cuLaunchKernel, data.functionName, [&] {
        driver().tell(SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN, &data);
        kernel.start();
    });
}

void capture(const std::string& name) {
    call(SANITIZER_CBID_DRIVER_API_cuStreamBeginCapture_v2, nullptr, [] {});
    call(SANITIZER_CBID_DRIVER_API_cuLaunchKernel, name.c_str(), [] {});
    std::cout << "captured\n" << std::flush;
    call(SANITIZER_CBID_DRIVER_API_cuStreamEndCapture, nullptr, [] {});
}

/// Its kernels are parted by commas. As on an H100, all run with the argument that was set last.
void launch_nodes(const std::string& text) {
    Sanitizer_GraphLaunchData graph{};
    graph.graphExec = handle_of<CUgraphExec>(&driver());
    graph.context = handle_of<CUcontext>(&driver());
    driver().tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN, &graph);
    std::istringstream parts(text);
    std::vector<Kernel> kernels;
    for (std::string part; std::getline(parts, part, ',');) {
        const Kernel& kernel = kernels.emplace_back(part);
        Sanitizer_GraphNodeLaunchData node{};
        node.launchData = kernel.description();
        driver().tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN, &node);
    }
    std::ranges::for_each(kernels, &Kernel::start);
}

void load_module(const std::string& path) {
    std::ostringstream file;
    file << std::ifstream(path).rdbuf();
    const std::string cubin = file.str();
    Sanitizer_ResourceModuleData module{};
    module.context = handle_of<CUcontext>(&driver());
    module.module = handle_of<CUmodule>(&driver());
    module.pCubin = cubin.data();
    module.cubinSize = cubin.size();
    driver().tell(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_LOADED, &module);
}

void synchronize() {
    driver().wait();
    driver().tell(SANITIZER_CB_DOMAIN_SYNCHRONIZE, SANITIZER_CBID_SYNCHRONIZE_CONTEXT_SYNCHRONIZED,
                  nullptr);
}

SanitizerResult set_patched(bool is_patched) {
    if (driver().failing_call == "patch") {
        return SANITIZER_ERROR_NOT_SUPPORTED;
    }
    std::cout << (is_patched ? "patch" : "restore")
              << (driver().stream.joinable() ? " while running" : "")
              << (driver().is_launching ? " while launching" : "") << "\n"
              << std::flush;
    driver().is_patched = is_patched;
    return SANITIZER_SUCCESS;
}

SanitizerResult allocate(void** memory, std::size_t size) {
    *memory = ::operator new(size, std::align_val_t{256});
    return SANITIZER_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(*-identifier-naming,*-named-parameter,*-inconsistent-declaration-parameter-name)
CUresult cuStreamQuery(CUstream) {
    return driver().running > 0 ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}
CUresult cuCtxSynchronize() {
    synchronize();
    return CUDA_SUCCESS;
}
SanitizerResult sanitizerSubscribe(Sanitizer_SubscriberHandle*, Sanitizer_CallbackFunc callback,
                                   void*) {
    driver().callback = callback;
    return driver().failing_call == "subscribe" ? SANITIZER_ERROR_MAX_LIMIT_REACHED
                                                : SANITIZER_SUCCESS;
}
SanitizerResult sanitizerEnableCallback(uint32_t, Sanitizer_SubscriberHandle,
                                        Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id) {
    driver().enabled.emplace(domain, id);
    return SANITIZER_SUCCESS;
}
SanitizerResult sanitizerGetResultString(SanitizerResult result, const char** text) {
    *text = result == SANITIZER_ERROR_NOT_SUPPORTED ? "NOT_SUPPORTED" : "ANOTHER_ERROR";
    return SANITIZER_SUCCESS;
}
SanitizerResult sanitizerAddPatchesFromFile(const char* path, CUcontext) {
    return access(path, R_OK) == 0 ? SANITIZER_SUCCESS : SANITIZER_ERROR_INVALID_PARAMETER;
}
SanitizerResult sanitizerPatchInstructions(Sanitizer_InstructionId, CUmodule, const char*) {
    return SANITIZER_SUCCESS;
}
SanitizerResult sanitizerPatchModule(CUmodule) {
    return set_patched(true);
}
SanitizerResult sanitizerUnpatchModule(CUmodule) {
    return set_patched(false);
}
SanitizerResult sanitizerSetLaunchCallbackData(Sanitizer_LaunchHandle, CUfunction,
                                               Sanitizer_StreamHandle, const void* argument) {
    driver().argument = argument;
    return SANITIZER_SUCCESS;
}
SanitizerResult sanitizerGetFunctionPcAndSize(CUmodule, const char* name, uint64_t* start,
                                              uint64_t* size) {
    *start = code_start(name);
    *size = code_bytes;
    return SANITIZER_SUCCESS;
}
SanitizerResult sanitizerAlloc(CUcontext, void** memory, size_t size) {
    return allocate(memory, size);
}
SanitizerResult sanitizerAllocHost(CUcontext, void** memory, size_t size) {
    return allocate(memory, size);
}
SanitizerResult sanitizerMemcpyHostToDeviceAsync(void* to, void* from, size_t size,
                                                 Sanitizer_StreamHandle) {
    std::memcpy(to, from, size);
    return SANITIZER_SUCCESS;
}
SanitizerResult sanitizerStreamSynchronize(Sanitizer_StreamHandle) {
    synchronize();
    return SANITIZER_SUCCESS;
}
// NOLINTEND(*-identifier-naming,*-named-parameter,*-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) {
    const std::vector<std::string> words(argv + 1, argv + argc);
    const char* const failing = std::getenv("FAILING_CALL");
    driver().failing_call = failing != nullptr ? failing : "";
    if (const char* const tracer = std::getenv("CUDA_INJECTION64_PATH")) {
        gpuprobe::function_in<int()>(dlopen(tracer, RTLD_NOW), "InitializeInjection")();
    }
    load_module(words.at(0));
    using Text = const std::string&;
    const std::map<std::string, std::function<void(Text)>> steps{
        {"launch", launch},
        {"capture", capture},
        {"graph",
         [](Text text) {
             call(SANITIZER_CBID_DRIVER_API_cuGraphLaunch, nullptr, [&] { launch_nodes(text); });
         }},
        {"wait", [](Text) { synchronize(); }},
        {"say", [](Text text) { std::cout << text << "\n"
                                          << std::flush; }},
        {"pause", [](Text) { pause(); }},
        {"kill", [](Text number) { kill(getpid(), std::stoi(number)); }},
        {"quit", [](Text code) { _exit(std::stoi(code)); }}};
    for (Text word : std::span(words).subspan(1)) {
        const std::size_t equals = word.find('=');
        steps.at(word.substr(0, equals))(word.substr(equals + 1));
    }
}
