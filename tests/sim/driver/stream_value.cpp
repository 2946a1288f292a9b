// Stream memory operations: writing a word, and waiting for one.
#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>
#include <type_traits>

#include "tests/sim/driver/export.h"
#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/stream.h"

namespace sim {
namespace {

template <class Word>
std::atomic_ref<Word> word_at(CUdeviceptr address) {
  return std::atomic_ref(*static_cast<Word*>(contents_at(address)));
}

template <class Word>
bool satisfies(Word seen, Word value, unsigned flags) {
  switch (flags & ~CU_STREAM_WAIT_VALUE_FLUSH) {
    case CU_STREAM_WAIT_VALUE_EQ: return seen == value;
    case CU_STREAM_WAIT_VALUE_AND: return (seen & value) != 0;
    case CU_STREAM_WAIT_VALUE_NOR: return ~(seen | value) != 0;
    default: return static_cast<std::make_signed_t<Word>>(seen - value) >= 0;
  }
}

// It polls, since the host may write the word without calling the driver.
template <class Word>
void put_wait(CUstream stream, CUdeviceptr address, Word value, unsigned flags) {
  const auto is_over = [=, context = owner_of(stream->context)] {
    return satisfies(word_at<Word>(address).load(), value, flags) || raised_fault(context) != CUDA_SUCCESS;
  };
  if (is_idle(*stream->queue) && is_over()) return;
  enqueue(*stream->queue, [=] {
    while (!is_over()) std::this_thread::sleep_for(std::chrono::microseconds(100));
  });
}

template <class Word>
void put_write(CUstream stream, CUdeviceptr address, Word value) {
  run_in_order(stream, [=] { word_at<Word>(address).store(value); });
}

CUresult check_word(CUdeviceptr address, std::size_t bytes, bool for_graph) {
  return address % bytes == 0 && is_known_memory(address, bytes, for_graph) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult check_value_operation(const CUstreamBatchMemOpParams& step, bool for_graph) {
  switch (step.operation) {
    case CU_STREAM_MEM_OP_WAIT_VALUE_32: return check_word(step.waitValue.address, 4, for_graph);
    case CU_STREAM_MEM_OP_WAIT_VALUE_64: return check_word(step.waitValue.address, 8, for_graph);
    case CU_STREAM_MEM_OP_WRITE_VALUE_32: return check_word(step.writeValue.address, 4, for_graph);
    case CU_STREAM_MEM_OP_WRITE_VALUE_64: return check_word(step.writeValue.address, 8, for_graph);
    case CU_STREAM_MEM_OP_BARRIER:
    case CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES: return CUDA_SUCCESS;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult run_batch(CUstream handle, unsigned count, const CUstreamBatchMemOpParams* steps) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  ValueOperations operations;
  SIM_TRY(make_value_operations(steps, count, stream->capture != nullptr, &operations));
  return submit(stream, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, operations);
}

template <class Word, class Step>
void set_word(Step& step, CUdeviceptr address, Word value) {
  step.address = address;
  if constexpr (sizeof value == 4) {
    step.value = value;
  } else {
    step.value64 = value;
  }
}

template <class Word>
CUresult wait_for_word(CUstream stream, CUdeviceptr address, Word value, unsigned flags) {
  CUstreamBatchMemOpParams step{};
  step.waitValue.operation = sizeof value == 4 ? CU_STREAM_MEM_OP_WAIT_VALUE_32 : CU_STREAM_MEM_OP_WAIT_VALUE_64;
  step.waitValue.flags = flags;
  set_word(step.waitValue, address, value);
  return run_batch(stream, 1, &step);
}

template <class Word>
CUresult write_word(CUstream stream, CUdeviceptr address, Word value, unsigned flags) {
  CUstreamBatchMemOpParams step{};
  step.writeValue.operation = sizeof value == 4 ? CU_STREAM_MEM_OP_WRITE_VALUE_32 : CU_STREAM_MEM_OP_WRITE_VALUE_64;
  step.writeValue.flags = flags;
  set_word(step.writeValue, address, value);
  return run_batch(stream, 1, &step);
}

}  // namespace

CUresult make_value_operations(const CUstreamBatchMemOpParams* steps, unsigned count, bool for_graph,
                               ValueOperations* out) {
  if (!steps) return CUDA_ERROR_INVALID_VALUE;
  out->assign(steps, steps + count);
  for (const CUstreamBatchMemOpParams& step : *out) SIM_TRY(check_value_operation(step, for_graph));
  return CUDA_SUCCESS;
}

void put_on(CUstream stream, const ValueOperations& operations) {
  for (const CUstreamBatchMemOpParams& step : operations) {
    const auto& wait = step.waitValue;
    const auto& write = step.writeValue;
    switch (step.operation) {
      case CU_STREAM_MEM_OP_WAIT_VALUE_32: put_wait(stream, wait.address, wait.value, wait.flags); break;
      case CU_STREAM_MEM_OP_WAIT_VALUE_64: put_wait(stream, wait.address, wait.value64, wait.flags); break;
      case CU_STREAM_MEM_OP_WRITE_VALUE_32: put_write(stream, write.address, write.value); break;
      case CU_STREAM_MEM_OP_WRITE_VALUE_64: put_write(stream, write.address, write.value64); break;
      default: break;
    }
  }
}

SIM_EXPORT_PTSZ(cuStreamWaitValue32, 8000, action, wait_for_word<std::uint32_t>);
SIM_EXPORT_PTSZ(cuStreamWaitValue64, 9000, action, wait_for_word<std::uint64_t>);
SIM_EXPORT_PTSZ(cuStreamWriteValue32, 8000, action, write_word<std::uint32_t>);
SIM_EXPORT_PTSZ(cuStreamWriteValue64, 9000, action, write_word<std::uint64_t>);
SIM_EXPORT_PTSZ(cuStreamBatchMemOp, 8000, action, run_batch);
SIM_EXPORT_PTSZ(cuStreamWaitValue32_v2, 11070, action, wait_for_word<std::uint32_t>);
SIM_EXPORT_PTSZ(cuStreamWaitValue64_v2, 11070, action, wait_for_word<std::uint64_t>);
SIM_EXPORT_PTSZ(cuStreamWriteValue32_v2, 11070, action, write_word<std::uint32_t>);
SIM_EXPORT_PTSZ(cuStreamWriteValue64_v2, 11070, action, write_word<std::uint64_t>);
SIM_EXPORT_PTSZ(cuStreamBatchMemOp_v2, 11070, action, run_batch);

}  // namespace sim
