//===- OutputFormat.h - The formats that zbrs writes ----------------------===//

#ifndef ZBRS_FORMATS_OUTPUTFORMAT_H
#define ZBRS_FORMATS_OUTPUTFORMAT_H

#include "zbrs/Flow/FlowProfile.h"

namespace zbrs {

#define OUTPUT_FORMAT(Name, Extension, Writer)                                 \
  Error Writer(const FlowProfile &Profile, raw_ostream &OS);
#include "zbrs/Formats/OutputFormats.def"

struct OutputFormat {
  StringRef Name;
  StringRef Extension;
  Error (*Write)(const FlowProfile &, raw_ostream &);

  /// The file at \p Path is replaced as a whole, or else left as it was.
  Error save(const FlowProfile &Profile, StringRef Path) const;
};

std::span<const OutputFormat> outputFormats();

/// Returns null if there is none of that name.
const OutputFormat *findOutputFormat(StringRef Name);

} // namespace zbrs

#endif // ZBRS_FORMATS_OUTPUTFORMAT_H
