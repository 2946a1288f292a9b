// The run-time linker. It accepts any input and yields an image that loads.
#include <cstddef>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/handle_table.h"

struct CUlinkState_st {
  CUcontext context = nullptr;
};

namespace sim {
namespace {

constinit HandleTable<CUlinkState_st> links;

CUresult check_link(CUlinkState link) { return links.is_live(link) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE; }

CUresult create_link(unsigned /*count*/, CUjit_option* /*options*/, void** /*values*/, CUlinkState* out) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  return out ? store(out, links.create({context})) : CUDA_ERROR_INVALID_VALUE;
}

CUresult complete(CUlinkState link, void** image, std::size_t* bytes) {
  SIM_TRY(check_link(link));
  store_if_wanted(bytes, sizeof(CUlinkState_st));
  return store(image, link);
}

CUresult destroy_link(CUlinkState link) {
  SIM_TRY(check_link(link));
  links.destroy(link);
  return CUDA_SUCCESS;
}

}  // namespace

void sweep_links(CUcontext context) { links.destroy_all_in(context); }

SIM_EXPORT(cuLinkCreate, 5050, action, create_link);
SIM_EXPORT(cuLinkCreate_v2, 6050, action, create_link);
SIM_EXPORT(cuLinkAddData_v2, 6050, action, check_link);
SIM_EXPORT(cuLinkAddFile_v2, 6050, action, check_link);
SIM_EXPORT(cuLinkComplete, 5050, action, complete);
SIM_EXPORT(cuLinkDestroy, 5050, action, destroy_link);

}  // namespace sim
