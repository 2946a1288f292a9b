// Whether a call was a known library's own, as far as file names tell. The command knows functions and lines too.
#pragma once
#include <map>

#include "report/format/known_libraries.h"
#include "report/format/process_record.h"

namespace gpuleak::recorder {

class KnownCode {
 public:
  explicit KnownCode(const record::Process& process) : process_(process) {}

  bool made_by_library(record::StackIndex stack);

 private:
  report::Role role_of(const record::Frame& frame);
  report::Role role_of(const record::PythonFrame& frame);

  const record::Process& process_;
  report::KnownLibraries libraries_;
  std::map<int32_t, report::Role> module_roles_;
  std::map<std::string_view, report::Role> file_roles_;
};

}  // namespace gpuleak::recorder
