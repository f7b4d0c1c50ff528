//===- OutputFormat.cpp - The formats that zbrs writes --------------------===//

#include "zbrs/Formats/OutputFormat.h"

#include "zbrs/Support/AtomicOutput.h"

namespace zbrs {

constexpr OutputFormat Formats[] = {
#define OUTPUT_FORMAT(Name, Extension, Writer) {Name, Extension, Writer},
#include "zbrs/Formats/OutputFormats.def"
};

std::span<const OutputFormat> outputFormats() { return Formats; }

const OutputFormat *findOutputFormat(StringRef Name) {
  const auto *Found = std::ranges::find(Formats, Name, &OutputFormat::Name);
  return Found == std::end(Formats) ? nullptr : Found;
}

Error OutputFormat::save(const FlowProfile &Profile, StringRef Path) const {
  return writeAtomically(Path,
                         [&](raw_ostream &OS) { return Write(Profile, OS); });
}

} // namespace zbrs
