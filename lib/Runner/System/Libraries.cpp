#include "Libraries.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

Expected<std::vector<std::string>>
tile::librariesFor(Triple::ArchType architecture, ArrayRef<std::string> paths) {
  std::vector<std::string> chosen;
  for (const std::string &path : paths) {
    auto file = object::ObjectFile::createObjectFile(path);
    if (!file)
      return createFileError(path, file.takeError());
    auto *elf = dyn_cast<object::ELFObjectFileBase>(file->getBinary());
    if (!elf || elf->getEType() != ELF::ET_DYN)
      return createStringError("'" + path + "' is no shared library");
    SmallString<128> absolute(path);
    if (std::error_code code = sys::fs::make_absolute(absolute))
      return createFileError(path, code);
    if (elf->getArch() == architecture)
      chosen.emplace_back(absolute);
  }
  return chosen;
}

Error tile::loadLibraries(ArrayRef<std::string> paths) {
  auto own = librariesFor(Triple(sys::getProcessTriple()).getArch(), paths);
  if (!own)
    return own.takeError();
  for (const std::string &path : *own)
    if (std::string why;
        sys::DynamicLibrary::LoadLibraryPermanently(path.c_str(), &why))
      return createStringError("cannot load a library: " + why);
  return Error::success();
}
