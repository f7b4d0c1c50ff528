//===- MergeInputs.cpp - List the files to add up -------------------------===//

#include "MergeInputs.h"

#include "zbrs/Input/InputFile.h"
#include "zbrs/Support/LineReader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <set>
#include <unistd.h>

namespace zbrs {
Expected<WeightedInput> parseWeightedInput(StringRef Text) {
  auto [Number, Path] = Text.split(',');
  uint64_t Weight;
  if (Number.trim().getAsInteger(10, Weight) || !Weight || Path.empty())
    return failUsage("expected WEIGHT,FILE, but found '" + Text + "'",
                     "a weight is a whole number, 1 or more");
  return WeightedInput{Path.ltrim().str(), Weight};
}

Error readInputList(StringRef Path, std::vector<WeightedInput> &Inputs) {
  Expected<LineReader> Lines = LineReader::open(Path);
  if (!Lines)
    return locate(Path, Lines.takeError());
  while (true) {
    Expected<std::optional<StringRef>> Line = Lines->next();
    if (!Line)
      return locate(Path, Line.takeError());
    if (!*Line)
      return Error::success();
    StringRef Entry = (*Line)->trim();
    if (Entry.empty() || Entry.starts_with("#"))
      continue;
    // A comma is part of the path, unless what precedes it is like a number.
    if (!Entry.contains(',') ||
        !Entry.ltrim("0123456789+-. \t").starts_with(",")) {
      Inputs.push_back({Entry.str()});
      continue;
    }
    Expected<WeightedInput> Input = parseWeightedInput(Entry);
    if (!Input) {
      Diagnostic Fault = takeDiagnostic(Input.takeError());
      return locate(Path, Lines->failAtLine(Fault.Message, Fault.Note));
    }
    Inputs.push_back(std::move(*Input));
  }
}

Expected<std::vector<WeightedInput>>
expandDirectories(std::span<const WeightedInput> Inputs, StringRef Output) {
  std::vector<WeightedInput> Files;
  for (const auto &[Path, Weight] : Inputs) {
    // The shell may have made the output already, for "DIR > DIR/sum".
    auto Listed = listInputs(Path, EmptyDirectory::Allowed,
                             Output == "-" ? "/dev/stdout" : Output);
    if (!Listed)
      return Listed.takeError();
    for (const InputFile &File : *Listed)
      if (!File.isListedBinary())
        Files.push_back({File.name(), Weight});
  }
  return Files;
}

} // namespace zbrs
