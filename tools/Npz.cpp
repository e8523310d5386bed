#include "Npz.h"

#include "tile/Runner/Npy.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"

#include <zip.h>

using namespace tile;
using llvm::createStringError;

/// No deflate stream grows by more than this.
static constexpr uint64_t kMaxInflation = 1032;

static llvm::Error unreadable(StringRef path, const Twine &why) {
  return createStringError("cannot read '" + path + "': " + why);
}

static llvm::Error damaged(const Twine &how) {
  return createStringError("the archive is damaged: " + how);
}

NpzReader::NpzReader(StringRef path, zip *archive)
    : file(path), archive(archive, zip_discard) {}

llvm::Expected<NpzReader> NpzReader::open(StringRef path) {
  int code = 0;
  zip_t *archive = zip_open(path.str().c_str(), ZIP_RDONLY, &code);
  if (!archive) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    llvm::scope_exit release([&] { zip_error_fini(&error); });
    return unreadable(path, code == ZIP_ER_NOZIP
                                ? "it is not an .npz archive, or is truncated"
                                : zip_error_strerror(&error));
  }
  NpzReader reader(path, archive);
  llvm::StringSet<> seen;
  for (zip_int64_t index : llvm::seq(zip_get_num_entries(archive, 0))) {
    StringRef key = zip_get_name(archive, index, 0);
    key.consume_back(".npy");
    if (!seen.insert(key).second)
      return unreadable(path, "it has two arrays called '" + key + "'");
    reader.names.push_back(key.str());
  }
  return reader;
}

std::string NpzReader::describeKeys() const {
  constexpr size_t kShown = 20;
  std::string text = names.empty() ? "no arrays" : "";
  llvm::raw_string_ostream os(text);
  llvm::interleaveComma(keys().take_front(kShown), os, [&](StringRef key) {
    llvm::printEscapedString(key, os);
  });
  return names.size() > kShown ? text + ", ..." : text;
}

static llvm::Error readExactly(zip_file_t *entry, MutableArrayRef<char> bytes) {
  // libzip's inflater takes less than 4 GiB at once.
  constexpr size_t kMaxPiece = 1 << 30;
  while (!bytes.empty()) {
    zip_int64_t count =
        zip_fread(entry, bytes.data(), std::min(bytes.size(), kMaxPiece));
    if (count <= 0)
      return damaged(count < 0 ? zip_file_strerror(entry)
                               : "the array is shorter than its entry says");
    bytes = bytes.drop_front(count);
  }
  return llvm::Error::success();
}

/// libzip compares the checksum only when it meets the end.
static llvm::Error readEnd(zip_file_t *entry) {
  char extra = 0;
  zip_int64_t count = zip_fread(entry, &extra, 1);
  if (count == 0)
    return llvm::Error::success();
  return damaged(count < 0 ? zip_file_strerror(entry)
                           : "the array is longer than its entry says");
}

/// Refuses a size that the file's own bytes could not amount to.
static llvm::Error checkEntry(const zip_stat_t &entry, StringRef path) {
  bool isStored = entry.comp_method == ZIP_CM_STORE;
  if (!isStored && entry.comp_method != ZIP_CM_DEFLATE)
    return createStringError("it is not compressed as np.savez_compressed "
                             "does it; save it with that");
  uint64_t fileBytes = 0;
  if (std::error_code code = llvm::sys::fs::file_size(path, fileBytes))
    return llvm::errorCodeToError(code);
  if (entry.comp_size > fileBytes ||
      entry.size > entry.comp_size * (isStored ? 1 : kMaxInflation))
    return damaged("an entry claims to hold " + Twine(entry.size) + " bytes");
  return llvm::Error::success();
}

llvm::Expected<Array> NpzReader::read(StringRef key, Type type) const {
  std::string text = file + ":" + key.str();
  auto refuse = [&](llvm::Error error) {
    return explainUnreadable(text, type, std::move(error));
  };
  const std::string *found = llvm::find(keys(), key);
  if (found == keys().end())
    return createStringError("'" + file + "' has no array '" + key +
                             "'; it holds " + describeKeys());
  size_t index = found - keys().begin();
  zip_stat_t status;
  std::unique_ptr<zip_file_t, int (*)(zip_file_t *)> entry(
      zip_fopen_index(archive.get(), index, 0), zip_fclose);
  if (!entry || zip_stat_index(archive.get(), index, 0, &status) != 0)
    return unreadable(text, zip_strerror(archive.get()));
  if (llvm::Error error = checkEntry(status, file))
    return refuse(std::move(error));

  std::string front(std::min<uint64_t>(status.size, NpyHeader::kMaxBytes), 0);
  if (llvm::Error error =
          readExactly(entry.get(), {front.data(), front.size()}))
    return refuse(std::move(error));
  llvm::Expected<NpyHeader> header =
      NpyHeader::decode(front, status.size, type.getContext());
  if (!header)
    return refuse(header.takeError());
  if (header->headerBytes + header->dataBytes != status.size)
    return refuse(damaged("the entry holds more than its array"));
  if (llvm::Error error =
          checkInput(text, header->element, header->shape, type))
    return error;
  llvm::Expected<Array> array =
      header->readArray([&](MutableArrayRef<char> bytes) {
        StringRef first = StringRef(front).drop_front(header->headerBytes);
        llvm::copy(first, bytes.begin());
        if (llvm::Error error =
                readExactly(entry.get(), bytes.drop_front(first.size())))
          return error;
        return readEnd(entry.get());
      });
  if (!array)
    return refuse(array.takeError());
  return array;
}

/// The archive reads `header` and `array` when it is closed.
static bool addEntry(zip_t *archive, const std::string &name, StringRef header,
                     const Array &array) {
  auto fragment = [](StringRef bytes) {
    return zip_buffer_fragment_t{const_cast<uint8_t *>(bytes.bytes_begin()),
                                 bytes.size()};
  };
  std::array fragments{fragment(header), fragment(array.bytes)};
  zip_source_t *source = zip_source_buffer_fragment(
      archive, fragments.data(), fragments.size(), /*freep=*/0);
  zip_int64_t index = zip_file_add(archive, name.c_str(), source, 0);
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  // With zip's first day as the date, the same outputs make the same file.
  constexpr zip_uint16_t kFirstDay = 1 << 5 | 1;
  return zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, kFirstDay, 0) == 0;
}

llvm::Expected<std::string> tile::encodeNpz(ArrayRef<Array> outputs) {
  auto failure = [](zip_error_t *error) {
    return createStringError(Twine("cannot make the archive: ") +
                             zip_error_strerror(error));
  };
  zip_error_t error;
  zip_error_init(&error);
  llvm::scope_exit release([&] { zip_error_fini(&error); });
  std::unique_ptr<zip_source_t, void (*)(zip_source_t *)> memory(
      zip_source_buffer_create(nullptr, 0, 0, &error), zip_source_free);
  zip_t *archive =
      memory ? zip_open_from_source(memory.get(), ZIP_TRUNCATE, &error)
             : nullptr;
  if (!archive)
    return failure(&error);
  zip_source_keep(memory.get());
  llvm::scope_exit discard([&] { zip_discard(archive); });

  SmallVector<std::string> headers =
      llvm::map_to_vector(outputs, NpyHeader::encode);
  for (auto [position, header, output] : llvm::enumerate(headers, outputs))
    if (!addEntry(archive, "out" + std::to_string(position) + ".npy", header,
                  output))
      return failure(zip_get_error(archive));
  if (zip_close(archive) != 0)
    return failure(zip_get_error(archive));
  discard.release();

  zip_stat_t status;
  if (zip_source_stat(memory.get(), &status) != 0 ||
      zip_source_open(memory.get()) != 0)
    return failure(zip_source_error(memory.get()));
  std::string bytes(status.size, 0);
  if (zip_source_read(memory.get(), bytes.data(), bytes.size()) !=
      static_cast<zip_int64_t>(bytes.size()))
    return failure(zip_source_error(memory.get()));
  return bytes;
}
