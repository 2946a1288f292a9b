// Runs the search's Python code in the program's interpreter. `search` must not be called inside the recorder.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "interpose/recorder/recorder.h"

namespace gpuleak::holders {

struct PythonObject;

struct SearchRequest {
  const char* function = nullptr;  // of search/look.py
  std::string_view pieces{};       // without any, it gets no arguments
  double seconds = 0;
  bool reads_graphs = false;
  PythonObject* objects = nullptr;
};

class PythonApi {
 public:
  // Nullopt if no stack has passed through an interpreter whose frames can be read.
  static std::optional<PythonApi> find(recorder::Recorder& recorder);

  // From any thread, without the GIL. It is called between two instructions; before 3.12, only of the main thread.
  bool call_soon(int (*callback)(void*)) const;

  // The rest are for a thread that may run Python.
  // A compiler such as PyTorch's would take the search for the program.
  bool frames_are_intercepted() const;
  // The fields of its answer. If it failed there is none, or only the reason.
  std::vector<std::string> search(const SearchRequest& request) const;
  bool has_exception() const;

 private:
  explicit PythonApi(recorder::Recorder& recorder) : stacks_(&recorder.stacks) {}

  // Named by its result, since the C API has no header here.
  template <class Result = PythonObject*, class... Arguments>
  Result call(const char* function, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(stacks_->python_symbol(function))(arguments...);
  }
  template <class... Arguments>
  PythonObject* build(const char* format, Arguments... arguments) const;
  PythonObject* loader() const;
  PythonObject* arguments_of(const SearchRequest& request) const;
  void pause_tracing(bool pause) const;
  static PythonObject* read_variable(PythonObject* self, PythonObject* arguments);

  stack::StackDepot* stacks_;
};

}  // namespace gpuleak::holders
