#include "Stored.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/xxhash.h"

using namespace tile;
namespace json = llvm::json;

static constexpr llvm::StringLiteral kMagic = "Tile program 1 ";

template <typename T>
static std::string printed(const T &thing) {
  std::string text;
  llvm::raw_string_ostream(text) << thing;
  return text;
}

/// JSON takes only UTF-8, where a source may hold any bytes.
static std::string asText(StringRef bytes) {
  return json::isUTF8(bytes) ? bytes.str() : json::fixUTF8(bytes);
}

static json::Value describe(const KernelError &error) {
  auto place = error.location->findInstanceOf<FileLineColLoc>();
  return json::Object{{"message", asText(error.message)},
                      {"file", place ? asText(place.getFilename()) : ""},
                      {"line", place ? place.getLine() : 0},
                      {"column", place ? place.getColumn() : 0},
                      {"hasExtents", error.hasExtents}};
}

static json::Value describe(const StoredProgram::Function &function) {
  const KernelInterface &kernel = function.kernel;
  json::Array errors;
  for (const KernelError &error : kernel.errors)
    errors.push_back(describe(error));
  return json::Object{
      {"signature", printed(kernel.signature)},
      {"names", json::Array(llvm::map_range(kernel.names, asText))},
      {"written", kernel.written},
      {"errors", std::move(errors)},
      {"takesStream", kernel.takesStream},
      {"size", function.object.size()},
      {"hash", llvm::xxh3_64bits(function.object)}};
}

void StoredProgram::write(function_ref<void(StringRef)> take) const {
  json::Array described;
  for (const Function &function : functions)
    described.push_back(describe(function));
  std::string header = printed(
      json::Value(json::Object{{"name", asText(name)},
                               {"machine", machine},
                               {"target", llvm::to_underlying(options.target)},
                               {"march", options.march},
                               {"chip", options.chip},
                               {"tensorCores", options.tensorCores},
                               {"emulate", options.emulate},
                               {"prints", prints},
                               {"functions", std::move(described)}}));
  take(kMagic.str() + std::to_string(llvm::xxh3_64bits(header)) + " " + header +
       "\n");
  for (const Function &function : functions)
    take(function.object);
}

/// The header's hash has been checked, so each field is there.
static KernelInterface readKernel(const json::Object &fields,
                                  MLIRContext &context) {
  KernelInterface kernel;
  kernel.signature =
      cast<FunctionType>(parseType(*fields.getString("signature"), &context));
  for (const json::Value &name : *fields.getArray("names"))
    kernel.names.push_back(name.getAsString()->str());
  for (const json::Value &position : *fields.getArray("written"))
    kernel.written.push_back(*position.getAsInteger());
  for (const json::Value &each : *fields.getArray("errors")) {
    const json::Object &error = *each.getAsObject();
    kernel.errors.push_back(
        {error.getString("message")->str(),
         FileLineColLoc::get(&context, *error.getString("file"),
                             *error.getInteger("line"),
                             *error.getInteger("column")),
         *error.getBoolean("hasExtents")});
  }
  kernel.takesStream = *fields.getBoolean("takesStream");
  return kernel;
}

llvm::Expected<StoredProgram> StoredProgram::read(StringRef bytes,
                                                  MLIRContext &context) {
  auto damaged = [] {
    return llvm::createStringError(
        "these bytes are no whole program of this release");
  };
  auto [header, objects] = bytes.split('\n');
  uint64_t hash = 0;
  if (!header.consume_front(kMagic) || header.consumeInteger(10, hash) ||
      !header.consume_front(" ") || hash != llvm::xxh3_64bits(header))
    return damaged();
  json::Value parsed = llvm::cantFail(json::parse(header));
  const json::Object &fields = *parsed.getAsObject();
  StoredProgram stored;
  stored.name = *fields.getString("name");
  stored.machine = *fields.getString("machine");
  stored.options.target = static_cast<Target>(*fields.getInteger("target"));
  stored.options.march = *fields.getString("march");
  stored.options.chip = *fields.getString("chip");
  stored.options.tensorCores = *fields.getString("tensorCores");
  stored.options.emulate = *fields.getBoolean("emulate");
  stored.prints = *fields.getBoolean("prints");
  for (const json::Value &each : *fields.getArray("functions")) {
    const json::Object &function = *each.getAsObject();
    StringRef object = objects.take_front(*function.getInteger("size"));
    objects = objects.drop_front(object.size());
    if (llvm::xxh3_64bits(object) != function.get("hash")->getAsUINT64())
      return damaged();
    KernelInterface kernel = readKernel(function, context);
    kernel.isShapeFunction = !stored.functions.empty();
    stored.functions.push_back({std::move(kernel), object});
  }
  return stored;
}
