// Graphs and their execs.
#include "tests/sim/runtime/export.h"

namespace sim {
namespace {

#if CUDART_VERSION >= 13000
CUresult add_dependencies(const Driver& driver, CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                          const void* /*edges*/, std::size_t count) {
  return driver.cuGraphAddDependencies(graph, from, to, count);
}
#endif

}  // namespace

SIM_EXPORT(cudaGraphCreate, first, SIM_SAME_AS(cuGraphCreate));
SIM_EXPORT(cudaGraphClone, first, SIM_SAME_AS(cuGraphClone));
SIM_EXPORT(cudaGraphDestroy, on_demand, SIM_SAME_AS(cuGraphDestroy));
#if CUDART_VERSION >= 13000
SIM_EXPORT(cudaGraphAddDependencies, first, add_dependencies);
#else
SIM_EXPORT(cudaGraphAddDependencies, first, SIM_SAME_AS(cuGraphAddDependencies));
#endif
SIM_EXPORT(cudaGraphGetNodes, on_demand, SIM_SAME_AS(cuGraphGetNodes));
SIM_EXPORT(cudaGraphDestroyNode, on_demand, SIM_SAME_AS(cuGraphDestroyNode));
SIM_EXPORT(cudaGraphNodeFindInClone, on_demand, SIM_SAME_AS(cuGraphNodeFindInClone));
SIM_EXPORT(cudaGraphInstantiate, first, SIM_SAME_AS(cuGraphInstantiateWithFlags));
SIM_EXPORT(cudaGraphInstantiateWithFlags, first, SIM_SAME_AS(cuGraphInstantiateWithFlags));
SIM_EXPORT_PTSZ(cudaGraphInstantiateWithParams, first, SIM_SAME_AS(cuGraphInstantiateWithParams));
SIM_EXPORT(cudaGraphExecUpdate, first, SIM_SAME_AS(cuGraphExecUpdate));
SIM_EXPORT(cudaGraphExecGetFlags, on_demand, SIM_SAME_AS(cuGraphExecGetFlags));
SIM_EXPORT(cudaGraphExecDestroy, on_demand, SIM_SAME_AS(cuGraphExecDestroy));
SIM_EXPORT_PTSZ(cudaGraphUpload, on_demand, SIM_SAME_AS(cuGraphUpload));
SIM_EXPORT_PTSZ(cudaGraphLaunch, on_demand, SIM_SAME_AS(cuGraphLaunch));
SIM_EXPORT(cudaDeviceGetGraphMemAttribute, on_demand, SIM_SAME_AS(cuDeviceGetGraphMemAttribute));
SIM_EXPORT(cudaDeviceGraphMemTrim, on_demand, SIM_SAME_AS(cuDeviceGraphMemTrim));

}  // namespace sim
