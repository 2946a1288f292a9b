// The tables of kinds and resources, and the names that the build takes from headers.
#include <catch2/catch.hpp>
#include <csignal>

#include "report/model/code_names.h"
#include "report/model/releases.h"
#include "report/model/wording.h"

namespace gpuleak::report {
namespace {

TraceRef call_of(const std::string& name) {
  Trace trace;
  trace.call = name;
  return std::make_shared<const Trace>(trace);
}

TEST_CASE("every kind's row is whole, and its words name only fields that exist") {
  for (const KindRow& row : kKindTable) {
    CAPTURE(row.name);
    CHECK_FALSE(row.title.empty());
    CHECK_FALSE(row.meaning.empty());
    for (const Wordings* wordings : {&row.headline, &row.advice, &row.earlier_event, &row.offending_event}) {
      CHECK(std::ranges::any_of(*wordings, [](const Wording& w) { return w.when == When::always && !w.text.empty(); }));
    }
    for (const Wordings* wordings :
         {&row.headline, &row.advice, &row.library_advice, &row.earlier_event, &row.offending_event}) {
      for (Wording wording : *wordings) {
        wording.when = When::always;
        CHECK_NOTHROW(fill_in({wording}, Finding()));
      }
    }
  }
}

TEST_CASE("the stored numbers of kinds and resources stay as released") {
  CHECK(name_of(static_cast<Kind>(8)) == "failed-release");
  CHECK(name_of(static_cast<Kind>(15)) == "live-at-termination");
  CHECK(name_of(static_cast<Resource>(11)) == "vmm-allocation");
  CHECK(name_of(static_cast<Resource>(22)) == "tensor");
}

TEST_CASE("a finding takes the first wording that fits it") {
  Finding finding;
  finding.severity = Severity::error;
  finding.resource = Resource::stream;
  finding.usage = {2, 0};
  finding.stacks.acquired = call_of("cudaStreamCreate");
  CHECK(headline(finding) == "2 streams never destroyed");
  CHECK(advice(finding) == "call cudaStreamDestroy when it is no longer needed");
  finding.stacks.released = call_of("cudaDeviceReset");
  CHECK(advice(finding) == "call cudaStreamDestroy before cudaDeviceReset destroys its context");
  finding.owner = "{NCCL}";
  CHECK(headline(finding) == "2 streams held by {NCCL}");
  CHECK(advice(finding) == "nothing: {NCCL} holds this for itself");
  finding.kind = Kind::out_of_memory;
  CHECK(advice(finding) == "ask for less, or release the largest holders first");
  CHECK(general_advice(Kind::leak) == "Release it when it is no longer needed.");
}

TEST_CASE("a call is known by its whole name") {
  CHECK(is_release_call("cudaFreeAsync"));
  CHECK(is_release_call("cufftDestroy"));
  CHECK_FALSE(is_release_call("cudaGraphAddMemFreeNode"));
  CHECK_FALSE(is_release_call(""));
  CHECK(release_call(Resource::array, "cudaMallocArray") == "cudaFreeArray");
  CHECK(release_call(Resource::array, "cudaMallocMipmappedArray") == "cudaFreeMipmappedArray");
  CHECK(release_call(Resource::context, "cuDevicePrimaryCtxRetain") == "cuDevicePrimaryCtxRelease");
  CHECK(release_call(Resource::library_handle, "cublasLtCreate") == "cublasLtDestroy");
  CHECK(release_call(Resource::library_handle, "").empty());
}

TEST_CASE("results and signals are named as their headers name them") {
  CHECK(result_name("cuMemFree", 0) == "CUDA_SUCCESS");
  CHECK(result_name("cuMemFree", 709) == "CUDA_ERROR_CONTEXT_IS_DESTROYED");
  CHECK(result_name("cudaFree", 4) == "cudaErrorCudartUnloading");
  CHECK(result_name("cudaFree", 714) == "cudaErrorHardwareStackError");
  CHECK(result_name("cudaFree", 12345) == "status 12345");
  CHECK(result_name("cublasDestroy", 1) == "status 1");
  CHECK(result_name("munmap", 0).empty());
  CHECK(signal_name(SIGABRT) == "SIGABRT");
  CHECK(signal_name(SIGVTALRM) == "SIGVTALRM");
  CHECK(signal_name(40) == "signal 40");
}

}  // namespace
}  // namespace gpuleak::report
