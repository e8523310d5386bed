#include "Block.h"

#include "Fiber.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <deque>

using namespace tile::emulator;

namespace {

/// A thread that `Exited` failed a check; unlike one that `Returned`, others
/// may go on to barriers without it.
enum class State : uint8_t { Ready, AtShuffle, AtBarrier, Returned, Exited };

/// What cp.async has read, and will write when the thread waits for it.
struct Copy {
  char *to;
  uint32_t bytes;
  std::array<char, 16> contents;
  uint64_t group;
};

struct Thread {
  Fiber fiber;
  State state = State::Ready;
  uint32_t site = 0;
  Offer offer{};
  std::deque<Copy> copies;
  uint64_t groups = 0;
};

struct Block {
  const Launch *launch = nullptr;
  uint32_t index = 0, current = 0;
  std::deque<Thread> threads;
  Offers offers{};
  RaceDetector races;
  WarpTraffic traffic;
  std::string fault;

  Thread &running() { return threads[current]; }
  void stopAt(State state, uint32_t site);
  void breakRule(const std::string &what);
  bool gathered(uint32_t first, uint32_t end, State state, const char *where);
  void runWarp(uint32_t first, uint32_t end);
  void run();
};

} // namespace

/// The hooks that kernels call have no other way to find it.
static Block block; // NOLINT(bugprone-throwing-static-initialization)

void Block::stopAt(State state, uint32_t site) {
  running().state = state;
  running().site = site;
  running().fiber.yield();
}

void Block::breakRule(const std::string &what) {
  fault = "thread " + std::to_string(current) + " " + what;
  stopAt(State::Exited, 0);
}

/// Whether the threads all wait at one place of that kind. It is a fault if
/// only some of them do.
bool Block::gathered(uint32_t first, uint32_t end, State state,
                     const char *where) {
  uint32_t waiting = first;
  while (waiting < end && threads[waiting].state != state)
    ++waiting;
  if (waiting == end || !fault.empty())
    return false;
  for (uint32_t i = first; i < end; ++i)
    if (threads[i].state != State::Exited &&
        (threads[i].state != state ||
         threads[i].site != threads[waiting].site)) {
      fault = std::string("a divergent ") + where + ": thread " +
              std::to_string(waiting) + " waits where thread " +
              std::to_string(i) + " does not";
      return false;
    }
  return true;
}

void Block::runWarp(uint32_t first, uint32_t end) {
  while (true) {
    for (current = first; current < end && fault.empty(); ++current)
      if (running().state != State::Exited) {
        traffic.startThread();
        running().fiber.resume();
      }
    if (launch->counts)
      traffic.flush(*launch->counts);
    if (!gathered(first, end, State::AtShuffle, "shuffle"))
      return;
    for (uint32_t i = first; i < end; ++i)
      offers[i - first] = threads[i].offer;
  }
}

static void runThread() {
  block.launch->kernel(block.launch->parameters);
  block.stopAt(State::Returned, 0);
}

void Block::run() {
  if (threads.size() < launch->threads)
    threads.resize(launch->threads);
  for (uint32_t i = 0; i < launch->threads; ++i) {
    threads[i].fiber.reset(runThread);
    threads[i].state = State::Ready;
    threads[i].copies.clear();
  }
  races.startBlock(launch->sharedBytes);
  do {
    races.passBarrier();
    for (uint32_t first = 0; first < launch->threads; first += kWarpSize)
      runWarp(first, std::min(first + kWarpSize, launch->threads));
  } while (gathered(0, launch->threads, State::AtBarrier, "barrier"));
}

std::string tile::emulator::runBlock(const Launch &launch, uint32_t index) {
  block.launch = &launch;
  block.index = index;
  block.fault.clear();
  block.run();
  return block.fault;
}

uint32_t tileEmulatorRegister(uint32_t which) {
  if (which == TileThreadIndex)
    return block.current;
  return which == TileBlockIndex ? block.index : block.launch->blocks;
}

void tileEmulatorBarrier(uint32_t site) {
  block.stopAt(State::AtBarrier, site);
}

void tileEmulatorExit() { block.stopAt(State::Exited, 0); }

uint32_t tile::emulator::currentLane() { return block.current % kWarpSize; }

int tile::emulator::currentCapability() { return block.launch->capability; }

const Offers &tile::emulator::shareWithWarp(const Offer &offer, uint32_t site) {
  block.running().offer = offer;
  block.stopAt(State::AtShuffle, site);
  return block.offers;
}

uint32_t tileEmulatorShuffle(uint32_t value, uint32_t distance, uint32_t site) {
  const Offers &offers = shareWithWarp({value}, site);
  bool hasPartner = distance < kWarpSize &&
                    (block.current ^ distance) < block.launch->threads;
  return hasPartner ? offers[currentLane() ^ distance][0] : value;
}

static void checkForRace(const char *address, uint32_t bytes, uint32_t kind) {
  auto offset = static_cast<uint32_t>(address - tileEmulatorShared);
  int other = block.races.access(offset, bytes, static_cast<TileAccess>(kind),
                                 static_cast<int>(block.current));
  if (other >= 0)
    block.breakRule("races with thread " + std::to_string(other) + " at byte " +
                    std::to_string(offset) + " of shared memory");
}

/// A card may write at any time until the wait, so the copy counts as a store
/// at both ends, and leaves garbage in between.
void tileEmulatorCopy(char *to, const char *from, uint32_t bytes,
                      uint32_t known, uint32_t site) {
  tileEmulatorAccess(to, bytes, bytes, TileStore, site);
  Copy copy{to, bytes, {}, block.running().groups};
  if (known != 0) {
    if (!block.launch->memory->allows(from, known, /*writes=*/false))
      block.breakRule("started a copy from outside global memory");
    tileEmulatorAccess(from, known, bytes, TileLoad, site + 1);
    std::memcpy(copy.contents.data(), from, known);
  }
  std::memset(to, kGarbage, bytes);
  block.running().copies.push_back(copy);
}

void tileEmulatorCommitCopies() { ++block.running().groups; }

void tileEmulatorAwaitCopies(uint32_t groupsLeft) {
  Thread &thread = block.running();
  while (!thread.copies.empty() &&
         thread.copies.front().group + groupsLeft < thread.groups) {
    const Copy &copy = thread.copies.front();
    checkForRace(copy.to, copy.bytes, TileStore);
    std::memcpy(copy.to, copy.contents.data(), copy.bytes);
    thread.copies.pop_front();
  }
}

void tileEmulatorAccess(const char *address, uint32_t bytes, uint32_t alignment,
                        uint32_t kind, uint32_t site) {
  const Launch &launch = *block.launch;
  auto number = reinterpret_cast<uintptr_t>(address);
  uintptr_t offset = number - reinterpret_cast<uintptr_t>(tileEmulatorShared);
  bool isShared = offset < kMaxSharedBytes;
  auto describe = [&](const char *how) {
    return std::string("made ") + how +
           (kind == TileLoad ? " load of " : " store of ") +
           std::to_string(bytes) + " bytes";
  };
  if (!isShared && block.running().fiber.holds(address))
    return;
  if (number % alignment != 0)
    return block.breakRule(describe("a misaligned"));
  if (isShared ? offset + bytes > launch.sharedBytes
               : !launch.memory->allows(address, bytes, kind != TileLoad))
    return block.breakRule(describe("an out-of-bounds"));
  if (isShared)
    checkForRace(address, bytes, kind);

  TileEmulatorCounts *counts = launch.counts;
  if (!counts)
    return;
  block.traffic.record(site,
                       {number, bytes, block.current % kWarpSize, isShared});
  if (isShared)
    return;
  counts->bytesLoaded += kind == TileStore ? 0 : bytes;
  counts->bytesStored += kind == TileLoad ? 0 : bytes;
  counts->wideBytes += bytes == 16 ? bytes : 0;
}

/// tile.print uses only %g and %lld, whose arguments both take 8 bytes.
int tileEmulatorPrint(const char *format, const char *arguments) {
  auto next = [&](auto value) {
    std::memcpy(&value, arguments, sizeof value);
    arguments += sizeof value;
    return value;
  };
  for (const char *c = format; *c && !block.launch->isQuiet; ++c) {
    if (*c != '%') {
      std::putchar(*c);
    } else if (*++c == 'g') {
      std::printf("%g", next(0.0));
    } else {
      std::printf("%lld", next(0LL));
      c += std::strlen("ld");
    }
  }
  return 0;
}
