//===- FdataReader.h - Read BOLT's text profile format --------------------===//
//
// Lines may come in any order, so long as the headers are first. Errors name
// the line, and leave it to the caller to name the file.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_FORMATS_BOLT_FDATAREADER_H
#define ZBRS_FORMATS_BOLT_FDATAREADER_H

#include "zbrs/Formats/Bolt/FdataProfile.h"
#include "zbrs/Support/LineReader.h"

namespace zbrs {

struct FdataHeader {
  bool HasIpSamples = false; ///< "no_lbr"
  bool IsTranslated = false; ///< "boltedcollection"
  std::vector<std::string> Events;
};

struct FdataPlace {
  bool IsSymbol = false;
  StringRef EscapedName; ///< As the file spells it.
  uint64_t Offset = 0;   ///< Fits 32 bits, unless this is no symbol.

  std::string name() const;
};

struct FdataRecord {
  enum class Kind { Branch, Sample, Load };

  Kind Type = Kind::Branch;
  FdataPlace From;
  FdataPlace To; ///< The data of a load. A sample has none.
  uint64_t Count = 0;
  uint64_t Mispredicted = 0;
};

/// Streams the records of a file, and allocates nothing for them.
class FdataReader {
public:
  /// Reads the headers. \p Lines must outlive the reader.
  static Expected<FdataReader> open(LineReader &Lines);

  const FdataHeader &header() const { return Header; }

  /// Returns false at the end. Names are valid until the next call.
  /// \p Likely may be the caller's copy of an earlier EscapedName. A source of
  /// that name is read faster, and its name then points to the copy.
  Expected<bool> next(FdataRecord &Record, StringRef Likely = "");

private:
  explicit FdataReader(LineReader &Lines) : Lines(&Lines) {}

  LineReader *Lines;
  FdataHeader Header;
};

} // namespace zbrs

#endif // ZBRS_FORMATS_BOLT_FDATAREADER_H
