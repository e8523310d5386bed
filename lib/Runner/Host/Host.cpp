// Calling a kernel in this process.

#include "../Call.h"

#include "../System/Libraries.h"
#include "Profile.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Conversion/Targets.h"
#include "tile/Runner/Jit.h"
#include "llvm/Support/Memory.h"
#include "llvm/Support/Process.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace tile;
using llvm::sys::Memory;

/// Copies `buffer` to the end of new pages, which an inaccessible one follows.
static llvm::ErrorOr<char *> place(const Call::Buffer &buffer,
                                   llvm::sys::OwningMemoryBlock &owner) {
  size_t page = llvm::sys::Process::getPageSizeEstimate();
  size_t size = llvm::alignTo(buffer.bytes.size(), page);
  std::error_code code;
  owner = llvm::sys::OwningMemoryBlock(
      Memory::allocateMappedMemory(size + page, nullptr, 0, code));
  auto protect = [&](unsigned flags) {
    if (!code)
      code = Memory::protectMappedMemory({owner.base(), size}, flags);
  };
  protect(Memory::MF_READ | Memory::MF_WRITE);
  if (code)
    return code;
  char *data = static_cast<char *>(owner.base()) + size - buffer.bytes.size();
  llvm::copy(buffer.bytes, data);
  if (!buffer.isWritable)
    protect(Memory::MF_READ);
  return data;
}

llvm::Error tile::callOnHost(StringRef object, Call &call,
                             const RunOptions &options, RunResult &result) {
  if (llvm::Error error = loadLibraries(options.sharedLibraries))
    return error;
  std::unique_ptr<Jit> jit;
  if (llvm::Error error = Jit::load(object, kPackedEntry).moveInto(jit))
    return error;
  std::vector<llvm::sys::OwningMemoryBlock> pages(call.buffers.size());
  std::vector<char *> addresses;
  for (auto [buffer, owner] : llvm::zip(call.buffers, pages)) {
    llvm::ErrorOr<char *> data = place(buffer, owner);
    if (!data)
      return llvm::createStringError("cannot map a buffer: " +
                                     data.getError().message());
    addresses.push_back(*data);
  }
  std::vector<uint64_t> words = call.wordsAt(addresses);
  auto *kernel = jit->lookup<int(const uint64_t *)>(kPackedEntry);
  call.code = kernel(words.data());
  std::fflush(stdout);
  call.extents = *jit->lookup<std::array<int64_t, 2>>(kFailedExtentsSymbol);
  for (auto [buffer, data] : llvm::zip(call.buffers, addresses))
    if (buffer.isWritable)
      std::copy_n(data, buffer.bytes.size(), buffer.bytes.begin());
  if (options.compile.profile && !call.kernel.isShapeFunction && call.code == 0)
    profileCalls([&] { kernel(words.data()); }, result);
  else if (options.benchmark && call.code == 0)
    timeCalls([&] { kernel(words.data()); }, result);
  const CompileOptions &compile = options.compile;
  result.place = nameOf(compile.target);
  if (compile.target == Target::Host && compile.march == "x86-64-v3")
    result.place += " with AVX2";
  if (compile.target == Target::Host && compile.march == "x86-64-v4")
    result.place += " with AVX-512";
  return llvm::Error::success();
}

std::string tile::whyNotOnHost(StringRef march) {
  if (!llvm::Triple(llvm::sys::getProcessTriple()).isX86())
    return march.starts_with("x86-64") ? "this is no x86 processor" : "";
  if (llvm::X86::parseArchX86(march) == llvm::X86::CK_None)
    return "";
  SmallVector<StringRef> needed;
  llvm::X86::getFeaturesForCPU(march, needed);
  llvm::StringMap<bool> present = llvm::sys::getHostCPUFeatures();
  // A CPU also has features for systems, which a kernel never uses.
  for (StringRef feature : needed)
    if ((feature.starts_with("avx") || feature.starts_with("fma") ||
         feature.starts_with("bmi")) &&
        !present.lookup(feature))
      return ("this processor lacks " + feature).str();
  return "";
}
