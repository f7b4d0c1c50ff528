//===- InputFile.h - A file that the user names as input ------------------===//

#ifndef ZBRS_INPUT_INPUTFILE_H
#define ZBRS_INPUT_INPUTFILE_H

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Support/InputKind.h"

namespace zbrs {

class InputFile {
public:
  /// "-" is standard input. A fault of the file shows only when it is read.
  explicit InputFile(const std::string &Name)
      : Name(Name), Path(Name), Kind(identifyFile(Name)) {}

  /// A recording that comes through \p Pipe, which must outlive this.
  InputFile(std::string Name, const FileDescriptor &Pipe)
      : Name(std::move(Name)), Path(Pipe.path()), Kind(InputKind::PerfData) {}

  /// Copies a pipe to a file, so that it has a kind and can be read twice.
  Error spool();

  /// What the user calls it.
  const std::string &name() const { return Name; }
  const std::string &path() const { return Path; }
  InputKind kind() const { return Kind; }

  /// Reads fdata or YAML.
  Expected<AnyProfile> readProfile() const;

  /// It was only found in a directory, so it may be no input at all.
  bool IsListed = false;
  /// A directory may hold the binaries beside their recordings.
  bool isListedBinary() const { return IsListed && Kind == InputKind::Elf; }

private:
  std::string Name;
  std::string Path;
  InputKind Kind;
  FileDescriptor Copy;
};

enum class EmptyDirectory : uint8_t { Refused, Allowed };

/// Puts in the place of each directory the files under it, in order of name,
/// but for the file \p Excluded and the unfinished output of any tool.
Expected<std::vector<InputFile>>
listInputs(llvm::ArrayRef<std::string> Paths,
           EmptyDirectory IfEmpty = EmptyDirectory::Refused,
           StringRef Excluded = "");

/// Names \p Files as the place of an error.
std::string describe(std::span<const InputFile> Files);

} // namespace zbrs

#endif // ZBRS_INPUT_INPUTFILE_H
