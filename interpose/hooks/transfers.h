// Copies and memsets in one form, and which of them make the host wait.
#pragma once
#include "interpose/hooks/work_call.h"

namespace gpuleak::hooks {

struct Side {
  uint64_t address = 0;  // 0 for an array, or for a memset's source
  bool may_be_host = false;
};

struct Transfer {
  Side to{};
  Side from{};
  uint64_t bytes = 0;  // of the first row
  bool has_more_rows = false;
  WorkKind kind = WorkKind::copy;
  bool between_contexts = false;

  // Calls visit(operand) for each side that has an address.
  void for_each_operand(WorkCall& call, const auto& visit) const {
    const auto visit_side = [&](const Side& side, bool is_source) {
      if (side.address == 0 || bytes == 0) return;
      visit(model::Operand{.address = side.address,
                           .found = call.find(side.address),
                           .work = model::make_work(kind),
                           .host_bytes = side.may_be_host ? bytes : 0,
                           .extent = has_more_rows ? 0 : bytes,
                           .is_source = is_source});
    };
    visit_side(to, false);
    visit_side(from, true);
  }
};

// Of any of the driver's descriptions of a copy in two or three dimensions.
template <class Region>
Transfer transfer_of(const Region& copy) {
  const auto side = [](CUmemorytype type, const void* host, CUdeviceptr device, size_t offset) -> Side {
    if (type == CU_MEMORYTYPE_ARRAY) return {};
    return {(type == CU_MEMORYTYPE_HOST ? bits_of(host) : device) + offset, type != CU_MEMORYTYPE_DEVICE};
  };
  size_t to_row = copy.dstY;
  size_t from_row = copy.srcY;
  size_t rows = copy.Height;
  if constexpr (requires { copy.Depth; }) {
    to_row += copy.dstZ * copy.dstHeight;
    from_row += copy.srcZ * copy.srcHeight;
    rows *= copy.Depth;
  }
  return {.to = side(copy.dstMemoryType, copy.dstHost, copy.dstDevice, to_row * copy.dstPitch + copy.dstXInBytes),
          .from = side(copy.srcMemoryType, copy.srcHost, copy.srcDevice, from_row * copy.srcPitch + copy.srcXInBytes),
          .bytes = rows != 0 ? copy.WidthInBytes : 0,
          .has_more_rows = rows > 1,
          .between_contexts = std::is_same_v<Region, CUDA_MEMCPY3D_PEER>};
}

// The step of a call that makes one transfer, or a batch of them.
class TransferStep : public Step {
 public:
  static constexpr bool kIsProgress = true;
  static constexpr bool kMayBeLoad = true;

  bool needs_after() const { return waits_ || between_contexts_ || source_.block != nullptr; }
  void after(WorkCall& call, const auto& /*args*/) { conclude(call); }

 protected:
  void submit(WorkCall& call, CUstream stream, bool is_async, const Transfer& transfer);
  // A batch says for itself when its sources may change.
  void submit_in_batch(WorkCall& call, const Transfer& transfer);

 private:
  void add(WorkCall& call, const Transfer& transfer, bool is_async);
  void conclude(WorkCall& call);

  bool waits_ = false;
  bool between_contexts_ = false;
  checks::BlockPart source_{};  // if the copy reads it later
};

}  // namespace gpuleak::hooks
