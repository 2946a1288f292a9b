#include "interpose/reach/memory.h"

#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "interpose/system/clock.h"

namespace gpuleak::reach {

std::vector<Mapping> read_mappings() {
  constexpr size_t kLargestGuard = 1 << 20;
  std::vector<Mapping> mappings;
  uintptr_t guard_end = 0;
  std::string maps = system::read_file("/proc/self/maps");
  for (size_t line = 0, stop = 0; (stop = maps.find('\n', line)) != std::string::npos; line = stop + 1) {
    maps[stop] = '\0';
    Range range;
    std::array<char, 5> rights{};
    int name = 0;
    if (std::sscanf(&maps[line], "%lx-%lx %4s %*s %*s %*s %n", &range.start, &range.end, rights.data(), &name) != 3)
      continue;
    const std::string_view path = &maps[line + static_cast<size_t>(name)];
    const bool nameless = path.empty() || path == "[heap]" || path.starts_with("[anon:");
    if (nameless && rights[0] == '-' && range.size() <= kLargestGuard) guard_end = range.end;
    if (rights[0] != 'r' || rights[1] != 'w') continue;
    const bool anonymous = nameless && rights[3] == 'p';
    Mapping* last = mappings.empty() ? nullptr : &mappings.back();
    if (anonymous && last != nullptr && last->anonymous && !last->above_guard && last->range.end == range.start) {
      last->range.end = range.end;
    } else {
      mappings.push_back({range, anonymous, guard_end == range.start});
    }
  }
  return mappings;
}

uint64_t status_number(const std::string& status, const char* field) {
  const size_t at = status.find(field);
  return at == std::string::npos ? 0 : std::strtoull(&status[at + std::strlen(field)], nullptr, 10);
}

Memory::Memory(uint64_t start, std::optional<uint64_t> limit) {
  // A little below the promised 50 ms and 1 s for each GiB, which leaves time to store the answers.
  constexpr uint64_t kNanoseconds = 42'000'000;
  constexpr uint64_t kNanosecondsPerKiB = 850;
  const std::string status = system::read_file("/proc/self/status");
  deadline_ = start + limit.value_or(kNanoseconds + status_number(status, "RssAnon:") * kNanosecondsPerKiB);
  swapped_ = status_number(status, "VmSwap:") != 0;
  forget();
}

void Memory::check_time() const {
  if (system::thread_time() > deadline_) throw OutOfTime();
}

size_t Memory::pages_to_read(uintptr_t address) {
  constexpr size_t kReadAhead = 16;
  const Mapping* mapping = address == next_in_sequence_ ? item_around(mappings_, address) : nullptr;
  return mapping != nullptr && mapping->anonymous ? std::min(kReadAhead, (mapping->range.end - address) / kPage) : 1;
}

void Memory::load(uintptr_t address, size_t place) {
  check_time();
  const size_t wanted = std::min(pages_to_read(address), kCachedPages - place);
  const size_t read = file_.read(address, &pages_[place], wanted * kPage) / kPage;
  if (read == 0) pages_[place].fill(0);
  next_in_sequence_ = address;
  for (size_t i = 0; i < std::max<size_t>(read, 1); ++i, next_in_sequence_ += kPage)
    addresses_[place + i] = next_in_sequence_;
}

void Memory::for_each_page(Range range, const std::function<void(uintptr_t)>& visit) const {
  constexpr size_t kWorthAsking = 64 * kPage;
  // mincore cannot tell a page that was swapped out from one that was never touched.
  const bool ask = !swapped_ && range.size() >= kWorthAsking;
  const auto system_page = static_cast<size_t>(getpagesize());
  std::array<unsigned char, 1024> resident;
  for (uintptr_t first = range.start / system_page * system_page; first < range.end;) {
    const uintptr_t end = std::min(range.end, first + resident.size() * system_page);
    if (ask) check_time();
    const bool known = ask && mincore(reinterpret_cast<void*>(first), end - first, resident.data()) == 0;
    for (uintptr_t page = std::max(first, range.start / kPage * kPage); page < end; page += kPage) {
      if (!known || (resident[(page - first) / system_page] & 1) != 0) visit(page);
    }
    first = end;
  }
}

void Memory::for_each_run(Range range, const std::function<void(std::span<const uintptr_t>)>& visit) {
  for_each_page(range, [&](uintptr_t page) {
    const size_t first = (std::max(range.start, page) - page + kWord - 1) / kWord;
    const size_t end = (std::min(range.end, page + kPage) - page) / kWord;
    if (first < end) visit(std::span<const uintptr_t>(page_at(page)).subspan(first, end - first));
  });
}

}  // namespace gpuleak::reach
