#include "Extension.h"

#include "tile-c/Dialect.h"

using namespace tile::python;

nb::str tile::python::decode(MlirStringRef text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(
      text.data, static_cast<Py_ssize_t>(text.length), "backslashreplace"));
}

void tile::python::fail(const std::string &message) {
  nb::object error = nb::module_::import_("tile._errors")
                         .attr("from_compiler")(decode(refer(message)));
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

NB_MODULE(_native, extension) {
  // Compiled functions are often globals that other libraries keep past the
  // end.
  nb::set_leak_warnings(false);
  tileRegisterPasses();
  defineModule(extension);
  defineProgram(extension);
}
