//===- DebugFile.h - Where a binary's debug information is ----------------===//

#ifndef ZBRS_LIB_FORMATS_SAMPLE_DEBUGFILE_H
#define ZBRS_LIB_FORMATS_SAMPLE_DEBUGFILE_H

#include "zbrs/Elf/ElfFile.h"
#include "zbrs/Formats/OutputFormat.h"

namespace zbrs {

/// What the counts in a function's body are keyed by, if not by plain lines.
struct SampleKeys {
  bool AreProbes = false;
  bool AreFlowSensitive = false;

  friend bool operator==(SampleKeys, SampleKeys) = default;
};

class DebugFile {
public:
  /// \p Program and \p Format must outlive the result.
  static Expected<DebugFile> find(const ElfFile &Program,
                                  const OutputFormat &Format,
                                  std::span<const std::string> Directories);

  const ElfFile &program() const { return Program; }
  /// The program itself, or its separate debug file.
  const ElfFile &file() const { return Separate ? *Separate : Program; }
  const OutputFormat &format() const { return Format; }
  SampleKeys keys() const { return Keys; }

  /// Those of functions, by address.
  std::span<const Symbol> symbols() const { return Symbols; }
  std::span<const Symbol> symbolsAt(LinkAddress Address) const;
  /// Returns the first one's name, or nothing.
  StringRef symbolAt(LinkAddress Address) const;

  /// Whether a branch to the function at \p Address is a call, rather than a
  /// jump to a part that was split off.
  bool isEntry(LinkAddress Address) const;

  /// Returns the starts of all the parts of the functions at \p Starts.
  std::vector<LinkAddress> findParts(std::span<const LinkAddress> Starts) const;

  /// Says how to compile for this format.
  std::string adviseOnFlags() const;

private:
  DebugFile(const ElfFile &Program, const OutputFormat &Format)
      : Program(Program), Format(Format) {}

  Error checkAddressMap() const;
  Error checkSampleKeys();
  Error readSymbols();

  const ElfFile &Program;
  const OutputFormat &Format;
  std::unique_ptr<ElfFile> Separate;
  SampleKeys Keys;
  std::vector<Symbol> Symbols;
};

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_SAMPLE_DEBUGFILE_H
