// Usage: holder RESOURCE SECONDS_A_STEP [leak]
// Each number on standard input is a step in which it holds that many; "?" is answered when all before it is done.
#include <deque>
#include <iostream>
#include <string>

#include "../../cases/case.h"

extern "C" void skip_seconds(int seconds);

namespace {

std::string_view resource;

void* acquire() {
  void* held = nullptr;
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  if (resource == "device-memory") MUST(cudaMalloc(&held, MiB));
  if (resource == "pool-memory") MUST(cudaMallocAsync(&held, MiB, nullptr));
  if (resource == "pinned-memory") MUST(cudaMallocHost(&held, 4096));
  if (resource == "stream") MUST(cudaStreamCreate(&stream));
  if (resource == "event") MUST(cudaEventCreate(&event));
  if (stream != nullptr) return stream;
  return event != nullptr ? event : held;
}

void release(void* held) {
  if (resource == "device-memory") MUST(cudaFree(held));
  if (resource == "pool-memory") MUST(cudaFreeAsync(held, nullptr));
  if (resource == "pinned-memory") MUST(cudaFreeHost(held));
  if (resource == "stream") MUST(cudaStreamDestroy(static_cast<cudaStream_t>(held)));
  if (resource == "event") MUST(cudaEventDestroy(static_cast<cudaEvent_t>(held)));
}

void hold(std::deque<void*>& held, size_t count) {
  for (; held.size() > count; held.pop_front()) release(held.front());
  while (held.size() < count) held.push_back(acquire());
}

}  // namespace

int main(int argc, char** argv) {
  resource = argv[1];
  void* workspace = nullptr;
  MUST(cudaMallocManaged(&workspace, 4096));
  std::deque<void*> held;
  for (std::string word; std::cin >> word;) {
    if (word == "?") {
      std::cout << "done" << std::endl;
      continue;
    }
    hold(held, std::stoul(word));
    skip_seconds(std::stoi(argv[2]));
    MUST(cudaMemset(workspace, 0, 16));
  }
  if (argc < 4) hold(held, 0);
  MUST(cudaFree(workspace));
}
