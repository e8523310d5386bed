// RUN: %build/test/npy-fuzzer %first-seed %mutants

// The .npy reader refuses a damaged file, or gives an array that is no larger
// than the file and that survives being written and read again.

#include "mlir/IR/MLIRContext.h"
#include "tile/Runner/Npy.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <random>

using namespace tile;

namespace {

class Mutator {
public:
  explicit Mutator(uint64_t seed) : generator(seed) {}

  std::string file() {
    std::string header =
        "{'descr': '" + oneOf("<|>|=") + oneOf("f2|f4|f8|V2|b1|i1|i4|i8|u2|O") +
        "', 'fortran_order': " + oneOf("True|False") + ", 'shape': (";
    for (size_t rank = below(5); rank > 0; --rank)
      header +=
          oneOf("0|1|1|2|2|3|3|5|5L|4294967296|9223372036854775807") + ",";
    header += "), }\n";
    damage(header);
    size_t version = 1 + below(3);
    std::string file = "\x93NUMPY";
    file += {static_cast<char>(version), 0, static_cast<char>(header.size())};
    file.append(version == 1 ? 1 : 3, 0);
    file += header;
    for (size_t count = below(400); count > 0; --count)
      file += static_cast<char>(generator());
    damage(file);
    return file;
  }

private:
  size_t below(size_t count) { return generator() % count; }

  std::string oneOf(StringRef choices) {
    auto all = llvm::to_vector(llvm::split(choices, '|'));
    return all[below(all.size())].str();
  }

  void damage(std::string &text) {
    while (!text.empty() && below(3) == 0) {
      size_t at = below(std::min<size_t>(text.size(), 90)), kind = below(8);
      if (kind == 0)
        text.resize(at);
      else if (kind < 3)
        text[at] = static_cast<char>(generator());
      else
        text.replace(at, below(4),
                     oneOf("|'|\"|(|)|,|:|{|}|-|9| |'shape': (),|'descr'"));
    }
  }

  std::mt19937_64 generator;
};

} // namespace

int main(int argc, char **argv) {
  constexpr size_t kFilesForEachMutant = 50;
  if (argc != 3)
    return 1;
  Mutator mutator(std::stoull(argv[1]));
  size_t count = kFilesForEachMutant * std::stoull(argv[2]), accepted = 0;
  MLIRContext context(MLIRContext::Threading::DISABLED);
  for (size_t i = 0; i < count; ++i) {
    std::string text = mutator.file();
    // With no spare capacity, ASan sees a read of one byte too many.
    std::vector<char> file(text.begin(), text.end());
    std::optional<Array> array = llvm::expectedToOptional(
        decodeNpy({file.data(), file.size()}, &context));
    if (!array)
      continue;
    ++accepted;
    std::optional<Array> again =
        llvm::expectedToOptional(decodeNpy(encodeNpy(*array), &context));
    if (array->bytes.size() > file.size() || !again ||
        again->typeName() != array->typeName() ||
        again->bytes != array->bytes) {
      llvm::errs() << "misread: " << llvm::toHex(text) << '\n';
      return 1;
    }
  }
  llvm::outs() << accepted << " of " << count << " files were read\n";
  return accepted > count / 10 && accepted < count / 2 ? 0 : 1;
}
