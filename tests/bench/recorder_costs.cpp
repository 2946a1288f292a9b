// The program that simulator.py times, bare and under the preload. It prints a time and its resident bytes.
#include <cuda.h>
#include <execinfo.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <limits>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

constexpr int kFrames = 20;
CUcontext context = nullptr;

void must(CUresult status) {
  if (status != CUDA_SUCCESS) std::abort();
}

int frames_here() {
  std::array<void*, 128> frames{};
  return backtrace(frames.data(), static_cast<int>(frames.size()));
}

// The thread's own processor time, so that other work on the machine does not count.
double thread_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

template <class Body>
[[gnu::noinline]] double time_at_depth(long repeats, Body body) {
  if (frames_here() < kFrames) {
    const volatile double time = time_at_depth(repeats, body);
    return time;
  }
  const double start = thread_nanoseconds();
  for (long i = 0; i < repeats; ++i) body();
  return (thread_nanoseconds() - start) / static_cast<double>(repeats);
}

double time_one_thread(const std::string& what, long repeats) {
  must(cuCtxSetCurrent(context));
  if (what == "backtrace") return time_at_depth(repeats, [] { frames_here(); });
  if (what == "memory") {
    return time_at_depth(repeats / 2,
                         [] {
                           CUdeviceptr memory = 0;
                           must(cuMemAlloc(&memory, 256));
                           must(cuMemFree(memory));
                         }) /
           2;
  }
  if (what == "event") {
    return time_at_depth(repeats / 2,
                         [] {
                           CUevent event = nullptr;
                           must(cuEventCreate(&event, 0));
                           must(cuEventDestroy(event));
                         }) /
           2;
  }
  CUstream stream = nullptr;
  CUdeviceptr memory = 0;
  must(cuStreamCreate(&stream, 0));
  must(cuMemAlloc(&memory, 256));
  const double time = time_at_depth(repeats, [&] { must(cuMemsetD8Async(memory, 0, 1, stream)); });
  must(cuMemFree(memory));
  must(cuStreamDestroy(stream));
  return time;
}

// Each digit of `path` picks one of ten call sites, so each value has a stack of its own.
[[gnu::noinline]] void hold_through(long path, int digits, long count);

template <int kDigit>
[[gnu::noinline]] void step(long path, int digits, long count) {
  hold_through(path / 10, digits - 1, count);
  asm volatile("" : : "r"(kDigit));
}

bool destroys_events = false;

void hold_through(long path, int digits, long count) {
  constexpr std::array kSteps = {step<0>, step<1>, step<2>, step<3>, step<4>,
                                 step<5>, step<6>, step<7>, step<8>, step<9>};
  if (digits > 0) return kSteps.at(static_cast<size_t>(path % 10))(path, digits, count);
  for (long i = 0; i < count; ++i) {
    CUevent event = nullptr;
    must(cuEventCreate(&event, 0));
    if (destroys_events) must(cuEventDestroy(event));
  }
}

// Blocks in no order, held by a table or each by another. The leak is lost, so a search has to read them all.
void* volatile heap_root = nullptr;
void fill_heap(long mebibytes, long block_bytes, bool as_list) {
  auto& blocks = *new std::vector<void**>(static_cast<size_t>((mebibytes << 20) / block_bytes));
  // A block's header takes a word.
  const size_t words = static_cast<size_t>(block_bytes) / sizeof(void*) - 1;
  for (void**& block : blocks) std::memset(block = new void*[words], 1, words * sizeof(void*));
  std::ranges::shuffle(blocks, std::mt19937(std::random_device()()));
  void* last = nullptr;
  for (size_t i = 0; as_list && i < blocks.size(); ++i) *blocks[i] = std::exchange(last, blocks[i]);
  heap_root = as_list ? last : &blocks;
  hold_through(0, 0, 1);
}

void start_cuda() {
  must(cuInit(0));
  must(cuDevicePrimaryCtxRetain(&context, 0));
  must(cuCtxSetCurrent(context));
}

// Each of these sizes has its own list in glibc's cache, so it gets the same address every time.
constexpr size_t kSmallSizes = 64;
void* small_block(size_t index) {
  void* block = std::malloc(16 * (index + 1));
  asm volatile("" : "+r"(block));
  return block;
}

// The small blocks lie between the registered buffers, so that no test of the lowest and highest address clears them.
void hold_host_buffers(bool registered, size_t count) {
  constexpr size_t kBytes = 64 << 10;
  std::array<void*, kSmallSizes> blocks{};
  static std::array<void*, kSmallSizes> buffers{};
  for (size_t i = 0; i < kSmallSizes; ++i) {
    blocks.at(i) = small_block(i);
    if (i * count % kSmallSizes >= count) continue;
    if (registered) buffers.at(i) = std::malloc(kBytes);
    must(registered ? cuMemHostRegister(buffers.at(i), kBytes, 0) : cuMemHostAlloc(&buffers.at(i), kBytes, 0));
  }
  for (void* block : blocks) std::free(block);
}

// The fastest of many short batches, since noise only adds time, and is larger than what is looked for.
double time_malloc_and_free(long pairs) {
  constexpr long kPairsInBatch = 1 << 14;
  double fastest = std::numeric_limits<double>::max();
  for (long done = 0; done < pairs; done += kPairsInBatch) {
    const double start = thread_nanoseconds();
    for (size_t i = 0; i < kPairsInBatch; ++i) std::free(small_block(i % kSmallSizes));
    fastest = std::min(fastest, thread_nanoseconds() - start);
  }
  return fastest / kPairsInBatch;
}

void print_with_memory(double time) {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  std::printf("%f %ld\n", time, pages * getpagesize());
}

}  // namespace

// recorder_costs memory|event|use|backtrace CALLS THREADS, or: hold|release RESOURCES STACKS,
// or: table|list MIB BLOCK_BYTES, or: free-no-cuda|free-pinned|free-registered PAIRS BUFFERS
int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const std::string what = argv[1];
  const long amount = std::strtol(argv[2], nullptr, 10);
  const long ways = std::strtol(argv[3], nullptr, 10);
  if (what != "free-no-cuda") start_cuda();
  if (what.starts_with("free-")) {
    if (context != nullptr) hold_host_buffers(what == "free-registered", static_cast<size_t>(ways));
    print_with_memory(time_malloc_and_free(amount));
    return 0;
  }
  destroys_events = what == "release";
  const bool fills_heap = what == "table" || what == "list";
  if (what == "hold" || destroys_events || fills_heap) {
    if (fills_heap) fill_heap(amount, ways, what == "list");
    for (long path = 0; !fills_heap && path < ways; ++path) hold_through(path, destroys_events ? 7 : 5, amount / ways);
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    print_with_memory(std::chrono::duration<double>(now).count());
    return 0;
  }
  std::vector<double> times(static_cast<size_t>(ways));
  std::vector<std::thread> threads;
  threads.reserve(times.size());
  for (double& time : times) threads.emplace_back([&] { time = time_one_thread(what, amount); });
  for (std::thread& thread : threads) thread.join();
  std::ranges::sort(times);
  print_with_memory(times[times.size() / 2]);
}
