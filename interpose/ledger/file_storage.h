// A ledger's bytes in a shared file mapping, which outlives a kill; in plain memory when no file can be had.
#pragma once
#include <sys/types.h>

#include <string>

#include "interpose/ledger/storage.h"

namespace gpuleak::ledger {

// False for network file systems, which can fault a mapping, and for those that need new blocks to overwrite old ones.
bool safe_to_map(const std::string& folder);

class FileStorage : public Storage {
 public:
  // Creates the file, and proves that it can be given blocks and be mapped. On failure errno says why.
  bool create(const std::string& path);
  bool rename_to(const std::string& path);
  void remove();
  // From now on extents are plain memory.
  void fail(const std::string& cause);

  const std::string& path() const { return path_; }
  const std::string& fault() const { return fault_; }
  Extent extend(size_t size) override;

 private:
  void* map(size_t size) const;

  std::string path_;
  std::string fault_;
  ino_t inode_ = 0;
  off_t length_ = 0;
};

}  // namespace gpuleak::ledger
