#include "ProgressLine.h"

#include <csignal>
#include <sys/ioctl.h>
#include <unistd.h>

using namespace tile;
using namespace std::chrono_literals;

ProgressLine::ProgressLine() : start(std::chrono::steady_clock::now()) {
  if (!isatty(STDERR_FILENO))
    return;
  // The main thread holds interrupts back while it puts its files in order, so
  // the new thread must not take them.
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &previous);
  ticker = std::thread([this] { tick(); });
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

ProgressLine::~ProgressLine() {
  if (!ticker.joinable())
    return;
  {
    std::scoped_lock lock(mutex);
    isDone = true;
    draw("");
  }
  wake.notify_one();
  ticker.join();
}

void ProgressLine::show(const std::string &next) {
  std::scoped_lock lock(mutex);
  stage = next;
  if (stage.empty())
    draw("");
}

void ProgressLine::tick() {
  std::unique_lock lock(mutex);
  while (!wake.wait_for(lock, 100ms, [&] { return isDone; })) {
    auto seconds = (std::chrono::steady_clock::now() - start) / 1s;
    if (seconds > 0 && !stage.empty())
      draw("[" + std::to_string(seconds) + " s] " + stage);
  }
}

/// Spaces erase the old text, since not every terminal knows escape sequences.
void ProgressLine::draw(std::string text) {
  if (text == drawn)
    return;
  // A line that wrapped could not be erased.
  if (winsize size{};
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    text = text.substr(0, size.ws_col - 1);
  std::string bytes = '\r' + std::string(drawn.size(), ' ') + '\r' + text;
  std::ignore = write(STDERR_FILENO, bytes.data(), bytes.size());
  drawn = std::move(text);
}
