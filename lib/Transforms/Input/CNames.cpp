#include "tile/Transforms/CNames.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/Regex.h"

#include <array>
#include <gnu/lib-names.h>

static constexpr llvm::StringLiteral kKeywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char char8_t char16_t char32_t class co_await co_return co_yield compl "
    "concept const const_cast consteval constexpr constinit continue decltype "
    "default delete do double dynamic_cast else enum explicit export extern "
    "false float for friend goto if inline int long mutable namespace new "
    "noexcept not not_eq nullptr operator or or_eq private protected public "
    "register reinterpret_cast requires restrict return short signed sizeof "
    "static static_assert static_cast struct switch template this thread_local "
    "throw true try typedef typeid typename typeof union unsigned using "
    "virtual void volatile wchar_t while xor xor_eq";

/// What generated code calls, and the types in generated headers.
static constexpr llvm::StringLiteral kLibraryNames =
    "malloc free printf putchar puts memcpy memmove memset fma fmaf sqrt sqrtf "
    "fmod fmodf floor floorf ceil ceilf trunc truncf round roundf roundeven "
    "roundevenf int8_t int16_t int32_t int64_t uint16_t";

/// What glibc links into each program, and so lacks in its shared libraries.
static constexpr llvm::StringLiteral kStaticLibraryNames =
    "atexit at_quick_exit pthread_atfork data_start _start _init _fini";

static constexpr llvm::StringLiteral kRuntimePrefixes =
    "__tile llvm. tileGpu tileEmulator tileSetThreads pthread_create "
    "pthread_join sched_getaffinity sched_yield";

/// What a header's own includes, or a compiler, declare beforehand.
static constexpr llvm::StringLiteral kPredeclared =
    "^(u?int(_least|_fast)?[0-9]+_t|u?int(ptr|max)_t|main|"
    "(U?INT(_LEAST|_FAST)?[0-9]+|U?INT(PTR|MAX)|PTRDIFF|SIG_ATOMIC|SIZE|WCHAR|"
    "WINT)_(MIN|MAX|WIDTH|C))$";

bool tile::isCIdentifier(llvm::StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

bool tile::isFreeCName(llvm::StringRef name) {
  bool isReserved = name.size() > 1 && name[0] == '_' &&
                    (name[1] == '_' || llvm::isUpper(name[1]));
  return isCIdentifier(name) && !isReserved &&
         !llvm::is_contained(llvm::split(kKeywords, ' '), name) &&
         !llvm::is_contained(llvm::split(kLibraryNames, ' '), name);
}

bool tile::isUsedByKernels(llvm::StringRef name) {
  auto isPrefix = [&](llvm::StringRef prefix) {
    return name.starts_with(prefix);
  };
  return llvm::any_of(llvm::split(kRuntimePrefixes, ' '), isPrefix) ||
         llvm::is_contained(llvm::split(kLibraryNames, ' '), name);
}

bool tile::isInCLibrary(llvm::StringRef name) {
  using llvm::sys::DynamicLibrary;
  static std::array libraries{DynamicLibrary::getLibrary(LIBC_SO),
                              DynamicLibrary::getLibrary(LIBM_SO)};
  return llvm::is_contained(llvm::split(kStaticLibraryNames, ' '), name) ||
         llvm::any_of(libraries, [&](DynamicLibrary &library) {
           return library.getAddressOfSymbol(name.str().c_str()) != nullptr;
         });
}

bool tile::isRuntimeName(llvm::StringRef name) {
  return isUsedByKernels(name) || isInCLibrary(name);
}

bool tile::isPredeclared(llvm::StringRef name) {
  return llvm::Regex(kPredeclared).match(name);
}
