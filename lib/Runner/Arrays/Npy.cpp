#include "tile/Runner/Npy.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/Endian.h"

using namespace tile;
using llvm::createStringError;

static constexpr llvm::StringLiteral kMagic = "\x93NUMPY";
static constexpr size_t kMaxRank = 64;

namespace {

struct Dtype {
  StringRef code, name;
  Type type;
};

struct Header {
  std::optional<StringRef> descr;
  std::optional<bool> isFortran;
  std::optional<Shape> shape;
};

/// Reads the Python dictionary literal at the top of a file.
class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : rest(text) {}

  std::optional<Header> parse() {
    Header header;
    bool valid = take("{") && list("}", [&] { return entry(header); });
    return valid && rest.trim().empty() ? std::optional(header) : std::nullopt;
  }

private:
  bool take(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  /// Items with commas between them, and perhaps after them, up to `close`.
  bool list(StringRef close, function_ref<bool()> item) {
    while (!take(close)) {
      if (!item())
        return false;
      if (!take(","))
        return take(close);
    }
    return true;
  }

  std::optional<StringRef> string() {
    for (StringRef quote : {"'", "\""})
      if (take(quote) && rest.contains(quote)) {
        StringRef text;
        std::tie(text, rest) = rest.split(quote);
        return text;
      }
    return std::nullopt;
  }

  bool extent(Shape &shape) {
    uint64_t value = 0;
    rest = rest.ltrim();
    if (rest.consumeInteger(10, value) || value > INT64_MAX)
      return false;
    take("L"); // Python 2 wrote long integers with this suffix.
    shape.push_back(static_cast<int64_t>(value));
    return shape.size() <= kMaxRank;
  }

  bool entry(Header &header) {
    std::optional<StringRef> key = string();
    if (!take(":"))
      return false;
    if (key == "descr")
      return (header.descr = string()).has_value();
    if (key == "fortran_order")
      return header.isFortran.emplace(take("True")) || take("False");
    Shape &shape = header.shape.emplace();
    return key == "shape" && take("(") &&
           list(")", [&] { return extent(shape); });
  }

  StringRef rest;
};

} // namespace

static std::array<Dtype, 13> dtypes(MLIRContext *context) {
  Builder b(context);
  return {{{"f2", "float16", b.getF16Type()},
           {"V2", "bfloat16", b.getBF16Type()},
           {"f4", "float32", b.getF32Type()},
           {"f8", "float64", b.getF64Type()},
           {"b1", "bool", b.getI1Type()},
           {"u1", "uint8", b.getIntegerType(8, /*isSigned=*/false)},
           {"u2", "uint16", b.getIntegerType(16, /*isSigned=*/false)},
           {"u4", "uint32", b.getIntegerType(32, /*isSigned=*/false)},
           {"u8", "uint64", b.getIntegerType(64, /*isSigned=*/false)},
           {"i1", "int8", b.getI8Type()},
           {"i2", "int16", b.getI16Type()},
           {"i4", "int32", b.getI32Type()},
           {"i8", "int64", b.getI64Type()}}};
}

static Dtype dtypeOf(Type element) {
  element = Array::storedType(element);
  std::array all = dtypes(element.getContext());
  auto *found = llvm::find_if(all, [&](Dtype d) { return d.type == element; });
  return found == all.end() ? all.back() : *found;
}

std::string tile::numpyName(Type element) {
  return dtypeOf(element).name.str();
}

char ForeignDtypeError::ID;

void ForeignDtypeError::log(raw_ostream &os) const {
  os << "its dtype '";
  llvm::printEscapedString(descr, os);
  os << "' is not a float, an integer or bool; convert it with astype";
}

std::string ForeignDtypeError::name() const {
  StringRef code = StringRef(descr).ltrim("<>|=");
  StringRef kind = code.starts_with("c")   ? "complex"
                   : code.starts_with("f") ? "float"
                                           : "";
  uint8_t bytes = 0;
  std::string text;
  llvm::raw_string_ostream os(text);
  if (!kind.empty() && !code.drop_front().getAsInteger(10, bytes))
    os << kind << 8 * bytes;
  else
    llvm::printEscapedString(descr, os << "the dtype ");
  return text;
}

/// Splits the header's text from the front of `file`.
static llvm::Expected<StringRef> takeHeader(StringRef &file) {
  if (file.starts_with("PK"))
    return createStringError(
        "it is an .npz archive, so its name must end in .npz");
  if (!file.consume_front(kMagic) || file.size() < 2)
    return createStringError("it is not a .npy file");
  int version = static_cast<unsigned char>(file[0]);
  if (version < 1 || version > 3)
    return createStringError("it has the unknown .npy version " +
                             Twine(version));
  size_t width = version == 1 ? 2 : 4, length = 0;
  if (file.size() >= 2 + width)
    length = version == 1 ? llvm::support::endian::read16le(file.data() + 2)
                          : llvm::support::endian::read32le(file.data() + 2);
  if (length > NpyHeader::kMaxTextBytes)
    return createStringError("its header claims to be " + Twine(length) +
                             " bytes long");
  if (file.size() < 2 + width + length)
    return createStringError("it is truncated in its header");
  StringRef text = file.substr(2 + width, length);
  file = file.drop_front(2 + width + length);
  return text;
}

llvm::Expected<NpyHeader> NpyHeader::decode(StringRef front, uint64_t fileBytes,
                                            MLIRContext *context) {
  StringRef text, rest = front;
  if (llvm::Error error = takeHeader(rest).moveInto(text))
    return error;
  Header header = HeaderParser(text).parse().value_or(Header());
  if (!header.descr || !header.isFortran || !header.shape)
    return createStringError("its header does not describe a plain array");
  StringRef code = header.descr->ltrim("<>|=");
  if (code.starts_with("O"))
    return createStringError(
        "it holds pickled Python objects; save a numeric array");
  std::array all = dtypes(context);
  auto *dtype = llvm::find_if(all, [&](Dtype d) { return d.code == code; });
  if (dtype == all.end())
    return llvm::make_error<ForeignDtypeError>(*header.descr);

  auto width = static_cast<int64_t>(Array::elementBytes(dtype->type));
  std::optional<int64_t> needed =
      llvm::is_contained(*header.shape, 0) ? 0 : width;
  for (int64_t extent : *header.shape)
    needed = needed ? llvm::checkedMul(*needed, extent) : needed;
  uint64_t headerBytes = front.size() - rest.size();
  if (!needed || static_cast<uint64_t>(*needed) > fileBytes - headerBytes)
    return createStringError("it is truncated: its " +
                             Twine(fileBytes - headerBytes) +
                             " bytes of data are too few for its shape");
  return NpyHeader{dtype->type,       *header.shape,
                   *header.isFortran, header.descr->starts_with(">"),
                   headerBytes,       static_cast<uint64_t>(*needed)};
}

static std::string fromColumnMajor(const Array &array) {
  size_t width = Array::elementBytes(array.element);
  Shape strides;
  int64_t stride = 1;
  for (int64_t extent : array.shape)
    strides.push_back(std::exchange(stride, stride * extent));
  std::string bytes(array.bytes.size(), 0);
  forEachOffset(array.shape, strides, [&](size_t position, int64_t offset) {
    std::memcpy(&bytes[position * width], &array.bytes[offset * width], width);
  });
  return bytes;
}

llvm::Expected<Array> NpyHeader::readArray(
    function_ref<llvm::Error(MutableArrayRef<char>)> read) const {
  llvm::Expected<Array> array = Array::filled(element, shape, 0);
  if (!array)
    return array;
  std::string &bytes = array->bytes;
  if (llvm::Error error = read({bytes.data(), bytes.size()}))
    return error;
  if (isFortran)
    bytes = fromColumnMajor(*array);
  if (element.isInteger(1))
    for (char &truth : bytes)
      truth = static_cast<char>(truth != 0);
  size_t width = Array::elementBytes(element);
  if (isBigEndian)
    for (size_t i = 0; i < bytes.size(); i += width)
      std::reverse(&bytes[i], &bytes[i + width]);
  return array;
}

llvm::Expected<Array> tile::decodeNpy(StringRef file, MLIRContext *context) {
  llvm::Expected<NpyHeader> header =
      NpyHeader::decode(file, file.size(), context);
  if (!header)
    return header.takeError();
  return header->readArray([&](MutableArrayRef<char> bytes) {
    llvm::copy(file.substr(header->headerBytes, bytes.size()), bytes.begin());
    return llvm::Error::success();
  });
}

std::string NpyHeader::encode(const Array &array) {
  constexpr size_t kPreamble = 10, kAlignment = 64;
  StringRef code = dtypeOf(array.element).code;
  std::string header;
  llvm::raw_string_ostream os(header);
  os << "{'descr': '" << (code == "V2" || code.ends_with("1") ? '|' : '<')
     << code << "', 'fortran_order': False, 'shape': (";
  llvm::interleaveComma(array.shape, os);
  os << (array.shape.size() == 1 ? ",), }" : "), }");
  header.resize(llvm::alignTo(kPreamble + header.size() + 1, kAlignment) -
                    kPreamble,
                ' ');
  header.back() = '\n';
  std::array<char, 4> lead{1, 0};
  llvm::support::endian::write16le(&lead[2], header.size());
  return kMagic.str() + std::string(lead.begin(), lead.end()) + header;
}

std::string tile::encodeNpy(const Array &array) {
  return NpyHeader::encode(array) + array.bytes;
}
