//===- FdataSum.h - Add up fdata profiles ---------------------------------===//
//
// Memory grows with the distinct records alone. Counts saturate, so the sum is
// the same in whatever order its terms arrive. Many threads may read and add at
// once.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_FORMATS_BOLT_FDATASUM_H
#define ZBRS_FORMATS_BOLT_FDATASUM_H

#include "zbrs/Formats/Bolt/FdataReader.h"

#include "llvm/ADT/StringMap.h"

#include <array>
#include <map>
#include <mutex>

namespace zbrs {

class FdataSum {
public:
  /// A record of any kind. A sample has no target.
  struct Entry {
    uint64_t From, To; ///< A FdataLocation in one word, which compares faster.
    uint64_t Count, Mispredicted;
  };

  /// Those before Sorted are in order and distinct. The rest are as they came.
  struct EntryList {
    std::vector<Entry> Entries;
    size_t Sorted = 0;
  };

  /// A list for each FdataRecord::Kind.
  using Records = std::array<EntryList, 3>;

  /// What reading a file leaves for the next, as fresh memory costs many page
  /// faults, and the shared table of names a lock.
  struct Workspace {
    Records Lists;
    llvm::StringMap<uint32_t> Numbers; ///< By escaped name.
  };

  /// A file, with its places numbered as in the sum that read it.
  struct ParsedFile {
    FdataHeader Header;
    Workspace Work;
  };

  /// Reads a file, and counts none of it yet.
  Expected<ParsedFile> read(LineReader &Lines);

  void add(ParsedFile File, uint64_t Weight);

  /// Returns the sum, in no order. It may have names that no record uses.
  FdataRecords take() &&;

private:
  using Symbol = llvm::StringMapEntry<uint32_t>;

  /// The records that start in some of the functions.
  struct RecordShard {
    std::mutex Lock;
    Records Lists;
  };

  uint32_t numberSymbol(const FdataPlace &Place);
  uint32_t numberBarePlace(const FdataPlace &Place);
  /// \p Likely is tried first, and becomes the symbol of \p Place.
  uint64_t number(const FdataPlace &Place, const Symbol *&Likely,
                  Workspace &Work);

  std::vector<RecordShard> Sums{4096};

  std::mutex Lock;    ///< Guards what follows.
  FdataRecords Parts; ///< All but the records.
  std::map<BarePlace, uint32_t> BarePlaces;
  llvm::StringMap<uint32_t> Numbers; ///< By escaped name.
  std::vector<Workspace> Spare;
};

} // namespace zbrs

#endif // ZBRS_FORMATS_BOLT_FDATASUM_H
