//===- MergeInputs.cpp - List the files to add up -------------------------===//

#include "MergeInputs.h"

#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/LineReader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <set>
#include <unistd.h>

namespace zbrs {
namespace {

class DirectoryWalk {
public:
  DirectoryWalk(StringRef Output, uint64_t Weight,
                std::vector<WeightedInput> &Files)
      : Weight(Weight), Files(Files) {
    // The shell may have made the output already, for "DIR > DIR/sum".
    llvm::sys::fs::file_status Status;
    if (!(Output == "-" ? status(STDOUT_FILENO, Status)
                        : status(Output, Status)))
      Excluded.insert(Status.getUniqueID());
  }

  Error visit(const std::string &Path) {
    llvm::sys::fs::file_status Status;
    if (std::error_code Code = status(Path, Status))
      return failErrno(Code.value(), Path + ": cannot open",
                       "mend it, or move it out of the directory");
    if (!Excluded.insert(Status.getUniqueID())
             .second) // Links may lead here again.
      return Error::success();
    if (is_regular_file(Status))
      Files.push_back({Path, Weight});
    if (!is_directory(Status))
      return Error::success();

    std::set<std::string> Entries;
    std::error_code Code;
    for (llvm::sys::fs::directory_iterator Entry(Path, Code), End;
         !Code && Entry != End; Entry.increment(Code))
      if (!isTemporaryName(Entry->path()))
        Entries.insert(Entry->path());
    if (Code)
      return failErrno(Code.value(), Path + ": cannot list",
                       "name a directory that you can read");
    for (const std::string &Entry : Entries)
      if (Error Err = visit(Entry))
        return Err;
    return Error::success();
  }

private:
  uint64_t Weight;
  std::vector<WeightedInput> &Files;
  std::set<llvm::sys::fs::UniqueID> Excluded;
};

} // namespace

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
  for (const WeightedInput &Input : Inputs) {
    if (!llvm::sys::fs::is_directory(Input.Path))
      Files.push_back(Input);
    else if (Error Err =
                 DirectoryWalk(Output, Input.Weight, Files).visit(Input.Path))
      return Err;
  }
  return Files;
}

} // namespace zbrs
