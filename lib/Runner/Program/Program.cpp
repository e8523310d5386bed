#include "tile/Runner/Program.h"

#include "../Entry.h"
#include "../GPU/Device.h"
#include "Operands.h"
#include "Stored.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Conversion/Targets.h"
#include "tile/Runtime/Gpu.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"

using namespace tile;
using llvm::createStringError;

struct Program::Function {
  KernelInterface kernel;
  std::vector<Parameter> parameters;
  /// For a target that runs in another process. The others have what follows.
  std::string object;
  std::unique_ptr<Jit> jit;
  int (*entry)(const uint64_t *) = nullptr;
  const std::array<int64_t, 2> *failedExtents = nullptr;

  /// What a nonzero code means, with the arguments that it may be about.
  llvm::Error explain(int64_t code, std::array<int64_t, 2> extents,
                      ArrayRef<ArrayView> arrays) const;
};

struct Program::State {
  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::string name;
  RunOptions options;
  bool prints = false;
  /// The kernel, and then its shape function if it has one.
  std::vector<Function> functions;
};

static std::string describeSettled(const CompileOptions &options) {
  SmallVector<std::string> words;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    if (feature.second && options.march == "native")
      words.push_back(feature.first().str());
  llvm::sort(words);
  words.push_back(llvm::sys::getProcessTriple());
  if (options.emulate)
    words.push_back("emulator");
  return llvm::join(words, " ");
}

static RunOptions settled(const CompileOptions &compile) {
  RunOptions options{compile};
  settleForThisMachine(options);
  return options;
}

std::string Program::describeMachine(const CompileOptions &options) {
  return describeSettled(settled(options).compile);
}

LogicalResult Program::compile(func::FuncOp entry, const CompileOptions &given,
                               function_ref<void(StringRef)> write) {
  RunOptions options = settled(given);
  // No one links to it, so the function's own name need not suit C.
  options.compile.name = "tile_program";
  std::unique_ptr<Compilation> compilation = compileEntry(entry, options);
  if (!compilation)
    return failure();
  StoredProgram stored{entry.getName().str(),
                       describeSettled(options.compile),
                       options.compile,
                       tile::prints(entry),
                       {}};
  std::list<std::string> objects;
  for (const KernelInterface &kernel : compilation->kernels()) {
    FailureOr<std::string> object = emitPacked(*compilation, kernel, options);
    if (failed(object))
      return failure();
    stored.functions.push_back(
        {kernel, objects.emplace_back(std::move(*object))});
  }
  stored.write(write);
  return success();
}

Program::Program() : state(std::make_unique<State>()) {}

Program::~Program() {
  if (state->options.compile.target != Target::NVVM)
    return;
  DeviceTurn turn(state->options.compile.emulate,
                  state->options.compile.tensorCores);
  state->functions.clear();
}

llvm::Expected<std::unique_ptr<Program>> Program::load(StringRef bytes,
                                                       unsigned vlen) {
  std::unique_ptr<Program> program(new Program());
  State &state = *program->state;
  llvm::Expected<StoredProgram> stored =
      StoredProgram::read(bytes, state.context);
  if (!stored)
    return stored.takeError();
  if (stored->machine != describeMachine(stored->options))
    return createStringError("the program is for another kind of machine");
  state.name = stored->name;
  state.prints = stored->prints;
  state.options.compile = stored->options;
  state.options.vlen =
      vlen ? vlen
           : std::max(RunOptions().vlen, minimumVLEN(stored->options.march));
  if (llvm::Error error = checkRunOptions(state.options))
    return error;
  for (const auto &[kernel, object] : stored->functions) {
    Function &function = state.functions.emplace_back();
    function.kernel = kernel;
    function.parameters = kernel.parameters();
    if (isForeign(stored->options.target)) {
      function.object = object;
      continue;
    }
    if (llvm::Error error =
            Jit::load(object, kPackedEntry).moveInto(function.jit))
      return error;
    function.entry = function.jit->lookup<int(const uint64_t *)>(kPackedEntry);
    function.failedExtents =
        function.jit->lookup<std::array<int64_t, 2>>(kFailedExtentsSymbol);
  }
  program->declared = declareOperands(state.functions.front().kernel);
  return program;
}

StringRef Program::name() const { return state->name; }

bool Program::prints() const { return state->prints; }

unsigned Program::numArguments() const {
  return state->functions.front().kernel.numArguments();
}

static std::string describeOperand(const KernelInterface &kernel,
                                   unsigned position) {
  if (position >= kernel.numArguments())
    return "result " + std::to_string(position - kernel.numArguments());
  const std::string &name = kernel.names[position];
  return "argument " +
         (name.empty() ? std::to_string(position) : "'" + name + "'");
}

bool Program::takesInPlace(ArrayRef<ArrayView> arguments,
                           unsigned position) const {
  const ArrayView &array = arguments[position];
  // A copy would not mend its type, and the call says what is wrong with that.
  if (!hasTypeOf(array, declared[position]))
    return true;
  return hasLayoutOf(array, declared[position]) &&
         llvm::none_of(
             state->functions.front().kernel.written, [&](int64_t written) {
               return written != position && !declared[position].isScalar &&
                      mayOverlap(array, arguments[written]);
             });
}

llvm::Error Program::check(ArrayRef<ArrayView> arrays) const {
  std::optional<unsigned> firstArray;
  for (unsigned position : llvm::seq(arrays.size())) {
    const ArrayView &array = arrays[position];
    const Operand &operand = declared[position];
    auto refuse = [&](const Twine &why) {
      return createStringError(
          describeOperand(state->functions.front().kernel, position) + " of '" +
          name() + "' " + why);
    };
    if (!hasTypeOf(array, operand))
      return refuse("must be " + describeType(operand.element, operand.shape) +
                    ", but is " + describeType(array.element, array.shape));
    if (position < numArguments() ? !takesInPlace(arrays, position)
                                  : !hasLayoutOf(array, operand))
      return refuse("is misaligned, has other strides than it must, or "
                    "overlaps an array that is written");
    if (array.isOnDevice && operand.isScalar)
      return refuse("is a scalar, and must be on the host");
    if (array.isOnDevice && state->options.compile.target != Target::NVVM)
      return refuse("is on a GPU, but the target is " +
                    nameOf(state->options.compile.target));
    if (!operand.isScalar && !firstArray)
      firstArray = position;
    if (!operand.isScalar && arrays[*firstArray].isOnDevice != array.isOnDevice)
      return refuse("is on the " + Twine(array.isOnDevice ? "GPU" : "host") +
                    ", but the arrays before it are not");
  }
  return llvm::Error::success();
}

llvm::Error Program::Function::explain(int64_t code,
                                       std::array<int64_t, 2> extents,
                                       ArrayRef<ArrayView> arrays) const {
  const KernelError &error = kernel.errors[code - 1];
  if (error.message == kDriverFailure)
    return createStringError(tileGpuLastError());
  std::string text;
  llvm::raw_string_ostream os(text);
  if (auto place = cast<FileLineColLoc>(error.location); place.getLine() != 0)
    os << place.getFilename().getValue() << ':' << place.getLine() << ':'
       << place.getColumn() << ": ";
  os << error.message;
  if (!error.hasExtents)
    return createStringError(text);
  os << ": " << extents[0] << " and " << extents[1];
  for (unsigned position : llvm::seq(kernel.numArguments()))
    if (ArrayRef<int64_t> shape = arrays[position].shape;
        llvm::is_contained(shape, extents[0]) ||
        llvm::is_contained(shape, extents[1]))
      os << "\nnote: " << describeOperand(kernel, position) << " has shape "
         << describeShape(shape);
  return createStringError(text);
}

llvm::Error Program::invokeOnCopies(const Function &function,
                                    ArrayRef<ArrayView> arrays) const {
  const KernelInterface &kernel = function.kernel;
  std::vector<Array> inputs, outputs;
  for (auto [position, array] : llvm::enumerate(arrays))
    if (llvm::Error error =
            copyOf(array, getElementTypeOrSelf(kernel.typeOf(position)))
                .moveInto((position < numArguments() ? inputs : outputs)
                              .emplace_back()))
      return error;
  SmallVector<ArrayView> places(arrays.drop_front(numArguments()));
  for (int64_t position : kernel.written) {
    outputs.push_back(inputs[position]);
    places.push_back(arrays[position]);
  }
  Call call(kernel, inputs, outputs);
  RunResult unused;
  if (llvm::Error error = function.jit ? callWithCopies(*function.jit, call)
                                       : callUnderQemu(function.object, call,
                                                       state->options, unused))
    return error;
  if (call.code != 0)
    return function.explain(call.code, call.extents, arrays);
  call.collect();
  for (auto [copy, place] : llvm::zip(outputs, places))
    copyBack(copy, place);
  return llvm::Error::success();
}

static uint64_t wordOf(const Parameter &parameter, ArrayRef<ArrayView> arrays,
                       void *stream) {
  if (parameter.kind == Parameter::Kind::Stream)
    return reinterpret_cast<uintptr_t>(stream);
  const ArrayView &array = arrays[parameter.operand];
  if (parameter.kind == Parameter::Kind::Data)
    return reinterpret_cast<uintptr_t>(array.data);
  if (parameter.kind == Parameter::Kind::Extent)
    return array.shape[parameter.dim];
  if (parameter.kind == Parameter::Kind::Stride)
    return strideOf(array, parameter.dim);
  uint64_t bits = 0;
  std::memcpy(&bits, array.data, bytesOf(array.element));
  return bits;
}

llvm::Error Program::invoke(const Function &function,
                            ArrayRef<ArrayView> arrays, void *stream) const {
  std::optional<DeviceTurn> turn;
  if (function.kernel.takesStream)
    turn.emplace(state->options.compile.emulate,
                 state->options.compile.tensorCores);
  auto isOnDevice = [](const ArrayView &array) { return array.isOnDevice; };
  if (!function.jit || (turn && llvm::none_of(arrays, isOnDevice)))
    return invokeOnCopies(function, arrays);
  SmallVector<uint64_t, 32> words;
  for (const Parameter &parameter : function.parameters)
    words.push_back(wordOf(parameter, arrays, stream));
  int code = function.entry(words.data());
  if (state->prints)
    std::fflush(stdout);
  return code == 0 ? llvm::Error::success()
                   : function.explain(code, *function.failedExtents, arrays);
}

static llvm::Error checkCount(StringRef name, size_t given, size_t needed) {
  if (given == needed)
    return llvm::Error::success();
  return createStringError("'" + name + "' takes " + Twine(needed) +
                           " arrays, but got " + Twine(given));
}

llvm::Error Program::resultExtents(ArrayRef<ArrayView> arguments, void *stream,
                                   int64_t *extents) const {
  if (llvm::Error error = checkCount(name(), arguments.size(), numArguments()))
    return error;
  if (llvm::Error error = check(arguments))
    return error;
  if (state->functions.size() == 1)
    return llvm::Error::success();
  const Function &shapes = state->functions.back();
  SmallVector<ArrayView, 8> arrays(arguments);
  for (unsigned i : llvm::seq(shapes.kernel.signature.getNumResults()))
    arrays.push_back({reinterpret_cast<char *>(&(extents[i] = 0)),
                      Element::Int64,
                      {},
                      {},
                      /*isOnDevice=*/false});
  return invoke(shapes, arrays, stream);
}

llvm::Error Program::call(ArrayRef<ArrayView> arrays, void *stream) const {
  if (llvm::Error error = checkCount(name(), arrays.size(), declared.size()))
    return error;
  if (llvm::Error error = check(arrays))
    return error;
  return invoke(state->functions.front(), arrays, stream);
}
