//===- ElfFile.h - A linked ELF file --------------------------------------===//
//
// The file is mapped, and every name and span handed out points into it. Tables
// are visited rather than copied, since a large program has millions of rows.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_ELF_ELFFILE_H
#define ZBRS_ELF_ELFFILE_H

#include "zbrs/Counts/BuildId.h"
#include "zbrs/Counts/Kernel.h"
#include "zbrs/Support/Architecture.h"
#include "zbrs/Support/LLVM.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <memory>
#include <optional>
#include <vector>

namespace zbrs {

constexpr LinkAddress operator+(LinkAddress Address, uint64_t Distance) {
  return LinkAddress(raw(Address) + Distance);
}

constexpr uint64_t operator-(LinkAddress Left, LinkAddress Right) {
  return raw(Left) - raw(Right);
}

/// GNU strip removes an unloaded section only if its name is that of debug
/// information, as one with this prefix is; unlike ".debug_", it means nothing
/// to dwz or a debugger. zbrs-optimize puts it before the name of each section
/// that is only for profiling. Section::Name lacks it.
constexpr StringRef StrippedPrefix = ".line";

struct Section {
  StringRef Name;
  LinkAddress Address;
  uint64_t Size;
  Bytes Contents;     ///< Empty if the file holds none, as for .bss.
  uint64_t Alignment; ///< At least one.
  uint32_t Type;      ///< sh_type.
  bool IsCompressed;
  bool IsLoaded;
  bool IsCode;
  bool IsWritable;

  LinkAddress end() const { return Address + Size; }
  bool contains(LinkAddress Place) const { return Place - Address < Size; }
};

/// Views a section as an array.
template <typename T> std::span<const T> entriesOf(const Section &Table) {
  return {reinterpret_cast<const T *>(Table.Contents.data()),
          Table.Contents.size() / sizeof(T)};
}

/// A named symbol that is absolute or lies in a loaded section.
struct Symbol {
  enum class Kind : uint8_t { Function, Ifunc, Untyped, Other };

  StringRef Name;
  LinkAddress Address;
  uint64_t Size;
  const Section *Home; ///< Null if the symbol is absolute.
  uint32_t Unit;       ///< Equal for the locals of one source file.
  Kind Type;
  bool IsLocal;
};

/// A relocation of loaded data, or of an address that AArch64 code builds.
struct DataRelocation {
  enum class Kind : uint8_t {
    Absolute,   ///< Holds the address Target.
    PCRelative, ///< Holds a 32-bit offset.
    Import,     ///< A GOT slot for the symbol Name.
    Resolved,   ///< A GOT slot that the resolver at Target fills.
  };

  Kind Type;
  bool IsDynamic; ///< For the loader, rather than kept by --emit-relocs.
  LinkAddress Place;
  LinkAddress Target;
  StringRef Name;
};

struct ElfTables;

class ElfFile {
public:
  /// Opens an executable, a shared library, vmlinux or a module. The last two
  /// may be compressed.
  static Expected<std::unique_ptr<ElfFile>> open(StringRef Path) {
    return openPath(Path, /*IsVolatile=*/false);
  }
  /// The same, but reads it into memory, where no later change can reach it.
  static Expected<std::unique_ptr<ElfFile>> load(StringRef Path) {
    return openPath(Path, /*IsVolatile=*/true);
  }
  /// The same for a file in memory, which must outlive the result.
  static Expected<std::unique_ptr<ElfFile>> open(llvm::MemoryBufferRef Image);
  /// The same, but the result owns \p Image.
  static Expected<std::unique_ptr<ElfFile>>
  open(std::unique_ptr<llvm::MemoryBuffer> Image);
  ~ElfFile();

  StringRef path() const { return Path; }
  llvm::MemoryBufferRef image() const;
  const ElfTables &tables() const { return *File; }
  Architecture architecture() const;
  /// Empty if the file has none.
  BuildId buildId() const { return Id; }
  /// The name by which programs ask for this library; empty if it has none.
  StringRef soname() const;

  /// Returns nothing unless \p Offset lies in an executable segment.
  std::optional<LinkAddress> codeAddress(FileOffset Offset) const {
    if (isInFile(Offset))
      for (const CodeSegment &Segment : Segments)
        if (raw(Offset) - Segment.Offset < Segment.Size)
          return Segment.Address + (raw(Offset) - Segment.Offset);
    return std::nullopt;
  }
  std::optional<FileOffset> codeOffset(LinkAddress Address) const;
  /// Whether it is neither a PIE nor a shared library.
  bool hasFixedAddress() const;
  /// As in Counts/Kernel.h; empty unless it is vmlinux or a module.
  StringRef kernelName() const { return KernelName; }
  bool isOfKernel() const { return !KernelName.empty(); }
  bool isModule() const { return !moduleOf(KernelName).empty(); }
  bool isBoltOutput() const { return IsBoltOutput; }
  /// Whether unstrip() made it, so that the file at path() has only a part.
  bool isUnstripped() const { return IsUnstripped; }

  /// By section index.
  std::span<const Section> sections() const { return Sections; }
  const Section *findSection(StringRef Name) const;
  const Section *sectionAt(LinkAddress Address) const;
  /// The bytes from \p Address to the end of its section.
  Bytes bytesFrom(LinkAddress Address) const;

  /// Visits .symtab in its own order.
  Error forEachSymbol(llvm::function_ref<void(const Symbol &)> Visit) const;
  /// The names of the source files, indexed by Symbol::Unit.
  Expected<std::vector<StringRef>> readUnitNames() const;
  Error forEachDataRelocation(
      llvm::function_ref<void(const DataRelocation &)> Visit) const;

  /// Fails if the program headers and the section headers contradict each
  /// other, or would make a rewritten file huge. A file that is only read need
  /// not pass, and a separate debug file may not.
  Error checkLayout() const;

  /// Words an error of LLVM's about this file for the user.
  Error damaged(Error Cause) const;

private:
  friend Expected<std::unique_ptr<ElfFile>>
  unstrip(const ElfFile &Stripped, const ElfFile &Debug, StringRef Path);

  struct CodeSegment {
    uint64_t Offset;
    uint64_t Size;
    LinkAddress Address;
  };

  explicit ElfFile(StringRef Path);
  static Expected<std::unique_ptr<ElfFile>> openPath(StringRef Path,
                                                     bool IsVolatile);
  Error readSegments();
  Error readSections();

  std::string Path;
  std::unique_ptr<ElfTables> File;
  BuildId Id;
  std::string KernelName;
  std::vector<CodeSegment> Segments;
  std::vector<Section> Sections;
  bool IsBoltOutput = false;
  bool IsUnstripped = false;
};

} // namespace zbrs

#endif // ZBRS_ELF_ELFFILE_H
