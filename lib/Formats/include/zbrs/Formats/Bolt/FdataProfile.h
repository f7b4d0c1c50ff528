//===- FdataProfile.h - Counts by function name ---------------------------===//
//
// A profile is always in one canonical form: names are sorted and distinct, and
// so are the records, by source and then target. Equal counts therefore give
// equal files, in whatever order they were gathered.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_FORMATS_BOLT_FDATAPROFILE_H
#define ZBRS_FORMATS_BOLT_FDATAPROFILE_H

#include "zbrs/Support/LineReader.h"

#include <compare>
#include <span>
#include <string>
#include <vector>

namespace zbrs {

struct FdataLocation {
  static constexpr uint32_t NoName = UINT32_MAX;

  uint32_t Name = NoName; ///< An index into the profile's names.
  /// With no name, zero or else k for the profile's k-th BarePlace.
  uint32_t Offset = 0;

  bool isKnown() const { return Name != NoName; }

  friend auto operator<=>(const FdataLocation &,
                          const FdataLocation &) = default;
};

/// A place in no symbol, of which a file from another tool tells something.
struct BarePlace {
  std::string Name;
  uint64_t Address;

  friend auto operator<=>(const BarePlace &, const BarePlace &) = default;
};

/// A taken branch, or a fall-through from one block into the next.
struct BranchRecord {
  FdataLocation From;
  FdataLocation To;
  uint64_t Count;
  uint64_t Mispredicted;
};

/// How often the program was found at an instruction.
struct SampleRecord {
  FdataLocation At;
  uint64_t Count;
};

struct LoadRecord {
  FdataLocation Instruction;
  /// An offset in a data symbol, which is named as functions are.
  FdataLocation Data;
  uint64_t Count;
};

/// What a profile holds, in any order and with any repeats.
struct FdataRecords {
  std::vector<std::string> Names;
  /// A profile has branches or IP samples, and never both.
  std::vector<BranchRecord> Branches;
  std::vector<SampleRecord> Samples;
  std::vector<LoadRecord> Loads;
  /// BOLT weighs IP samples by the kind of event, which it tells by name.
  std::vector<std::string> Events;
  /// Made of an optimised file, so a source may be just the start of its block.
  bool IsTranslated = false;
  std::vector<BarePlace> BarePlaces;
};

class FdataProfile {
public:
  FdataProfile() = default;
  explicit FdataProfile(FdataRecords AnyParts);

  bool empty() const { return Parts.Branches.empty() && !hasIpSamples(); }
  bool hasIpSamples() const { return !Parts.Samples.empty(); }
  bool isTranslated() const { return Parts.IsTranslated; }
  const FdataRecords &records() const { return Parts; }
  std::span<const std::string> names() const { return Parts.Names; }
  std::span<const BranchRecord> branches() const { return Parts.Branches; }
  std::span<const SampleRecord> samples() const { return Parts.Samples; }
  std::span<const LoadRecord> loads() const { return Parts.Loads; }
  std::span<const std::string> events() const { return Parts.Events; }
  std::span<const BarePlace> barePlaces() const { return Parts.BarePlaces; }

private:
  FdataRecords Parts;
};

/// Reads all of \p Lines, and adds up repeated records. Errors name the line,
/// and leave it to the caller to name the file.
Expected<FdataProfile> readFdata(LineReader &Lines);

/// Writes a line for each record, in the profile's order.
void writeFdata(const FdataProfile &Source, raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_FORMATS_BOLT_FDATAPROFILE_H
