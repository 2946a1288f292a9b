// Exposes the Python frame reader to ctypes, for scenarios.py.
#include <dlfcn.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "interpose/stack/python_frames.h"
#include "interpose/stack/python_lines.h"

namespace {

using gpuleak::python::Interpreter;
using gpuleak::python::RawFrame;

void* find_symbol(const char* name) { return dlsym(RTLD_DEFAULT, name); }

const std::optional<Interpreter> python = Interpreter::find(find_symbol);
thread_local std::array<RawFrame, 4096> frames;

// When preloaded, this runs before Python is initialized and after it is finalized.
struct OutsidePython {
  OutsidePython() { check(); }
  ~OutsidePython() { check(); }
  static void check() {
    if (std::getenv("PROBE_OUTSIDE")) std::printf("outside: %zu\n", python ? python->walk(frames) : SIZE_MAX);
  }
} outside_python;

const char* pretended_version;
const char* get_pretended_version() { return pretended_version; }

}  // namespace

extern "C" {

int probe_supported() { return python->supported(); }

int probe_supports(const char* version) {
  pretended_version = version;
  const auto find_pretended = [](const char* name) {
    return name == std::string_view("Py_GetVersion") ? reinterpret_cast<void*>(get_pretended_version)
                                                     : find_symbol(name);
  };
  const auto pretended = Interpreter::find(find_pretended);
  return pretended->supported() || pretended->walk(frames) > 0;
}

// A line for each frame: file, function, line, entry and the raw frame's identity, with tabs between them.
const char* probe_stack(int limit) {
  thread_local std::string text;
  text.clear();
  for (const RawFrame& raw : std::span(frames).first(python->walk(std::span(frames).first(limit)))) {
    const auto frame = python->describe(raw);
    char numbers[96];
    std::snprintf(numbers, sizeof numbers, "\t%u\t%d\t%p/%u/%lx\n", frame.line, frame.entry, raw.code, raw.instruction,
                  raw.fingerprint);
    text += frame.file + '\t' + frame.function + numbers;
  }
  return text.c_str();
}

int probe_depth_on_native_thread() {
  size_t depth = 0;
  std::thread([&] { depth = python->walk(frames); }).join();
  return depth;
}

void probe_walk_forever(int with_describe) {
  for (;;) {
    const size_t depth = python->walk(frames);
    for (size_t i = 0; with_describe && i < depth; ++i) python->describe(frames[i]);
  }
}

int probe_line(int minor, const uint8_t* table, int size, int first_line, int instruction) {
  return gpuleak::python::line_of(minor, {table, static_cast<size_t>(size)}, first_line, instruction);
}

int probe_picoseconds_per_frame() {
  size_t walked = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < 20000; ++i) walked += python->walk(frames);
  return (std::chrono::steady_clock::now() - start) * 1000 / std::chrono::nanoseconds(walked);
}

}  // extern "C"
