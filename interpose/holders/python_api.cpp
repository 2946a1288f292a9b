#include "interpose/holders/python_api.h"

#include "interpose/holders/search_sources.h"
#include "interpose/stack/python_layouts.h"

namespace gpuleak::holders {
namespace {

using python::field;

// PyMethodDef, with METH_VARARGS.
struct Method {
  const char* name;
  PythonObject* (*function)(PythonObject*, PythonObject*);
  int flags = 1;
  const char* help = nullptr;
};

}  // namespace

std::optional<PythonApi> PythonApi::find(recorder::Recorder& recorder) {
  const python::Interpreter* interpreter = recorder.stacks.interpreter();
  if (interpreter == nullptr || !interpreter->supported() || interpreter->is_ending()) return std::nullopt;
  const PythonApi api(recorder);
  return api.call<int>("Py_IsInitialized") != 0 ? std::optional(api) : std::nullopt;
}

bool PythonApi::call_soon(int (*callback)(void*)) const {
  constexpr const char* kForAnyThread = "_PyEval_AddPendingCall";
  void* const nothing = nullptr;
  // The main thread may be waiting for the one that does the work.
  if (stacks_->interpreter()->layout()->minor >= 12 && stacks_->python_symbol(kForAnyThread) != nullptr)
    return call<int>(kForAnyThread, call("PyInterpreterState_Main"), callback, nothing, 0) == 0;
  return call<int>("Py_AddPendingCall", callback, nothing) == 0;
}

bool PythonApi::frames_are_intercepted() const {
  constexpr const char* kEvaluator = "_PyInterpreterState_GetEvalFrameFunc";
  return stacks_->python_symbol(kEvaluator) != nullptr &&
         call<void*>(kEvaluator, call("PyInterpreterState_Get")) != stacks_->python_symbol("_PyEval_EvalFrameDefault");
}

bool PythonApi::has_exception() const { return call("PyErr_Occurred") != nullptr; }

template <class... Arguments>
PythonObject* PythonApi::build(const char* format, Arguments... arguments) const {
  return reinterpret_cast<PythonObject* (*)(const char*, ...)>(stacks_->python_symbol("Py_BuildValue"))(format,
                                                                                                        arguments...);
}

// Before 3.13 Python has no way to read a running function's variable that leaves its frame as it was.
PythonObject* PythonApi::read_variable(PythonObject* /*self*/, PythonObject* arguments) {
  constexpr size_t kInnerFrame = 24;      // PyFrameObject::f_frame
  constexpr size_t kInnerVariables = 72;  // _PyInterpreterFrame::localsplus
  recorder::Recorder* recorder = recorder::Recorder::current();
  if (recorder == nullptr) return nullptr;  // a signal handler has forked
  const PythonApi api(*recorder);
  const python::Layout& layout = *api.stacks_->interpreter()->layout();
  const void* frame = api.call("PyTuple_GetItem", arguments, ptrdiff_t{0});
  const auto number = api.call<size_t>("PyLong_AsSize_t", api.call("PyTuple_GetItem", arguments, ptrdiff_t{1}));
  // In an older frame they are its last member, of which its type counts one.
  const size_t frame_size = field<size_t>(field(frame, layout.object_type()), layout.type_basic_size());
  const char* variables = layout.minor >= 11 ? python::at(field(frame, kInnerFrame), kInnerVariables)
                                             : python::at(frame, frame_size - sizeof(void*));
  const void* value = field(variables, number * sizeof(void*));
  return value != nullptr ? api.build("(O)", value) : api.build("()");
}

// A debugger, a profiler or a coverage tool would be called for each line of the search.
void PythonApi::pause_tracing(bool pause) const {
  constexpr size_t kTracing = 44;  // PyThreadState::tracing, before 3.11
  char* thread = call<char*>("PyThreadState_Get");
  if (stacks_->interpreter()->layout()->minor >= 11)
    return call<void>(pause ? "PyThreadState_EnterTracing" : "PyThreadState_LeaveTracing", thread);
  *reinterpret_cast<int*>(thread + kTracing) += pause ? 1 : -1;
}

// The namespace of search/loader.py, borrowed. It lies where the program cannot see it, and ends with the interpreter.
PythonObject* PythonApi::loader() const {
  constexpr int kFileInput = 257;
  PythonObject* store = call("PyInterpreterState_GetDict", call("PyInterpreterState_Get"));
  if (store == nullptr) return nullptr;
  if (PythonObject* known = call("PyDict_GetItemString", store, "gpuleak")) return known;
  PythonObject* builtins = call("PyImport_AddModule", "builtins");
  PythonObject* names =
      build("{sOsOsO}", "__builtins__", builtins, "builtins", builtins, "sys", call("PyImport_AddModule", "sys"));
  PythonObject* code = call("Py_CompileString", kSearchLoader, "<gpuleak loader>", kFileInput);
  PythonObject* none = names != nullptr && code != nullptr ? call("PyEval_EvalCode", code, names, names) : nullptr;
  const bool is_stored = none != nullptr && call<int>("PyDict_SetItemString", store, "gpuleak", names) == 0;
  for (PythonObject* object : {none, code, names}) call<void>("Py_DecRef", object);
  return is_stored ? names : nullptr;
}

PythonObject* PythonApi::arguments_of(const SearchRequest& request) const {
  static constinit Method reader{"read_variable", read_variable};
  if (request.pieces.empty()) return build("()");
  PythonObject* const none = nullptr;
  PythonObject* objects = request.objects != nullptr ? build("O", request.objects) : build("");
  return build("(NdiNN)", call("PyBytes_FromStringAndSize", request.pieces.data(), request.pieces.size()),
               request.seconds, static_cast<int>(request.reads_graphs), objects,
               call("PyCFunction_NewEx", &reader, none, none));
}

std::vector<std::string> PythonApi::search(const SearchRequest& request) const {
  pause_tracing(true);
  PythonObject* answer = nullptr;
  if (PythonObject* names = loader()) {
    PythonObject* arguments = build("(ssN)", kSearchModules, request.function, arguments_of(request));
    if (arguments != nullptr)
      answer = call("PyObject_CallObject", call("PyDict_GetItemString", names, "run"), arguments);
    call<void>("Py_DecRef", arguments);
  }
  pause_tracing(false);
  std::vector<std::string> fields;
  if (answer == nullptr) return fields;
  std::string_view rest(call<const char*>("PyBytes_AsString", answer), call<size_t>("PyBytes_Size", answer));
  recorder::with_recorder([&](recorder::Recorder& /*recorder*/) {
    for (; !rest.empty(); rest.remove_prefix(fields.back().size() + 1)) fields.emplace_back(rest.data());
  });
  call<void>("Py_DecRef", answer);
  return fields;
}

}  // namespace gpuleak::holders
