#include "Cycles.h"

#include "../System/Process.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace tile;

/// llvm-mca's time grows with the square of the number of vsetvli it is given.
static constexpr size_t kChunk = 20'000;

/// Each instruction by its address, in a form that assembles out of context.
static DenseMap<uint64_t, std::string> parseListing(StringRef listing) {
  DenseMap<uint64_t, std::string> code;
  for (StringRef line : split(listing, '\n')) {
    auto [label, text] = line.split(':');
    uint64_t address = 0;
    if (label.trim().getAsInteger(16, address))
      continue;
    // A branch's target does not matter to the model, and may not be in reach.
    bool hasTarget = text.contains('<') && !text.contains('(');
    text = text.split('<').first.trim();
    code[address] =
        hasTarget ? text.rsplit("0x").first.str() + "0\n" : text.str() + "\n";
  }
  return code;
}

static Expected<uint64_t> replay(StringRef instructions, StringRef core) {
  TemporaryFiles files;
  std::string source = files.add("s", instructions), report;
  if (Error error = files.takeError())
    return error;
  if (Error error = capture({"llvm-mca", "llvm-22"},
                            {"-mtriple=riscv64", "-mcpu=" + core.str(),
                             "-iterations=1", "-call-latency=1",
                             "-all-views=false", "-summary-view", source})
                        .moveInto(report))
    return error;
  uint64_t cycles = 0;
  StringRef number = StringRef(report).split("Total Cycles:").second.ltrim();
  if (number.consumeInteger(10, cycles))
    return createStringError("llvm-mca gave no cycle count");
  return cycles;
}

Expected<uint64_t> tile::modelCycles(const std::string &path, StringRef trace,
                                     StringRef core) {
  Expected<std::string> listing =
      capture({"llvm-objdump", "llvm-22"}, {"-d", "--no-show-raw-insn", path});
  if (!listing)
    return listing.takeError();
  DenseMap<uint64_t, std::string> code = parseListing(*listing);

  uint64_t total = 0;
  StringMap<uint64_t> known;
  StringRef vectorType;
  while (!trace.empty()) {
    // A chunk starts in the vector type that the one before it ended in.
    std::string chunk = vectorType.str();
    for (size_t i = 0; i < kChunk && !trace.empty(); ++i) {
      auto found = code.find(support::endian::read64le(trace.data()));
      if (found == code.end())
        return createStringError("the trace leaves the program's code");
      chunk += found->second;
      if (StringRef(found->second).starts_with("vset"))
        vectorType = found->second;
      trace = trace.substr(sizeof(uint64_t));
    }
    auto [entry, isNew] = known.try_emplace(chunk);
    if (isNew)
      if (Error error = replay(chunk, core).moveInto(entry->second))
        return error;
    total += entry->second;
  }
  return total;
}
