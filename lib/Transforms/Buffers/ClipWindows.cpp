#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"
#include "tile/Transforms/Views.h"

namespace tile {
#define GEN_PASS_DEF_CLIPWINDOWSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

struct Interval {
  Value begin, end;
};

using Box = SmallVector<Interval, 4>;

/// Rewrites one op that has windows among its operands.
class Clipper {
public:
  Clipper(Operation *op, SymbolTable &symbols)
      : op(op), b(op), symbols(symbols) {}

  void run();

private:
  void cutIntoBoxes(const Nest &nest);
  void forEachBox(Box box, unsigned loop, function_ref<void(const Box &)> body);
  Value viewOfBox(OpOperand &operand, const Box &loops);
  void stageEdges();

  Box insidePart(WindowOp window);
  Value subview(Value buffer, const Box &box, ValueRange shift = {});
  Value zeros(MemRefType type, const Box &box, int64_t width);
  AffineMap mapOf(OpOperand &operand) {
    return cast<linalg::LinalgOp>(op).getMatchingIndexingMap(&operand);
  }

  Operation *op;
  ScalarBuilder b;
  SymbolTable &symbols;
  /// For each window, the part of it that lies in its buffer.
  DenseMap<Value, Box> inside;
};

} // namespace

static WindowOp windowOf(OpOperand &operand) {
  return operand.get().getDefiningOp<WindowOp>();
}

static bool isOutput(OpOperand &operand) {
  return cast<DestinationStyleOpInterface>(operand.getOwner())
      .isDpsInit(&operand);
}

static SmallVector<OpFoldResult> sizesOf(ScalarBuilder &b, const Box &box) {
  return llvm::map_to_vector(box, [&](Interval interval) {
    return getAsOpFoldResult(b.sub(interval.end, interval.begin));
  });
}

/// A type for both a view of `window`'s buffer and its stand-in. It keeps a
/// unit stride, which the vector back end needs to know of.
static MemRefType commonType(WindowOp window, ArrayRef<int64_t> shape) {
  SmallVector<int64_t> strides(shape.size(), ShapedType::kDynamic);
  if (window.getBuffer().getType().isLastDimUnitStride())
    strides.back() = 1;
  return MemRefType::get(shape, window.getType().getElementType(),
                         StridedLayoutAttr::get(window.getContext(),
                                                ShapedType::kDynamic, strides));
}

Box Clipper::insidePart(WindowOp window) {
  Box box;
  for (auto [dim, offset] : llvm::enumerate(window.getOffsets())) {
    int64_t size = window.getType().getDimSize(dim);
    Value limit = createExtent(b, b.getLoc(), window.getBuffer(),
                               static_cast<int64_t>(dim));
    // Clamping first keeps the differences from overflowing.
    Value start = b.min(b.max(offset, b.index(-size)), limit);
    box.push_back({b.max(b.sub(b.index(0), start), b.index(0)),
                   b.min(b.sub(limit, start), b.index(size))});
  }
  return box;
}

/// Not a memref.subview, whose verifier refuses constants that are out of range
/// even in a branch that is never taken.
Value Clipper::subview(Value buffer, const Box &box, ValueRange shift) {
  auto layout = b.make<memref::ExtractStridedMetadataOp>(buffer);
  Value offset = layout.getOffset();
  for (auto [dim, interval] : llvm::enumerate(box)) {
    Value first =
        shift.empty() ? interval.begin : b.add(interval.begin, shift[dim]);
    offset = b.add(offset, b.mul(first, layout.getStrides()[dim]));
  }
  return b.make<memref::ReinterpretCastOp>(
      layout.getBaseBuffer(), OpFoldResult(offset), sizesOf(b, box),
      layout.getConstifiedMixedStrides());
}

/// A view of the box's shape that repeats one row of `width` zeros.
Value Clipper::zeros(MemRefType type, const Box &box, int64_t width) {
  auto row = MemRefType::get(width, type.getElementType());
  std::string name;
  llvm::raw_string_ostream(name)
      << "__tile_zeros_" << width << "x" << type.getElementType();
  if (!symbols.lookup(name)) {
    // Not a constant, so that it takes no room in the object.
    OpBuilder detached(b.getContext());
    symbols.insert(memref::GlobalOp::create(
        detached, b.getLoc(), name, b.getStringAttr("private"), row,
        b.getZeroAttr(RankedTensorType::get(width, type.getElementType())),
        /*constant=*/false, IntegerAttr()));
  }
  SmallVector<OpFoldResult> strides(box.size(), b.index(0));
  if (type.isLastDimUnitStride())
    strides.back() = b.getIndexAttr(1);
  return b.make<memref::ReinterpretCastOp>(
      type, b.make<memref::GetGlobalOp>(row, name), OpFoldResult(b.index(0)),
      sizesOf(b, box), strides);
}

Value Clipper::viewOfBox(OpOperand &operand, const Box &loops) {
  if (!isa<MemRefType>(operand.get().getType()))
    return operand.get();
  Box box;
  for (AffineExpr expr : mapOf(operand).getResults()) {
    auto loop = dyn_cast<AffineDimExpr>(expr);
    box.push_back(loop ? loops[loop.getPosition()]
                       : Interval{b.index(0), b.index(1)});
  }
  WindowOp window = windowOf(operand);
  if (!window)
    return box.empty() ? operand.get() : subview(operand.get(), box);
  auto data = [&] {
    return subview(window.getBuffer(), box, window.getOffsets());
  };
  if (isOutput(operand))
    return data();

  Value isInside = b.integer(b.getI1Type(), 1);
  for (auto [part, valid] : llvm::zip(box, inside[window]))
    isInside = b.both(isInside, b.both(b.lessEqual(valid.begin, part.begin),
                                       b.less(part.begin, valid.end)));
  MemRefType type =
      commonType(window, decomposeMixedValues(sizesOf(b, box)).first);
  return b
      .ifElse(
          isInside,
          [&] { return Values{b.fold<memref::CastOp>(type, data())}; },
          [&] {
            return Values{zeros(type, box, window.getType().getShape().back())};
          })
      .front();
}

/// Cuts `box` along `loop` and those after it, at every edge of an input.
void Clipper::forEachBox(Box box, unsigned loop,
                         function_ref<void(const Box &)> body) {
  if (loop == box.size())
    return body(box);
  Values edges;
  for (OpOperand &operand : op->getOpOperands())
    if (windowOf(operand) && !isOutput(operand))
      if (std::optional<unsigned> dim =
              mapOf(operand).getResultPosition(b.getAffineDimExpr(loop))) {
        Interval valid = inside[operand.get()][*dim];
        edges.append({valid.begin, valid.end});
      }
  if (edges.empty())
    return forEachBox(box, loop + 1, body);

  Interval whole = box[loop];
  b.whileLoop(
      whole.begin, [&](ValueRange at) { return b.less(at[0], whole.end); },
      [&](ValueRange at) {
        Value next = whole.end;
        for (Value edge : edges)
          next = b.select(b.less(at[0], edge), b.min(next, edge), next);
        box[loop] = {at[0], next};
        forEachBox(box, loop + 1, body);
        return Values{next};
      });
}

void Clipper::cutIntoBoxes(const Nest &nest) {
  Box domain;
  for (Value extent : createExtents(b, nest))
    domain.push_back({b.index(0), extent});
  Value hasWork = b.integer(b.getI1Type(), 1);
  const Access &output = nest.finish.writes.front();
  if (inside.contains(output.array))
    for (auto [expr, valid] :
         llvm::zip(output.map.getResults(), inside[output.array])) {
      hasWork = b.both(hasWork, b.less(valid.begin, valid.end));
      if (auto loop = dyn_cast<AffineDimExpr>(expr))
        domain[loop.getPosition()] = valid;
    }
  b.ifThen(hasWork, [&] {
    forEachBox(domain, 0, [&](const Box &box) {
      Values views;
      for (OpOperand &operand : op->getOpOperands())
        views.push_back(viewOfBox(operand, box));
      b.clone(*op)->setOperands(views);
    });
  });
  op->erase();
}

void Clipper::stageEdges() {
  for (OpOperand &operand : op->getOpOperands()) {
    WindowOp window = windowOf(operand);
    if (!window)
      continue;
    b.setInsertionPoint(op);
    const Box &valid = inside[window];
    Box whole;
    Value isInside = b.integer(b.getI1Type(), 1), overlaps = isInside;
    for (auto [part, size] : llvm::zip(valid, window.getType().getShape())) {
      whole.push_back({b.index(0), b.index(size)});
      isInside =
          b.both(isInside, b.equal(b.sub(part.end, part.begin), b.index(size)));
      overlaps = b.both(overlaps, b.less(part.begin, part.end));
    }
    auto data = [&](const Box &box) {
      return subview(window.getBuffer(), box, window.getOffsets());
    };
    MemRefType type = commonType(window, window.getType().getShape());
    bool isRead =
        !isOutput(operand) || hasEffect<MemoryEffects::Read>(op, operand.get());
    Value view = b.ifElse(
        isInside,
        [&] { return Values{b.make<memref::CastOp>(type, data(whole))}; },
        [&] {
          Value padded = b.make<memref::AllocOp>(window.getType());
          if (isRead) {
            b.make<linalg::FillOp>(b.zero(type.getElementType()), padded);
            b.ifThen(overlaps, [&] {
              linalg::makeMemRefCopyOp(b, b.getLoc(), data(valid),
                                       subview(padded, valid));
            });
          }
          return Values{b.make<memref::CastOp>(type, padded)};
        })[0];
    operand.set(view);
    if (!isOutput(operand))
      continue;
    b.setInsertionPointAfter(op);
    b.ifThen(b.both(b.negate(isInside), overlaps), [&] {
      linalg::makeMemRefCopyOp(b, b.getLoc(), subview(view, valid),
                               data(valid));
    });
  }
}

/// Whether the op does the same on any part of its loops, taken alone.
static bool isSeparable(const Nest &nest) {
  return !nest.reduces() &&
         llvm::all_of(nest.accesses(),
                      [](const Access *access) {
                        return !access->isIndex() &&
                               access->map.isProjectedPermutation(
                                   /*allowZeroInResults=*/true);
                      }) &&
         (nest.finish.writes.size() == 1 ||
          llvm::none_of(nest.finish.writes, [](const Access &write) {
            return write.array.getDefiningOp<WindowOp>();
          }));
}

void Clipper::run() {
  for (OpOperand &operand : op->getOpOperands())
    if (WindowOp window = windowOf(operand))
      inside[window] = insidePart(window);
  if (inside.empty())
    return;
  std::optional<Nest> nest = Nest::read(op);
  if (nest && isSeparable(*nest))
    cutIntoBoxes(*nest);
  else
    stageEdges();
}

namespace {

struct ClipWindows : tile::impl::ClipWindowsPassBase<ClipWindows> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (auto copy = dyn_cast<memref::CopyOp>(op)) {
        OpBuilder builder(op);
        ops.push_back(linalg::makeMemRefCopyOp(
            builder, op->getLoc(), copy.getSource(), copy.getTarget()));
        op->erase();
      } else if (isa<linalg::LinalgOp, FusedOp>(op)) {
        ops.push_back(op);
      }
    });
    for (Operation *op : ops)
      Clipper(op, symbols).run();
    eraseDeadOps(getOperation());
    getOperation().walk([&](WindowOp window) {
      window.emitOpError("is used by an op that cannot be clipped");
      signalPassFailure();
    });
  }
};

} // namespace
