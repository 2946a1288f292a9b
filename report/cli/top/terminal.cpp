#include "report/cli/top/terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

namespace gpuleak::cli {
namespace {

// The alternate screen, no cursor and no wrapping; and their reverse.
constexpr std::string_view kEnter = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view kLeave = "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l";
constexpr ScreenSize kUsualSize{80, 24};
constexpr std::array kFatalSignals{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1,
                                   SIGUSR2, SIGXCPU, SIGABRT, SIGBUS,  SIGSEGV, SIGFPE,  SIGILL};

// Signal handlers need these.
termios user_modes;
volatile sig_atomic_t has_keyboard = 0;
volatile sig_atomic_t entered = 0;

void send(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
    if (written < 0 && errno != EINTR) return;
    if (written > 0) text.remove_prefix(static_cast<size_t>(written));
  }
}

void enter() {
  if (entered == 0) has_keyboard = tcgetattr(STDIN_FILENO, &user_modes) == 0 ? 1 : 0;
  if (has_keyboard != 0) {
    termios modes = user_modes;
    modes.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }
  entered = 1;
  send(kEnter);
}

void leave() {
  if (entered == 0) return;
  send(kLeave);
  if (has_keyboard != 0) tcsetattr(STDIN_FILENO, TCSANOW, &user_modes);
  entered = 0;
}

// Leaves the screen and lets the signal have its usual effect. Only a suspension comes back from that.
void pass_on(int signal) {
  const int saved_errno = errno;
  leave();
  struct sigaction usual {};
  struct sigaction ours {};
  usual.sa_handler = SIG_DFL;
  sigaction(signal, &usual, &ours);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  raise(signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  sigaction(signal, &ours, nullptr);
  enter();
  errno = saved_errno;
}

// A shell resets the modes when a job stops, and SIGSTOP gives no warning.
void resume(int /*signal*/) {
  const int saved_errno = errno;
  enter();
  errno = saved_errno;
}

void wake(int /*signal*/) {}

}  // namespace

bool has_full_screen() {
  const char* type = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && type != nullptr && *type != '\0' && std::string_view(type) != "dumb";
}

Terminal::Terminal() {
  // These two are taken only inside wait(), so that none slips in just before it.
  sigset_t wakers;
  sigemptyset(&wakers);
  sigaddset(&wakers, SIGWINCH);
  sigaddset(&wakers, SIGCONT);
  pthread_sigmask(SIG_BLOCK, &wakers, &previous_mask_);
  handle(SIGWINCH, wake);
  handle(SIGCONT, resume);
  handle(SIGTSTP, pass_on);
  for (const int signal : kFatalSignals) handle(signal, pass_on);
  std::at_quick_exit(leave);
  enter();
}

Terminal::~Terminal() {
  leave();
  for (const Handler& handler : handlers_) sigaction(handler.signal, &handler.previous, nullptr);
  pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
}

void Terminal::handle(int signal, void (*handler)(int)) {
  struct sigaction previous {};
  sigaction(signal, nullptr, &previous);
  if (previous.sa_handler == SIG_IGN && handler == pass_on) return;  // as under nohup
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
  handlers_.push_back({signal, previous});
}

ScreenSize Terminal::size() {
  winsize window{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col == 0 || window.ws_row == 0) return kUsualSize;
  return {window.ws_col, window.ws_row};
}

void Terminal::draw(const std::vector<std::string>& lines) {
  std::string frame;
  for (size_t i = 0; i < lines.size(); ++i) frame += "\x1b[" + std::to_string(i + 1) + ";1H\x1b[K" + lines[i];
  send(frame);
}

std::string Terminal::wait(std::chrono::milliseconds timeout) {
  const timespec limit{timeout.count() / 1000, timeout.count() % 1000 * 1'000'000};
  std::array<pollfd, 2> watched{{{has_keyboard != 0 ? STDIN_FILENO : -1, POLLIN, 0}, {STDOUT_FILENO, 0, 0}}};
  sigset_t mask = previous_mask_;
  sigdelset(&mask, SIGWINCH);
  sigdelset(&mask, SIGCONT);
  if (ppoll(watched.data(), watched.size(), &limit, &mask) <= 0) return {};
  std::array<char, 256> typed{};
  const ssize_t length = watched[1].revents == 0 ? read(STDIN_FILENO, typed.data(), typed.size()) : 0;
  if (length > 0) return {typed.data(), static_cast<size_t>(length)};
  hung_up_ = true;
  return {};
}

}  // namespace gpuleak::cli
