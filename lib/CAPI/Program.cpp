#include "tile-c/Program.h"

#include "Handles.h"
#include "tile/Runner/Program.h"

using namespace tile;

DEFINE_C_API_PTR_METHODS(TileProgram, Program)

static_assert(TILE_DYNAMIC == ShapedType::kDynamic &&
              TileElementFloat64 == static_cast<int>(Element::Float64));

using Views = SmallVector<ArrayView, 8>;

static MlirLogicalResult report(llvm::Error error, MlirStringCallback onError,
                                void *userData) {
  if (!error)
    return mlirLogicalResultSuccess();
  std::string message = toString(std::move(error));
  onError(wrap(StringRef(message)), userData);
  return mlirLogicalResultFailure();
}

static llvm::Error view(const TileArray *arrays, intptr_t count, Views &views) {
  for (const TileArray &array : ArrayRef(arrays, count)) {
    if (static_cast<unsigned>(array.element) > TileElementFloat64)
      return llvm::createStringError("unknown TileElement");
    views.push_back({static_cast<char *>(array.data),
                     static_cast<Element>(array.element),
                     ArrayRef(array.shape, array.rank),
                     ArrayRef(array.strides, array.strides ? array.rank : 0),
                     array.isOnDevice});
  }
  return llvm::Error::success();
}

MlirLogicalResult tileProgramCompile(MlirModule source, MlirStringRef entry,
                                     TileOptions options,
                                     MlirStringCallback write, void *userData) {
  if (failed(prepare(unwrap(source))))
    return mlirLogicalResultFailure();
  FailureOr<func::FuncOp> function = findEntry(unwrap(source), unwrap(entry));
  if (failed(function))
    return mlirLogicalResultFailure();
  return wrap(
      Program::compile(*function, *unwrap(options),
                       [&](StringRef piece) { write(wrap(piece), userData); }));
}

void tileProgramDescribeMachine(TileOptions options,
                                MlirStringCallback callback, void *userData) {
  std::string machine = Program::describeMachine(*unwrap(options));
  callback(wrap(StringRef(machine)), userData);
}

TileProgram tileProgramLoad(MlirStringRef bytes, unsigned vlen,
                            MlirStringCallback onError, void *userData) {
  std::unique_ptr<Program> program;
  report(Program::load(unwrap(bytes), vlen).moveInto(program), onError,
         userData);
  return wrap(program.release());
}

void tileProgramDestroy(TileProgram program) { delete unwrap(program); }

MlirStringRef tileProgramGetName(TileProgram program) {
  return wrap(unwrap(program)->name());
}

bool tileProgramPrints(TileProgram program) {
  return unwrap(program)->prints();
}

intptr_t tileProgramGetNumArguments(TileProgram program) {
  return unwrap(program)->numArguments();
}

intptr_t tileProgramGetNumResults(TileProgram program) {
  return static_cast<intptr_t>(unwrap(program)->operands().size()) -
         tileProgramGetNumArguments(program);
}

TileOperand tileProgramGetOperand(TileProgram program, intptr_t position) {
  ArrayRef<Operand> operands = unwrap(program)->operands();
  if (static_cast<size_t>(position) >= operands.size())
    return {wrap(StringRef("")),
            TileElementLimit,
            -1,
            nullptr,
            nullptr,
            false,
            false,
            false};
  const Operand &operand = operands[position];
  return {wrap(StringRef(operand.name)),
          static_cast<TileElement>(operand.element),
          static_cast<intptr_t>(operand.shape.size()),
          operand.shape.data(),
          operand.strides.empty() ? nullptr : operand.strides.data(),
          operand.isScalar,
          operand.isBuffer,
          operand.isWritten};
}

bool tileProgramFindCopies(TileProgram program, const TileArray *arguments,
                           bool *needsCopy) {
  Views views;
  unsigned count = unwrap(program)->numArguments();
  bool isKnown = !llvm::errorToBool(view(arguments, count, views));
  for (unsigned position : llvm::seq(count))
    needsCopy[position] =
        isKnown && !unwrap(program)->takesInPlace(views, position);
  return llvm::is_contained(ArrayRef(needsCopy, count), true);
}

MlirLogicalResult tileProgramGetResultExtents(TileProgram program,
                                              intptr_t count,
                                              const TileArray *arguments,
                                              void *stream, int64_t *extents,
                                              MlirStringCallback onError,
                                              void *userData) {
  Views views;
  if (llvm::Error error = view(arguments, count, views))
    return report(std::move(error), onError, userData);
  return report(unwrap(program)->resultExtents(views, stream, extents), onError,
                userData);
}

MlirLogicalResult tileProgramCall(TileProgram program, intptr_t count,
                                  const TileArray *arrays, void *stream,
                                  MlirStringCallback onError, void *userData) {
  Views views;
  if (llvm::Error error = view(arrays, count, views))
    return report(std::move(error), onError, userData);
  return report(unwrap(program)->call(views, stream), onError, userData);
}
