#include "Inputs.h"

#include "Npz.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace tile;
using llvm::createStringError;

static constexpr llvm::StringLiteral kExtension = ".npz";

/// np.savez numbers arrays in the first way, and the second goes with outN.
static constexpr std::array<StringRef, 2> kNumberings{"arr_", "in"};

bool tile::isArchive(StringRef path) { return path.ends_with(kExtension); }

StringRef tile::fileOf(StringRef input) {
  size_t place = input.rfind(kExtension.str() + ":");
  return place == StringRef::npos || llvm::sys::fs::exists(input)
             ? input
             : input.take_front(place + kExtension.size());
}

static std::optional<unsigned> numberAfter(StringRef prefix, StringRef key) {
  unsigned number = 0;
  if (key.consume_front(prefix) && !key.getAsInteger(10, number))
    return number;
  return std::nullopt;
}

/// The archive's one array that is no expected output, if it has just one.
static std::optional<std::string> soleInput(const NpzReader &archive) {
  auto inputs = llvm::filter_to_vector(
      archive.keys(), [](StringRef key) { return !numberAfter("out", key); });
  if (archive.keys().size() == 1)
    return archive.keys().front();
  return inputs.size() == 1 ? std::optional(inputs.front()) : std::nullopt;
}

static llvm::Expected<Array> readOne(StringRef text, BlockArgument argument) {
  StringRef path = fileOf(text);
  if (!isArchive(path))
    return parseInput(text, argument.getType(), argument.getArgNumber());
  llvm::Expected<NpzReader> archive = NpzReader::open(path);
  if (!archive)
    return archive.takeError();
  std::optional<std::string> key =
      path == text ? soleInput(*archive) : text.substr(path.size() + 1).str();
  if (!key)
    return createStringError("'" + path + "' holds " + archive->describeKeys() +
                             "; choose one with --input=" + path + ":KEY");
  return archive->read(*key, argument.getType());
}

static StringRef nameOf(BlockArgument argument) {
  auto named = dyn_cast<NameLoc>(argument.getLoc());
  return named ? named.getName().getValue() : "";
}

/// A key that is an argument's name stands for no other argument.
static bool isAName(StringRef key, func::FuncOp entry) {
  return llvm::is_contained(llvm::map_range(entry.getArguments(), nameOf), key);
}

static llvm::Expected<Array> readFromAll(const NpzReader &archive,
                                         func::FuncOp entry,
                                         BlockArgument argument) {
  SmallVector<std::string> candidates;
  if (!nameOf(argument).empty())
    candidates.push_back(nameOf(argument).str());
  for (StringRef prefix : kNumberings)
    if (std::string key = (prefix + Twine(argument.getArgNumber())).str();
        !isAName(key, entry))
      candidates.push_back(key);
  auto present = llvm::filter_to_vector(candidates, [&](StringRef key) {
    return llvm::is_contained(archive.keys(), key);
  });
  if (std::optional<std::string> sole = soleInput(archive);
      sole && present.empty() && entry.getNumArguments() == 1)
    present.push_back(*sole);
  if (present.size() == 1)
    return archive.read(present.front(), argument.getType());
  std::string problem =
      present.empty()
          ? "has no " + llvm::join(candidates, " or ") + ", only " +
                archive.describeKeys()
          : "has " + llvm::join(present, " and ") + ", and each could be meant";
  return createStringError("'" + archive.path() + "' " + problem +
                           "; give each argument as --input=" + archive.path() +
                           ":KEY");
}

/// An array that is numbered past the last argument is meant for another
/// function.
static llvm::Expected<NpzReader> openForAll(StringRef path,
                                            func::FuncOp entry) {
  llvm::Expected<NpzReader> archive = NpzReader::open(path);
  if (!archive)
    return archive;
  for (StringRef key : archive->keys())
    for (StringRef prefix : kNumberings)
      if (numberAfter(prefix, key) >= entry.getNumArguments() &&
          !isAName(key, entry))
        return createStringError(
            "'" + path + "' holds " + key + ", but '" + entry.getName() +
            "' has only " + Twine(entry.getNumArguments()) +
            " arguments; give each as --input=" + path + ":KEY");
  return archive;
}

FailureOr<std::vector<Array>> tile::readInputs(func::FuncOp entry,
                                               ArrayRef<std::string> texts) {
  std::optional<NpzReader> all;
  if (texts.size() == 1 && isArchive(texts[0]) &&
      fileOf(texts[0]) == texts[0]) {
    if (llvm::Error error = openForAll(texts[0], entry).moveInto(all))
      return emitError(entry.getLoc(), toString(std::move(error)));
  } else if (texts.size() != entry.getNumArguments()) {
    return emitError(entry.getLoc(), "'")
           << entry.getName() << "' needs one --input for each of its "
           << entry.getNumArguments() << " arguments, but got " << texts.size();
  }
  std::vector<Array> inputs;
  for (auto [position, argument] : llvm::enumerate(entry.getArguments())) {
    llvm::Expected<Array> input = all ? readFromAll(*all, entry, argument)
                                      : readOne(texts[position], argument);
    if (!input)
      return emitError(argument.getLoc(), "argument ")
             << position << ": " << toString(input.takeError());
    inputs.push_back(std::move(*input));
  }
  return inputs;
}
