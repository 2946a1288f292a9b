// Keeps our threads out of the loader's and the unwinder's locks during a fork, since the child would inherit them
// locked. Every wait is bounded: a deadlock here would be worse than the one it prevents.
#pragma once

namespace gpuleak::loader {

struct ForkGate {
  struct Pass {
    Pass();
    ~Pass();
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
  };

  static void close();
  static void open();
  static void open_in_child();
};

}  // namespace gpuleak::loader
