// Each way of keeping a pointer or handle, beside one that only seems to.
#include "../case.h"

#include <map>
#include <thread>
#include <vector>

struct Node {
  char header[24];
  void* data = nullptr;
  Node* next = nullptr;
};

char* middle;
std::map<int, std::vector<void*>>* by_level;
Node* list;
Node* deleted;
Node* deleted_by_thread;
std::vector<void*> destroyed;
void** large;
void** mapped;
void** pinned;
cudaStream_t stream;
cudaEvent_t* events;

void keep() {
  MUST(cudaMalloc(&middle, 4096));  // expect: leak reach=referenced held_by=middle
  middle += 1000;
  by_level = new std::map<int, std::vector<void*>>;
  MUST(cudaMalloc(&(*by_level)[3].emplace_back(), 4096));  // expect: leak reach=referenced held_by=by_level
  list = new Node;
  MUST(cudaMalloc(&list->data, 4096));  // expect: leak reach=referenced held_by=list
  for (int i = 0; i < 1000; ++i) list = new Node{{}, nullptr, list};
  large = new void*[MiB];
  MUST(cudaMalloc(&large[MiB / 2], 4096));  // expect: leak reach=referenced held_by=large
  mapped = static_cast<void**>(mmap(nullptr, MiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  MUST(cudaMalloc(&mapped[5000], 4096));  // expect: leak reach=referenced held_by=mapped
  MUST(cudaMallocHost(&pinned, 4096));    // expect: leak pinned-memory reach=referenced held_by=pinned
  MUST(cudaStreamCreate(&stream));        // expect: leak stream reach=referenced held_by=stream
  events = new cudaEvent_t[2];
  MUST(cudaEventCreate(&events[1]));  // expect: leak event reach=referenced held_by=events
}

void lose() {
  deleted = new Node;
  MUST(cudaMalloc(&deleted->data, 4096));  // expect: leak reach=lost
  destroyed.resize(8);
  MUST(cudaMalloc(&destroyed[5], 4096));  // expect: leak reach=lost
  Node* ring = new Node;
  ring->next = new Node{{}, nullptr, ring};
  MUST(cudaMalloc(&ring->data, 4096));  // expect: leak reach=lost

  // The driver knows these, and the stream that is kept leads into the driver.
  void* used;
  cudaStream_t other;
  cudaEvent_t event;
  MUST(cudaMalloc(&used, 4096));   // expect: leak reach=lost
  MUST(cudaStreamCreate(&other));  // expect: leak stream reach=lost
  MUST(cudaEventCreate(&event));   // expect: leak event reach=lost
  MUST(cudaMemsetAsync(used, 0, 4096, stream));
  MUST(cudaEventRecord(event, other));
  MUST(cudaStreamWaitEvent(stream, event));
  MUST(cudaDeviceSynchronize());
  delete deleted;
}

// Once the thread's cache is full, a block goes to a fast bin of its arena.
void lose_in_thread() {
  Node* nodes[20];
  for (Node*& node : nodes) node = new Node;
  deleted_by_thread = nodes[15];
  MUST(cudaMalloc(&deleted_by_thread->data, 4096));  // expect: leak reach=lost
  for (Node* node : nodes) delete node;
}

int main() {
  keep();
  std::thread(lose_in_thread).join();
  lose();
}
