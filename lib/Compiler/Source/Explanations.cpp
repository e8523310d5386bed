// MLIR's readers tell of an unknown dialect only in the words of an error, so
// those words are matched here.

#include "Explanations.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "tile/Transforms/FrontEnds.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Regex.h"

using namespace tile;

std::string tile::explainNewerBytecode(llvm::MemoryBufferRef source) {
  if (!isBytecode(source))
    return "";
  // Four magic bytes and one of the format's version precede the producer.
  StringRef version = source.getBuffer().substr(5, 32).take_while(
      [](char c) { return llvm::isAlnum(c) || c == '.'; });
  unsigned major = 0;
  if (!version.consume_front("MLIR") ||
      version.split('.').first.getAsInteger(10, major) ||
      major <= LLVM_VERSION_MAJOR)
    return "";
  return ("this bytecode is from MLIR " + version + ", and Tile's MLIR " +
          Twine(LLVM_VERSION_MAJOR) +
          " cannot read it; have the program that wrote it save the module as "
          "text")
      .str();
}

/// The error about an op in generic form points just past its quoted name.
static StringRef quotedNameBefore(Location loc, StringRef text) {
  auto place = dyn_cast<FileLineColLoc>(loc);
  if (!place)
    return "";
  size_t start = 0;
  for (unsigned line = 1; line < place.getLine(); ++line)
    start = text.find('\n', start) + 1;
  StringRef before = text.take_front(start + place.getColumn() - 1);
  return before.rsplit('"').first.rsplit('"').second;
}

static std::string leftover(const Twine &subject, StringRef name) {
  StringRef clause = explainLeftover(name.split('.').first);
  return clause.empty() ? "" : (subject + " " + clause).str();
}

std::string tile::explain(Diagnostic &error, llvm::MemoryBufferRef source) {
  if (error.getSeverity() != DiagnosticSeverity::Error)
    return "";
  std::string message = error.str(), explanation;
  SmallVector<StringRef> parts;
  auto matches = [&](StringRef pattern) {
    return llvm::Regex(pattern).match(message, &parts);
  };
  if (matches("^Dialect .* not found for custom op '([^']*)'")) {
    explanation = leftover("'" + parts[1] + "' op", parts[1]);
  } else if (matches("^operation being parsed with an unregistered dialect")) {
    StringRef name = quotedNameBefore(error.getLocation(), source.getBuffer());
    explanation = leftover("'" + name + "' op", name);
  } else if (matches("^`?([!#])\"([a-z_]+)\"<.* unregistered dialect")) {
    explanation = leftover("this '" + parts[2] +
                               (parts[1] == "!" ? "' type" : "' attribute"),
                           parts[2]);
  } else if (matches("^dialect '([a-z_]+)' is unknown")) {
    explanation = leftover("the dialect '" + parts[1] + "'", parts[1]);
  }
  if (!explanation.empty())
    return explanation;
  explanation = explainNewerBytecode(source);
  return explanation.empty() ? "" : explanation + " (" + message + ")";
}

ExplainedErrors::ExplainedErrors(MLIRContext &context,
                                 llvm::MemoryBufferRef source)
    : ScopedDiagnosticHandler(&context) {
  setHandler([&context, source](Diagnostic &error) {
    std::string explanation = explain(error, source);
    if (explanation.empty())
      return failure();
    // In bytecode, an error may point into the text of a type.
    Location place =
        isBytecode(source)
            ? FileLineColLoc::get(&context, source.getBufferIdentifier(), 0, 0)
            : error.getLocation();
    // The handlers after this one see the changed diagnostic.
    error = Diagnostic(place, DiagnosticSeverity::Error);
    error << Twine(explanation);
    return failure();
  });
}
