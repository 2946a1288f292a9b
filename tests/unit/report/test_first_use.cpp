// Which Python functions fill a cache on first use. The last line of each text is the one that allocates.
#include <catch2/catch.hpp>
#include <sstream>

#include "report/symbolise/first_use.h"

namespace gpuleak::report {
namespace {

FirstUse first_use_in(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return read_first_use(lines);
}

TEST_CASE("a name that was just found empty is a cache") {
  const std::string body = GENERATE(
      "  if store is None:\n    store = make()", "  if self.store is not None:\n    return self.store\n  x = make()",
      "  if key not in store:\n    store[key] = make()", "  if key in self.store: return self.store[key]\n  x = make()",
      "  if not store:\n    store.append(make())", "  x = store.get(key)\n  if x is None:\n    x = make()",
      "  if not hasattr(self, 'store'):\n    self.store = make()",
      "  try:\n    return store[key]\n  except KeyError:\n    x = make()",
      "  if key not in store.keys(): store[key] = make()",
      "  if (\n    store is None  # first\n  ):\n    store = make(", "  store = make() if store is None else store",
      "  if key[1:] not in store: store[key[1:]] = make()",
      "  table = self.store\n  if key not in table:\n    table[key] = make()",
      "  if key in store:\n    x = store[key]\n  else:\n    x = make()",
      "  \"\"\"A text (\nover lines.\"\"\"\n  if store is None or store.shape[0] < key:\n    with lock:\n      store = "
      "make()");
  CHECK(first_use_in("def get(\n    key,\n):\n" + body).names.contains("store"));
}

TEST_CASE("a name that was only used is none") {
  const std::string body =
      GENERATE("  store[key] = make()", "  if store.training:\n    store.log.append(make())",
               "  for item in store:\n    store2.append(make())", "  if verbose: print(store is None)\n  x = make()",
               "  x = store[key]\n  y = make()", "  # if store is None\n  x = make()",
               "  store.setdefault(key, []).append(make())",
               "  if key not in store: store[key] = []\n  store[key].append(make())",
               "  if self.store is not None: self.store.append(make())",
               "  if store is None: return\n  store.log.append(make())",
               "  if store is None:\n    raise ValueError\n  store.log.append(make())",
               "  if key in store:\n    store[key] += make()");
  CHECK(!first_use_in("def put(key):\n" + body).names.contains("store"));
}

TEST_CASE("only the function around the line counts") {
  CHECK(first_use_in("def a():\n  if store is None: pass\ndef b():\n  store = make()").names.empty());
  CHECK(first_use_in("def a():\n  if store is None: pass\nstore = make()").names.empty());
  CHECK(first_use_in("@functools.lru_cache(8)\n@other\ndef a():\n  return make()").is_memoised);
  CHECK(!first_use_in("@functools.cache\ndef a(): pass\n@other\ndef b():\n  return make()").is_memoised);
  CHECK(!first_use_in("@pytest.mark.cache\n@no_cache\ndef b():\n  return make()").is_memoised);
}

TEST_CASE("a default argument does not outlive its call") {
  CHECK(!first_use_in("def a(mask=None):\n  if mask is None:\n    mask = make()").outlives_call);
  CHECK(first_use_in("def a():\n  global mask\n  if mask is None:\n    mask = make()").outlives_call);
}

}  // namespace
}  // namespace gpuleak::report
