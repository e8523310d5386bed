// A loaded program, and the call of it with Python's arrays.

#include "Extension.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <vector>

using namespace tile::python;

namespace {

/// Keeps what a TileArray points to.
struct Held {
  nb::ndarray<nb::ro> array;
  uint64_t scalar = 0;
};

class Program {
public:
  Program(const Bytes &bytes, unsigned vlen) {
    std::string error;
    {
      nb::gil_scoped_release released;
      handle = tileProgramLoad(refer(bytes), vlen, append, &error);
    }
    if (tileProgramIsNull(handle))
      fail(error);
    numArguments = tileProgramGetNumArguments(handle);
    for (size_t i = 0; i < numArguments + tileProgramGetNumResults(handle); ++i)
      operands.push_back(tileProgramGetOperand(handle, i));
    for (size_t i = numArguments; i < operands.size(); ++i)
      numDynamic +=
          std::count(operands[i].shape, operands[i].shape + operands[i].rank,
                     TILE_DYNAMIC);
  }
  Program(const Program &) = delete;
  ~Program() { tileProgramDestroy(handle); }

  nb::list describeOperands() const;
  nb::object call(const nb::tuple &arguments, nb::handle toDLPack,
                  nb::handle empty, const nb::tuple &dtypes,
                  uintptr_t stream) const;

  TileProgram handle{};
  size_t numArguments = 0;

private:
  std::vector<TileOperand> operands;
  /// The results' dynamic extents.
  size_t numDynamic = 0;
};

} // namespace

static nb::tuple toTuple(const int64_t *numbers, intptr_t count) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(count));
  for (intptr_t i = 0; i < count; ++i)
    PyTuple_SET_ITEM(tuple.ptr(), i,
                     numbers[i] == TILE_DYNAMIC
                         ? nb::none().release().ptr()
                         : nb::int_(numbers[i]).release().ptr());
  return tuple;
}

nb::list Program::describeOperands() const {
  nb::list all;
  for (const TileOperand &operand : operands)
    all.append(nb::make_tuple(
        decode(operand.name), static_cast<int>(operand.element),
        toTuple(operand.shape, operand.rank),
        toTuple(operand.strides, operand.strides ? operand.rank : 0),
        operand.isScalar, operand.isBuffer, operand.isWritten));
  return all;
}

static TileElement elementOf(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  // DLPack's kind and width of each, in the order of TileElement.
  constexpr std::array<std::pair<Code, uint8_t>, 13> kTypes{
      {{Code::Bool, 8},
       {Code::Int, 8},
       {Code::Int, 16},
       {Code::Int, 32},
       {Code::Int, 64},
       {Code::UInt, 8},
       {Code::UInt, 16},
       {Code::UInt, 32},
       {Code::UInt, 64},
       {Code::Float, 16},
       {Code::Bfloat, 16},
       {Code::Float, 32},
       {Code::Float, 64}}};
  const auto *found = std::find(kTypes.begin(), kTypes.end(),
                                std::pair(Code(type.code), type.bits));
  return found == kTypes.end() || type.lanes != 1
             ? TileElementLimit
             : static_cast<TileElement>(found - kTypes.begin());
}

template <typename Number>
static bool takeAs(nb::handle number, uint64_t &bits) {
  Number value{};
  if (!nb::try_cast(number, value,
                    /*convert=*/std::is_floating_point_v<Number>))
    return false;
  std::memcpy(&bits, &value, sizeof value);
  return true;
}

/// The commonest scalars need no array around them.
static bool takeNumber(nb::handle number, TileElement element, uint64_t &bits) {
  switch (element) {
  case TileElementInt32:
    return takeAs<int32_t>(number, bits);
  case TileElementInt64:
    return takeAs<int64_t>(number, bits);
  case TileElementFloat32:
    return takeAs<float>(number, bits);
  case TileElementFloat64:
    return takeAs<double>(number, bits);
  default:
    return false;
  }
}

static bool take(nb::handle given, const TileOperand &operand,
                 nb::handle toDLPack, Held &held, TileArray &array) {
  if (PyFloat_CheckExact(given.ptr()) || PyLong_CheckExact(given.ptr())) {
    array = {&held.scalar, operand.element, 0, nullptr, nullptr, false};
    return operand.isScalar && takeNumber(given, operand.element, held.scalar);
  }
  nb::object exported =
      toDLPack.is_none()
          ? nb::borrow(given)
          : nb::steal(PyObject_CallOneArg(toDLPack.ptr(), given.ptr()));
  if (!exported.is_valid()) {
    PyErr_Clear();
    return false;
  }
  // NumPy cannot export bfloat16, so its bits come as uint16, alone in a tuple.
  bool isBFloat16 = !toDLPack.is_none() && PyTuple_CheckExact(exported.ptr());
  if (isBFloat16)
    exported = nb::borrow<nb::tuple>(exported)[0];
  nb::ndarray<> writable;
  if (exported.is_none() ||
      !(operand.isWritten ? nb::try_cast(exported, writable, false)
                          : nb::try_cast(exported, held.array, false)))
    return false;
  if (operand.isWritten)
    held.array = nb::ndarray<nb::ro>(writable);
  const nb::ndarray<nb::ro> &view = held.array;
  int device = view.device_type();
  array = {const_cast<void *>(view.data()),
           isBFloat16 ? TileElementBFloat16 : elementOf(view.dtype()),
           static_cast<intptr_t>(view.ndim()),
           view.shape_ptr(),
           view.stride_ptr(),
           device == nb::device::cuda::value};
  if (operand.isScalar &&
      (array.isOnDevice || array.element != operand.element))
    return false;
  return array.element != TileElementLimit &&
         (array.isOnDevice || device == nb::device::cpu::value ||
          device == nb::device::cuda_host::value);
}

/// Gives a tuple of the results, which `empty` allocates. If some arguments
/// cannot be passed as they are, it calls nothing, and lists their positions.
nb::object Program::call(const nb::tuple &arguments, nb::handle toDLPack,
                         nb::handle empty, const nb::tuple &dtypes,
                         uintptr_t stream) const {
  if (arguments.size() != numArguments)
    fail("the number of arguments is wrong");
  std::vector<Held> held(operands.size());
  std::vector<TileArray> arrays(operands.size());
  auto needsCopy = std::make_unique<bool[]>(numArguments);
  bool isUnfit = false;
  for (size_t i = 0; i < numArguments; ++i)
    isUnfit |= needsCopy[i] =
        !take(arguments[i], operands[i], toDLPack, held[i], arrays[i]);
  if (isUnfit ||
      tileProgramFindCopies(handle, arrays.data(), needsCopy.get())) {
    nb::list positions;
    for (size_t i = 0; i < numArguments; ++i)
      if (needsCopy[i])
        positions.append(i);
    return positions;
  }

  std::string error;
  auto *onStream =
      reinterpret_cast<void *>(stream); // NOLINT(performance-no-int-to-ptr)
  auto withoutGIL = [&](auto work) {
    MlirLogicalResult outcome;
    {
      nb::gil_scoped_release released;
      outcome = work();
    }
    if (mlirLogicalResultIsFailure(outcome))
      fail(error);
  };
  std::vector<int64_t> extents(numDynamic), shape;
  if (numDynamic != 0)
    withoutGIL([&] {
      return tileProgramGetResultExtents(handle, numArguments, arrays.data(),
                                         onStream, extents.data(), append,
                                         &error);
    });
  auto results =
      nb::steal<nb::tuple>(PyTuple_New(operands.size() - numArguments));
  auto extent = extents.begin();
  for (size_t i = numArguments; i < operands.size(); ++i) {
    shape.assign(operands[i].shape, operands[i].shape + operands[i].rank);
    for (int64_t &each : shape)
      if (each == TILE_DYNAMIC)
        each = *extent++;
    nb::object result = empty(toTuple(shape.data(), operands[i].rank),
                              nb::arg("dtype") = dtypes[i - numArguments]);
    if (!take(result, operands[i], toDLPack, held[i], arrays[i]))
      fail("cannot pass the array for a result by DLPack");
    PyTuple_SET_ITEM(results.ptr(), i - numArguments, result.release().ptr());
  }
  withoutGIL([&] {
    return tileProgramCall(handle, arrays.size(), arrays.data(), onStream,
                           append, &error);
  });
  return results;
}

void tile::python::defineProgram(nb::module_ &extension) {
  nb::class_<Program>(extension, "Program")
      .def(nb::init<const Bytes &, unsigned>())
      .def_prop_ro("name",
                   [](Program &program) {
                     return decode(tileProgramGetName(program.handle));
                   })
      .def_prop_ro(
          "prints",
          [](Program &program) { return tileProgramPrints(program.handle); })
      .def_ro("argument_count", &Program::numArguments)
      .def("describe_operands", &Program::describeOperands)
      .def("call", &Program::call, nb::arg(), nb::arg().none(), nb::arg(),
           nb::arg(), nb::arg());
}
