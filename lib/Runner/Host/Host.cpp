// Calling a kernel in this process.

#include "../Call.h"

#include "tile/Conversion/Targets.h"
#include "tile/Runner/Jit.h"
#include "llvm/Support/Memory.h"
#include "llvm/Support/Process.h"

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

llvm::Error tile::callOnHost(StringRef object, Call &call, RunResult &result) {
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
  call.code = jit->lookup<int(const uint64_t *)>(kPackedEntry)(words.data());
  std::fflush(stdout);
  call.extents = *jit->lookup<std::array<int64_t, 2>>(kFailedExtentsSymbol);
  for (auto [buffer, data] : llvm::zip(call.buffers, addresses))
    if (buffer.isWritable)
      std::copy_n(data, buffer.bytes.size(), buffer.bytes.begin());
  result.place = "host";
  return llvm::Error::success();
}
