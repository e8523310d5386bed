// The C header of a module's kernels.

#include "tile/Compiler/Interface.h"

#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "tile/Transforms/Attributes.h"
#include "tile/Transforms/CNames.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <functional>

using namespace tile;

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
static constexpr char kThreadsHeader[] = {
#include "Threads.inc"
};

static std::string cType(Type element) {
  if (isNarrowFloat(element))
    return "uint16_t";
  if (isa<FloatType>(element))
    return element.isF32() ? "float" : "double";
  if (element.isInteger(1))
    return "bool";
  return (element.isUnsignedInteger() ? "uint" : "int") +
         std::to_string(element.isIndex() ? 64
                                          : element.getIntOrFloatBitWidth()) +
         "_t";
}

/// Octal escapes keep any text, trigraphs too, from being read as code.
static void printLiteral(raw_ostream &os, StringRef text) {
  os << '"';
  for (char c : text)
    if (llvm::isPrint(c) && !StringRef("\"\\?").contains(c))
      os << c;
    else
      os << llvm::format("\\%03o", static_cast<unsigned char>(c));
  os << '"';
}

/// One for each argument and result. No name is another's plus a suffix, and
/// none is in capitals, as macros are.
static std::vector<std::string> operandNames(const KernelInterface &kernel) {
  std::vector<std::string> names;
  for (auto [position, name] : llvm::enumerate(kernel.names)) {
    StringRef text = name;
    bool usable =
        isFreeCName(text) && !isPredeclared(text) && text == text.lower() &&
        !text.starts_with("arg") && !text.starts_with("result") &&
        !text.contains("_dim") && !text.contains("_stride") &&
        !llvm::is_contained({"linux", "unix", "errno", "stream"}, text) &&
        llvm::count(kernel.names, name) == 1;
    names.push_back(usable ? name : "arg" + std::to_string(position));
  }
  unsigned count = kernel.signature.getNumResults();
  for (unsigned position : llvm::seq(count))
    names.push_back(count == 1 ? "result"
                               : "result" + std::to_string(position));
  return names;
}

static void printPrototype(raw_ostream &os, const KernelInterface &kernel,
                           ArrayRef<std::string> names) {
  std::vector<Parameter> parameters = kernel.parameters();
  os << "int " << kernel.symbol << (parameters.empty() ? "(void" : "(");
  llvm::ListSeparator comma(",");
  for (const Parameter &parameter : parameters) {
    os << comma;
    if (parameter.kind == Parameter::Kind::Stream) {
      os << "\n    void *stream";
      continue;
    }
    std::string element =
        cType(getElementTypeOrSelf(kernel.typeOf(parameter.operand)));
    const std::string &name = names[parameter.operand];
    if (parameter.kind == Parameter::Kind::Scalar)
      os << "\n    " << element << ' ' << name;
    else if (parameter.kind == Parameter::Kind::Data)
      os << "\n    " << (kernel.isWritten(parameter.operand) ? "" : "const ")
         << element << " *" << name;
    else
      os << " int64_t " << name
         << (parameter.kind == Parameter::Kind::Extent ? "_dim" : "_stride")
         << parameter.dim;
  }
  os << ");\n";
}

static void printComment(raw_ostream &os, const KernelInterface &kernel,
                         ArrayRef<std::string> names) {
  os << "\n/* " << kernel.symbol << "\n";
  if (kernel.isShapeFunction) {
    os << " *   Gives the dynamic extents of the results of "
       << StringRef(kernel.symbol).drop_back(kShapesSuffix.size())
       << ", in order. It\n *   reads an array only if an extent depends on "
          "its contents.\n";
  } else {
    for (auto [operand, name] : llvm::enumerate(names))
      os << " *   " << name << ": " << kernel.typeOf(operand)
         << (kernel.isWritten(operand) ? ", written\n" : "\n");
    for (auto [result, argument] : kernel.inPlace)
      os << " *   " << names[kernel.numArguments() + result]
         << " may be the same array as " << names[argument] << ".\n";
  }
  if (kernel.takesStream)
    os << " *   " << (kernel.isShapeFunction ? "Arrays" : "Arrays and results")
       << " are in device memory; stream is a CUstream.\n";
  os << " *   Returns 0, or a code for " << kernel.symbol << "_error. */\n";
}

static void printMessages(raw_ostream &os, const KernelInterface &kernel) {
  os << "\nstatic inline const char *" << kernel.symbol
     << "_error(int code) {\n  switch (code) {\n  case 0: return "
        "\"success\";\n";
  for (auto [position, error] : llvm::enumerate(kernel.errors)) {
    std::string text;
    if (auto place = error.location->findInstanceOf<FileLineColLoc>())
      llvm::raw_string_ostream(text)
          << llvm::sys::path::filename(place.getFilename()) << ':'
          << place.getLine() << ':' << place.getColumn() << ": ";
    os << "  case " << position + 1 << ": return ";
    printLiteral(os, text + error.message);
    os << ";\n";
  }
  os << "  default: return \"unknown error code\";\n  }\n}\n";
}

std::string tile::createHeader(ArrayRef<KernelInterface> kernels) {
  std::string body;
  llvm::raw_string_ostream os(body);
  for (const KernelInterface &kernel : kernels) {
    std::vector<std::string> names = operandNames(kernel);
    printComment(os, kernel, names);
    printPrototype(os, kernel, names);
    printMessages(os, kernel);
  }
  std::string threads;
  if (llvm::any_of(kernels, std::mem_fn(&KernelInterface::usesThreads)))
    threads = std::string(kThreadsHeader, sizeof kThreadsHeader) + "\n";
  std::string guard =
      "TILE_KERNELS_" + llvm::utohexstr(llvm::xxh3_64bits(body));
  return "/* Generated by Tile. An array is a pointer to its first element, "
         "row-major unless\n"
         " * it has strides, which count elements. f16 and bf16 are passed as "
         "their bits.\n"
         " * An array that is written overlaps no other, except as noted. "
         "*/\n\n" +
         threads + "#ifndef " + guard + "\n#define " + guard +
         "\n\n#include <stdbool.h>\n#include <stdint.h>\n\n"
         "#ifdef __cplusplus\nextern \"C\" {\n#endif\n" +
         body + "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
}
