#include "simulators/cli/console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "core/numerics/errors.hpp"
#include "simulators/report/escape.hpp"

namespace riskcurve::cli {
namespace {

std::atomic<bool> stop_asked = false;

/// A second signal ends the program at once.
void ask_to_stop(int signal) {
  if (stop_asked.exchange(true) && signal == SIGINT) _exit(130);
}

void handle_signals(void (*handler)(int)) {
  std::signal(SIGINT, handler);
  std::signal(SIGTERM, handler);
}

std::string duration_text(double seconds) {
  if (seconds < 90) return fmt::format("{:.0f} s", seconds);
  return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw RunError(std::string("standard output: ") + std::strerror(errno));
}

void say(const std::string& message) { std::fputs((terminal_text(message) + "\n").c_str(), stderr); }

int terminal_columns() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col > 0 ? size.ws_col : 80;
}

Supervisor::Supervisor() { handle_signals(ask_to_stop); }

Supervisor::~Supervisor() {
  handle_signals(SIG_DFL);
  if (drawn_ != start_) std::fputs("\r\033[K", stderr);
}

RunControl Supervisor::control(Shard shard) {
  RunControl control{.shard = shard, .stop = &stop_asked};
  if (isatty(STDERR_FILENO) != 0) control.advanced = [this](double fraction) { advance(fraction); };
  return control;
}

void Supervisor::advance(double fraction) {
  constexpr int kWidth = 30;
  const std::lock_guard lock(mutex_);
  done_ = std::min(1.0, done_ + fraction);
  const Clock::time_point now = Clock::now();
  if (now - drawn_ < std::chrono::milliseconds(200)) return;
  // The pace is taken from the first showing on, so that work restored at the start does not count.
  const bool first = drawn_ == start_;
  if (first) std::tie(measured_from_, done_before_) = std::pair(now, done_);
  drawn_ = now;
  const double seconds = std::chrono::duration<double>(now - measured_from_).count();
  const std::string left =
      done_ > done_before_ ? duration_text(seconds * (1 - done_) / (done_ - done_before_)) + " left" : "";
  std::fputs(fmt::format("\r[{:<{}}] {:3.0f}%  {}\033[K", std::string(static_cast<std::size_t>(done_ * kWidth), '#'),
                         kWidth, 100 * done_, left)
                 .c_str(),
             stderr);
}

}  // namespace riskcurve::cli
