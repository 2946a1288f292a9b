#include "report/symbolise/tail_calls.h"

#include "report/symbolise/names.h"

namespace gpuleak::report {
namespace {

constexpr size_t kLongestChain = 4;

bool is_call_of(const DwarfIndex::Call& call, std::string_view callee) {
  return without_abi_suffix(lasting_name(call.callee)) == without_abi_suffix(callee);
}

uint64_t target_of(const DwarfIndex::Call& call, ElfFile& names) {
  return call.target != 0 ? call.target : names.address_of(call.symbol);
}

// Every way by which the function at `address` can end in `callee`.
std::vector<TailCalls> chains_from(DwarfIndex& dwarf, ElfFile& names, uint64_t address, std::string_view callee,
                                   size_t longest) {
  std::vector<TailCalls> chains;
  if (longest == 0 || address == 0) return chains;
  for (const DwarfIndex::Call& call : dwarf.tail_calls_of(address)) {
    std::vector<TailCalls> further = is_call_of(call, callee)
                                         ? std::vector<TailCalls>(1)
                                         : chains_from(dwarf, names, target_of(call, names), callee, longest - 1);
    for (TailCalls& chain : further) {
      chain.push_back(call.return_address);
      chains.push_back(std::move(chain));
    }
  }
  return chains;
}

}  // namespace

TailCalls find_tail_calls(DwarfIndex& dwarf, ElfFile& names, uint64_t return_address, std::string_view callee) {
  // There libunwind 1.6 gives the byte before a return address, and instructions are four bytes long.
  if (names.machine() == EM_AARCH64) return_address = (return_address + 3) / 4 * 4;
  const std::optional<DwarfIndex::Call> call = dwarf.call_at(return_address);
  if (!call || is_call_of(*call, callee)) return {};
  std::vector<TailCalls> chains = chains_from(dwarf, names, target_of(*call, names), callee, kLongestChain);
  return chains.size() == 1 ? std::move(chains.front()) : TailCalls();
}

std::vector<TailCalls> find_region_ends(DwarfIndex& dwarf, ElfFile& names, std::string_view callee) {
  std::vector<TailCalls> ends;
  for (const ElfFile::Function& function : names.functions()) {
    const auto has = [&](std::string_view part) { return function.name.find(part) != std::string_view::npos; };
    if ((!has("._omp_fn.") && !has(".omp_outlined") && !has(".omp_task_entry")) || has(".cold")) continue;
    for (TailCalls& chain : chains_from(dwarf, names, function.start, callee, kLongestChain))
      ends.push_back(std::move(chain));
  }
  return ends;
}

}  // namespace gpuleak::report
