// The text of a reduction: `%a, %b axis 1 keep : A, B -> R`.

#include "tile/Dialect/Tile/TileOps.h"

#include "mlir/IR/OpImplementation.h"

using namespace tile;

static constexpr llvm::StringLiteral kAxis = "axis";

static bool hasRankOfTerms(Type result, TypeRange operands) {
  size_t rank = 0;
  for (Type operand : operands)
    rank = std::max(rank, shapeOf(operand).size());
  return rank != 0 && shapeOf(result).size() == rank;
}

bool tile::keepsAxis(Operation *reduction) {
  return reduction->getAttr(kAxis) &&
         hasRankOfTerms(reduction->getResultTypes()[0],
                        reduction->getOperandTypes());
}

static ParseResult parseReduction(OpAsmParser &parser, OperationState &state,
                                  int numOperands) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  if (parser.parseOperandList(operands, numOperands))
    return failure();
  IntegerAttr axis;
  if (succeeded(parser.parseOptionalKeyword(kAxis)) &&
      parser.parseAttribute(axis, parser.getBuilder().getI64Type(), kAxis,
                            state.attributes))
    return failure();
  SMLoc place = parser.getCurrentLocation();
  bool keeps = succeeded(parser.parseOptionalKeyword("keep"));
  if (keeps && !axis)
    return parser.emitError(place, "needs an 'axis' to keep");
  SmallVector<Type> types;
  Type result;
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonTypeList(types) || parser.parseArrow() ||
      parser.parseType(result) ||
      parser.resolveOperands(operands, types, place, state.operands))
    return failure();
  state.addTypes(result);
  if (axis && keeps != hasRankOfTerms(result, types))
    return parser.emitError(place, "has the result type ")
           << result
           << (keeps ? ", but 'keep' leaves the rank as it is"
                     : ", but the axis stays only with 'keep'");
  return success();
}

static void printReduction(OpAsmPrinter &printer, Operation *op) {
  printer << ' ' << op->getOperands();
  if (auto axis = op->getAttrOfType<IntegerAttr>(kAxis))
    printer << " axis " << axis.getInt() << (keepsAxis(op) ? " keep" : "");
  printer.printOptionalAttrDict(op->getAttrs(), {kAxis});
  printer << " : " << op->getOperandTypes() << " -> " << op->getResultTypes();
}

#define TILE_REDUCTION_SYNTAX(Op, numOperands)                                 \
  ParseResult Op::parse(OpAsmParser &parser, OperationState &state) {          \
    return parseReduction(parser, state, numOperands);                         \
  }                                                                            \
  void Op::print(OpAsmPrinter &printer) { printReduction(printer, *this); }

TILE_REDUCTION_SYNTAX(DotOp, 2)
TILE_REDUCTION_SYNTAX(SumOp, 1)
TILE_REDUCTION_SYNTAX(AmaxOp, 1)
TILE_REDUCTION_SYNTAX(AminOp, 1)
TILE_REDUCTION_SYNTAX(ArgmaxOp, 1)
TILE_REDUCTION_SYNTAX(ArgminOp, 1)
