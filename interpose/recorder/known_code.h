// A rough answer, without symbols, to whether a call was a known library's own. The CLI gives the exact one.
#pragma once
#include <map>

#include "report/format/process_record.h"

namespace gpuleak::recorder {

class KnownCode {
 public:
  KnownCode();

  bool made_by_library(const record::Process& process, record::StackIndex stack);

 private:
  enum class Author : uint8_t { application, library, nobody };
  struct Pattern {
    std::string text;
    Author author;
  };

  Author author_of(const std::string& path, const std::vector<Pattern>& patterns);

  std::vector<Pattern> modules_;
  std::vector<Pattern> sources_;
  std::map<std::string, Author> authors_;
};

}  // namespace gpuleak::recorder
