// What the files of the extension share. They use only the C API.

#ifndef TILE_LIB_BINDINGS_PYTHON_EXTENSION_H
#define TILE_LIB_BINDINGS_PYTHON_EXTENSION_H

#include "tile-c/Program.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include <string>

namespace tile::python {

namespace nb = nanobind;

/// Anything with the buffer protocol, such as a mapped file.
using Bytes =
    nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

inline MlirStringRef refer(const std::string &text) {
  return {text.data(), text.size()};
}

inline MlirStringRef refer(const Bytes &bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

/// An MlirStringCallback whose data is a std::string.
inline void append(MlirStringRef piece, void *text) {
  static_cast<std::string *>(text)->append(piece.data, piece.length);
}

/// Bytes that are no UTF-8 become escapes.
nb::str decode(MlirStringRef text);

/// Raises tile.Error.
[[noreturn]] void fail(const std::string &message);

void defineModule(nb::module_ &extension);
void defineProgram(nb::module_ &extension);

} // namespace tile::python

#endif // TILE_LIB_BINDINGS_PYTHON_EXTENSION_H
