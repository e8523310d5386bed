// NumPy's .npz archives: zip files of .npy files. They live with tile-run, so
// that the libraries need no libzip.

#ifndef TILE_TOOLS_NPZ_H
#define TILE_TOOLS_NPZ_H

#include "tile/Runner/Array.h"

#include <memory>
#include <vector>

struct zip;

namespace tile {

class NpzReader {
public:
  static llvm::Expected<NpzReader> open(StringRef path);

  StringRef path() const { return file; }
  /// The arrays' names as np.load gives them, in the archive's order.
  ArrayRef<std::string> keys() const { return names; }
  /// The keys, for a message.
  std::string describeKeys() const;

  /// Inflates an array only once its header fits both its entry and `type`.
  llvm::Expected<Array> read(StringRef key, Type type) const;

private:
  NpzReader(StringRef path, zip *archive);

  std::string file;
  std::unique_ptr<zip, void (*)(zip *)> archive;
  std::vector<std::string> names;
};

/// An uncompressed archive of at least one array, as out0, out1 and so on.
llvm::Expected<std::string> encodeNpz(ArrayRef<Array> outputs);

} // namespace tile

#endif // TILE_TOOLS_NPZ_H
