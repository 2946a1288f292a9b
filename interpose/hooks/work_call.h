// One hooked call, from the side of the checks of order. Launches come here, so it takes no stack and reads no clock
// until there is a fault.
#pragma once
#include "interpose/hooks/driver_hook.h"
#include "interpose/recorder/brief_call.h"

namespace gpuleak::hooks {

class WorkCall {
 public:
  explicit WorkCall(Row& row) : row_(row), recorder_(recorder::Recorder::current()) {}

  bool is_recorded() const {
    return recorder_ != nullptr && !recorder::this_thread.busy && !recorder::BriefCall(row_.name).repeats_outer_call();
  }
  bool follows_order() const { return is_recorded() && tracker().follows_order(); }
  // The members below are for use inside `work`, or inside another call's.
  [[gnu::always_inline]] void record(const auto& work) {
    if (recorder_ == recorder::Recorder::current()) recorder::shielded(recorder_, work);
  }

  recorder::Recorder& recorder() const { return *recorder_; }
  model::Tracker& tracker() const { return recorder_->tracker; }
  model::Order& order() const { return recorder_->tracker.order(); }
  recorder::ThreadState& state() { return state_ != nullptr ? *state_ : *(state_ = &recorder_->threads.current()); }
  model::Worker& worker() { return state().worker; }
  model::Found find(uint64_t address) { return tracker().blocks().find(worker().blocks, address); }
  model::Found find_whole(uint64_t address) { return tracker().blocks().find_whole(worker().blocks, address); }
  [[gnu::always_inline]] void tell(const auto& event) { recorder_->checks.tell(*this, event); }
  // Each use takes the stack.
  [[gnu::noinline]] model::Caller caller();
  // Null if this thread has none.
  model::Context* context();
  int16_t numbering() {
    const model::Context* current = context();
    return current != nullptr ? current->numbering : int16_t{-1};
  }

  // Null if the stream's work will not run now: it is being captured, or it is dead, or there is no context.
  model::Queue* queue_of(CUstream stream);
  // Whether the driver says that the stream of this moment has nothing left to do. False where it cannot be asked.
  bool stream_is_idle(model::Moment moment);

  // For a call that puts work in a stream. False if it neither will run nor is being captured.
  bool submit(CUstream stream);
  model::Queue* queue() const { return queue_; }
  model::Moment moment() const { return moment_; }
  // That work names an address.
  [[gnu::always_inline]] void name(const model::Operand& operand) {
    if (queue_ == nullptr) [[unlikely]]
      return name_in_capture(operand);
    if (operand.found.live) return use(operand);
    if (operand.found.block != nullptr) name_released(operand);
  }
  // Its block is live.
  void use(const model::Operand& operand);
  void use_released(model::Subject subject, ledger::Work work, bool swept);

  // A copy from the host may only load what later work needs.
  void mark_as_load() { is_load_ = true; }
  // Once it has named all. To fill memory that is new is to set up, and a capture runs nothing.
  void count_progress() {
    if (captured_into_ != nullptr) return;
    const bool is_work = !is_load_ && (names_old_memory_ || !names_new_memory_);
    tracker().usage().progress().count(state().thread.account.progress, is_work);
  }

  bool needs_answer(CUresult status) const { return status != CUDA_SUCCESS || !pending_.empty(); }
  // With `faults_stand`, they do even if the call failed.
  void answer(CUresult status, bool faults_stand);

 private:
  [[gnu::noinline]] model::Queue* find_queue(uint64_t key, CUstream stream, StreamKind kind);
  [[gnu::noinline]] bool may_run(CUstream stream);
  [[gnu::noinline]] void name_in_capture(const model::Operand& operand);
  [[gnu::noinline]] void write_on_host(const model::Operand& operand);
  void use_piece(model::Piece& piece, const model::Operand& operand);
  [[gnu::noinline]] void check_former_uses(model::Piece& piece, Doubt doubt);
  [[gnu::noinline]] void name_released(const model::Operand& operand);
  bool may_be_no_use(uint64_t address, model::Block& released);
  bool has_unseen_owner(uint64_t address, const model::Subject& released);
  // 0 without a context.
  uint64_t key_of_built_in(StreamKind kind);

  Row& row_;
  recorder::Recorder* recorder_;
  recorder::ThreadState* state_ = nullptr;
  model::Queue* queue_ = nullptr;
  model::Moment moment_ = 0;
  CUgraph captured_into_ = nullptr;
  bool is_load_ = false;
  bool names_new_memory_ = false;
  bool names_old_memory_ = false;
  std::vector<checks::PendingFault> pending_;
};

// What a hook adds for the checks of order. It hides the members that it needs to.
struct Step {
  static constexpr bool kFaultsStand = false;
  static constexpr bool kIsProgress = false;
  static constexpr bool kMayBeLoad = false;
  static constexpr bool kIsTurn = false;

  void before(WorkCall& /*call*/, const auto& /*args*/) {}
  bool needs_after() const { return false; }
  void after(WorkCall& /*call*/, const auto& /*args*/) {}
};

// A step that is taken once the call has succeeded.
struct LaterStep : Step {
  bool needs_after() const { return true; }
};

template <class Base, class AddedStep>
struct Ordered : Base {
  template <class Hook, class... Args>
  [[gnu::always_inline]] static CUresult run(Row& row, const void* origin, CUresult (*real)(Args...),
                                             Args... arguments) {
    WorkCall call(row);
    const Arguments<std::index_sequence_for<Args...>, Args...> args{{arguments}...};
    AddedStep step;
    const bool is_recorded = call.is_recorded();
    const bool follows = is_recorded && call.tracker().follows_order();
    if (follows || (is_recorded && (AddedStep::kIsProgress || AddedStep::kIsTurn))) {
      call.record([&] {
        if (follows) step.before(call, args);
        // Where its memory is not looked at, any transfer may be one.
        if (!follows && AddedStep::kMayBeLoad) call.mark_as_load();
        if constexpr (AddedStep::kIsProgress) call.count_progress();
        if constexpr (AddedStep::kIsTurn) ++call.state().thread.account.progress.turns;
      });
    }
    const CUresult status = Base::template run<Base>(row, origin, real, arguments...);
    if (!follows || status == CUDA_ERROR_NOT_READY || !(call.needs_answer(status) || step.needs_after())) return status;
    call.record([&] {
      if (call.needs_answer(status)) call.answer(status, AddedStep::kFaultsStand);
      if (status == CUDA_SUCCESS) step.after(call, args);
    });
    return status;
  }
};

template <class Args>
concept HasStream = requires(const Args& args) {
  argument_of<CUstream>(args);
};

}  // namespace gpuleak::hooks
