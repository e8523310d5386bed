// A line on the terminal that says what a slow command is doing.

#ifndef TILE_TOOLS_PROGRESSLINE_H
#define TILE_TOOLS_PROGRESSLINE_H

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace tile {

/// It appears after a second, and only if standard error is a terminal. A
/// thread keeps its clock going through a long stage.
class ProgressLine {
public:
  ProgressLine();
  ProgressLine(const ProgressLine &) = delete;
  ProgressLine &operator=(const ProgressLine &) = delete;
  ~ProgressLine();

  /// An empty stage clears the line at once, so that other text can follow.
  void show(const std::string &next);

private:
  void tick();
  void draw(std::string text);

  std::chrono::steady_clock::time_point start;
  std::mutex mutex;
  std::condition_variable wake;
  std::string stage, drawn;
  bool isDone = false;
  std::thread ticker;
};

} // namespace tile

#endif // TILE_TOOLS_PROGRESSLINE_H
