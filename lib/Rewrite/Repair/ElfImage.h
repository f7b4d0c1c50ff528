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
  /// Parses \p Contents. \p Name is used in error messages.
  static Expected<ElfImage> adopt(ByteBuffer Contents, StringRef Name);
  static Expected<ElfImage> read(StringRef Path);
  static Expected<ElfImage> copy(const ElfFile &File) {
    return adopt(File.image().getBuffer(), File.path());
  }

  const ElfFile &file() const { return *File; }
  StringRef contents() const { return Contents; }
  ByteBuffer takeContents() && { return std::move(Contents); }

  /// Returns a writable pointer to \p Part, which must point into file().
  template <typename T> T *edit(const T *Part) { return const_cast<T *>(Part); }

  /// Writes \p Data at \p Place, if it fits there.
  void write(LinkAddress Place, Bytes Data) {
    if (Bytes Field = File->bytesFrom(Place); Field.size() >= Data.size())
      llvm::copy(Data, edit(Field.data()));
  }
  /// The same for the low \p Size bytes of \p Value.
  void write(LinkAddress Place, uint64_t Value, size_t Size) {
    write(Place, {reinterpret_cast<const uint8_t *>(&Value), Size});
  }

  /// Replaces the contents of the named sections, which must not be loaded
  /// ones. Names that the file lacks are ignored. Invalidates all pointers into
  /// file().
  Error replaceSections(const SectionContents &Replaced);

private:
  ByteBuffer Contents;
  std::unique_ptr<ElfFile> File;
};

struct CopyOptions {
  std::span<const StringRef> Removed;
  StringRef RemovedSymbolPrefix;
  /// These get StrippedPrefix, and a type that eu-strip removes too.
  std::span<const StringRef> MadeStrippable;
  bool Decompresses = false;
  llvm::DebugCompressionType Compression = llvm::DebugCompressionType::None;
};

/// Copies \p File as llvm-objcopy would with \p Options.
Expected<ElfImage> copyElf(const ElfFile &File, const CopyOptions &Options);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_ELFIMAGE_H
