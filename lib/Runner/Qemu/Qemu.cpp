// Calling a kernel in a RISC-V or AArch64 process: under QEMU, or natively.

#include "../Call.h"

#include "../System/Libraries.h"
#include "../System/Process.h"
#include "Cpu.h"
#include "Cycles.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace tile;
using llvm::createStringError;

// Both are built into the library, so that a tool needs no files beside it.
// NOLINTBEGIN(modernize-avoid-c-arrays)
static constexpr char kDriver[] = {
#include "Driver.inc"
};
static constexpr char kPlugin[] = {
#include "Plugin.inc"
};
// NOLINTEND(modernize-avoid-c-arrays)

/// The driver's exit statuses after a segmentation fault and an illegal
/// instruction.
static constexpr int kFaulted = 3, kMetIllegalInstruction = 4;

/// llvm-mca would take many minutes over more instructions than this.
static constexpr uint64_t kLongestModelled = 10'000'000;

namespace {

struct Architecture {
  llvm::Triple::ArchType type;
  Program compiler, emulator;

  static Architecture of(Target target) {
    if (target == Target::Neon)
      return {llvm::Triple::aarch64,
              {"aarch64-linux-gnu-gcc",
               "gcc-aarch64-linux-gnu, with libc6-dev-arm64-cross",
               "TILE_AARCH64_CC"},
              {"qemu-aarch64", "qemu-user", "TILE_QEMU_AARCH64"}};
    return {llvm::Triple::riscv64,
            {"riscv64-linux-gnu-gcc",
             "gcc-riscv64-linux-gnu, with libc6-dev-riscv64-cross",
             "TILE_RISCV_CC"},
            {"qemu-riscv64", "qemu-user", "TILE_QEMU"}};
  }
  bool isNative() const {
    return llvm::Triple(llvm::sys::getProcessTriple()).getArch() == type;
  }
};

class Launch {
public:
  Launch(Call &call, const RunOptions &options)
      : call(call), options(options) {}

  llvm::Error link(StringRef object);
  llvm::Error run(RunResult &result);

private:
  llvm::Error addLibraries(std::vector<std::string> &arguments);
  std::string writeJob();
  llvm::Error readJob(StringRef path);
  llvm::Error faultError() const;
  llvm::Error readStats(StringRef countsPath, StringRef tracePath,
                        RunResult &result);

  Call &call;
  const RunOptions &options;
  Architecture architecture = Architecture::of(options.compile.target);
  TemporaryFiles files;
  std::string program;
  /// Where QEMU finds the C library, for a program that is not static.
  std::string systemRoot;
  size_t headerBytes = 0;
};

} // namespace

llvm::Error Launch::addLibraries(std::vector<std::string> &arguments) {
  auto libraries = librariesFor(architecture.type, options.sharedLibraries);
  if (!libraries)
    return libraries.takeError();
  if (libraries->empty()) {
    arguments.emplace_back("-static");
    return llvm::Error::success();
  }
  for (const std::string &path : *libraries)
    arguments.insert(arguments.end(),
                     {path, "-Xlinker", "-rpath", "-Xlinker",
                      llvm::sys::path::parent_path(path).str()});
  llvm::Expected<std::string> libc =
      capture(architecture.compiler, {"-print-file-name=libc.so.6"});
  if (!libc)
    return libc.takeError();
  systemRoot =
      llvm::sys::path::parent_path(StringRef(*libc).trim()).str() + "/..";
  return llvm::Error::success();
}

llvm::Error Launch::link(StringRef object) {
  std::string driver = files.add("c", StringRef(kDriver, sizeof kDriver));
  std::vector<std::string> arguments{"-pipe", driver, files.add("o", object)};
  if (llvm::Error error = addLibraries(arguments))
    return error;
  if (!options.object.empty()) {
    // gcc gets a copy, since it could take the user's name for an option.
    llvm::Expected<std::string> other = readFile(options.object);
    if (!other)
      return other.takeError();
    arguments.push_back(files.add("o", StringRef(*other)));
  }
  program = files.add("elf");
  if (llvm::Error error = files.takeError())
    return error;
  arguments.insert(arguments.end(), {"-lm", "-o", program});
  return capture(architecture.compiler, arguments).takeError();
}

std::string Launch::writeJob() {
  std::vector<uint64_t> header{0, 0, 0, call.buffers.size(), call.words.size()};
  for (const Call::Buffer &buffer : call.buffers)
    header.insert(header.end(), {buffer.bytes.size(), buffer.isWritable});
  for (Call::Word word : call.words)
    header.insert(header.end(),
                  {word.value, static_cast<uint64_t>(word.buffer)});
  headerBytes = header.size() * sizeof(uint64_t);
  SmallVector<StringRef> pieces{
      {reinterpret_cast<const char *>(header.data()), headerBytes}};
  for (const Call::Buffer &buffer : call.buffers)
    pieces.emplace_back(buffer.bytes.data(), buffer.bytes.size());
  return files.add("job", pieces);
}

llvm::Error Launch::readJob(StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file)
    return llvm::createFileError(path, file.getError());
  const char *job = (*file)->getBufferStart();
  std::memcpy(&call.code, job, sizeof call.code);
  std::memcpy(&call.extents, job + sizeof call.code, sizeof call.extents);
  job += headerBytes;
  for (Call::Buffer &buffer : call.buffers) {
    if (buffer.isWritable)
      std::copy_n(job, buffer.bytes.size(), buffer.bytes.begin());
    job += buffer.bytes.size();
  }
  return llvm::Error::success();
}

llvm::Error Launch::faultError() const {
  if (call.code < 0)
    return createStringError("the kernel faulted outside its buffers");
  const Call::Buffer &buffer = call.buffers[call.code];
  unsigned arguments = call.kernel.numArguments();
  bool isPastEnd = call.extents[0] >= static_cast<int64_t>(buffer.bytes.size());
  return createStringError(
      Twine("the kernel faulted: it ") +
      (isPastEnd ? "went past the end of " : "wrote to the read-only ") +
      (buffer.operand < arguments
           ? "argument " + Twine(buffer.operand)
           : "result " + Twine(buffer.operand - arguments)));
}

llvm::Error Launch::readStats(StringRef countsPath, StringRef tracePath,
                              RunResult &result) {
  std::array<uint64_t, 5> counts{};
  std::string bytes;
  if (llvm::Error error = readFile(countsPath).moveInto(bytes))
    return error;
  if (bytes.size() != sizeof counts)
    return createStringError("QEMU's plugin could not write its counts");
  std::memcpy(&counts, bytes.data(), sizeof counts);
  result.stats = {{"instructions", counts[0]},
                  {"bytes loaded", counts[1]},
                  {"bytes stored", counts[2]},
                  {"L1 misses", counts[3]},
                  {"L2 misses", counts[4]}};
  if (tracePath.empty())
    return llvm::Error::success();
  if (counts[0] > kLongestModelled) {
    result.statsNote = "cycles are not modelled past " +
                       std::to_string(kLongestModelled) + " instructions";
    return llvm::Error::success();
  }
  if (llvm::Error error = readFile(tracePath).moveInto(bytes))
    return error;
  const std::string &core = options.compile.mtune;
  return modelCycles(program, bytes, core)
      .moveInto(result.stats.emplace_back("modelled cycles (" + core + ")", 0)
                    .second);
}

/// QEMU reads a doubled comma in an option's value as a comma.
static std::string escaped(StringRef path) {
  return llvm::join(llvm::split(path, ','), ",,");
}

llvm::Error Launch::run(RunResult &result) {
  std::string job = writeJob(), counts, trace, messages;
  std::vector<std::string> arguments;
  if (!systemRoot.empty())
    arguments = {"-L", systemRoot};
  if (options.collectStats) {
    counts = files.add("counts");
    std::string plugin =
        "file=" + escaped(files.add("so", StringRef(kPlugin, sizeof kPlugin))) +
        ",counts=" + escaped(counts);
    if (!options.compile.mtune.empty())
      plugin += ",trace=" + escaped(trace = files.add("trace")) +
                ",limit=" + std::to_string(kLongestModelled);
    arguments.insert(arguments.end(), {"-plugin", plugin});
  }
  arguments.insert(arguments.end(), {program, job});
  if (llvm::Error error = files.takeError())
    return error;

  bool isNative = architecture.isNative() && !options.collectStats;
  bool isNeon = options.compile.target == Target::Neon;
  Program runner = isNative ? Program{program, ""} : architecture.emulator;
  result.place = isNeon     ? "neon"
                 : isNative ? "rvv on this machine"
                            : "rvv at VLEN " + std::to_string(options.vlen);
  QemuCpu cpu(isNeon ? "" : options.compile.march, options.vlen);
  int status = 0;
  do {
    std::vector<std::string> command{"-cpu", isNeon ? "max" : cpu.describe()};
    llvm::append_range(command, arguments);
    if (llvm::Error error =
            execute(runner, isNative ? ArrayRef(job) : ArrayRef(command),
                    options.quiet ? "/dev/null" : "", messages)
                .moveInto(status))
      return error;
  } while (status != 0 && !isNeon && cpu.learnFrom(messages));
  if (status == kMetIllegalInstruction)
    return createStringError(
        isNeon ? "the kernel met an instruction that this AArch64 lacks"
               : cpu.explainIllegalInstruction());
  if (StringRef(messages).contains("unknown option 'plugin'"))
    return createStringError("--stats needs a QEMU that was built with "
                             "plugins; name one in TILE_QEMU");
  if (status != 0 && status != kFaulted)
    return createStringError(runner.name +
                             " failed: " + StringRef(messages).trim());
  if (llvm::Error error = readJob(job))
    return error;
  if (status == kFaulted)
    return faultError();
  return options.collectStats ? readStats(counts, trace, result)
                              : llvm::Error::success();
}

llvm::Error tile::callUnderQemu(StringRef object, Call &call,
                                const RunOptions &options, RunResult &result) {
  Launch launch(call, options);
  if (llvm::Error error = launch.link(object))
    return error;
  return launch.run(result);
}

std::string tile::whyNotUnderQemu(Target target) {
  Architecture architecture = Architecture::of(target);
  llvm::Error error = locate(architecture.compiler).takeError();
  if (!error && !architecture.isNative())
    error = locate(architecture.emulator).takeError();
  return toString(std::move(error));
}
