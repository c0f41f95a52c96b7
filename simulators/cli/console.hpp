#pragma once

#include <chrono>
#include <mutex>

#include "core/engine/engine.hpp"

namespace riskcurve::cli {

/// To standard output. Throws RunError if it cannot be written.
void print(std::string_view text);
/// A line to standard error.
void say(const std::string& message);
/// The width of standard output, or 0 if it is no terminal.
int terminal_columns();

/// While it lives, Ctrl-C and SIGTERM stop the work gently, and a terminal shows a bar with the time left.
class Supervisor {
 public:
  Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  RunControl control(Shard shard = {});

 private:
  using Clock = std::chrono::steady_clock;
  void advance(double fraction);

  std::mutex mutex_;
  Clock::time_point start_ = Clock::now(), drawn_ = start_, measured_from_ = start_;
  double done_ = 0, done_before_ = 0;
};

}  // namespace riskcurve::cli
