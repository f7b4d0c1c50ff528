//===- ElfImage.h - An ELF file that is being edited ----------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_ELFIMAGE_H
#define ZBRS_LIB_REWRITE_REPAIR_ELFIMAGE_H

#include "zbrs/Elf/ElfFile.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Compression.h"

#include <map>

namespace zbrs {

using ByteBuffer = llvm::SmallString<0>;
using SectionContents = std::map<StringRef, ByteBuffer>;

class ElfImage {
public:
  /// \p Name is for messages.
  static Expected<ElfImage> adopt(ByteBuffer Contents, StringRef Name);
  static Expected<ElfImage> read(StringRef Path);
  static Expected<ElfImage> copy(const ElfFile &File) {
    return adopt(File.image().getBuffer(), File.path());
  }

  const ElfFile &file() const { return *File; }
  StringRef contents() const { return Contents; }
  ByteBuffer takeContents() && { return std::move(Contents); }

  /// Makes writable something that file() has handed out.
  template <typename T> T *edit(const T *Part) { return const_cast<T *>(Part); }

  /// Writes the low \p Size bytes of \p Value, if a section has them at \p
  /// Place.
  void write(LinkAddress Place, uint64_t Value, size_t Size) {
    if (Bytes Field = File->bytesFrom(Place); Field.size() >= Size)
      std::memcpy(edit(Field.data()), &Value, Size);
  }

  /// Gives new contents to those of the sections that the file has, which must
  /// not be loaded ones. What file() has handed out becomes invalid.
  Error replaceSections(const SectionContents &Replaced);

private:
  ByteBuffer Contents;
  std::unique_ptr<ElfFile> File;
};

struct CopyOptions {
  std::span<const StringRef> Removed;
  StringRef RemovedSymbolPrefix;
  bool Decompresses = false;
  llvm::DebugCompressionType Compression = llvm::DebugCompressionType::None;
};

/// Does what llvm-objcopy would.
Expected<ElfImage> copyElf(const ElfFile &File, const CopyOptions &Options);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_ELFIMAGE_H
