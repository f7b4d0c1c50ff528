//===- OutputFile.h - The file or pipe that a recording goes to -----------===//

#ifndef ZBRS_RECORD_OUTPUTFILE_H
#define ZBRS_RECORD_OUTPUTFILE_H

#include "zbrs/Support/FileDescriptor.h"
#include "zbrs/Support/LLVM.h"

namespace zbrs {

/// A new file is provisional: unless keep() is called, it is removed in the end
/// and the earlier recordings get their names back.
class OutputFile {
public:
  explicit OutputFile(std::string Path) : Path(std::move(Path)) {}
  OutputFile(const OutputFile &) = delete;
  ~OutputFile();

  /// A file can be read only by its owner, since a recording shows where code
  /// lies in memory. An earlier one gets ".old" added to its name. A symbolic
  /// link is followed, and a device or pipe is written in place.
  ///
  /// "-" takes standard output over. Whatever else this process and its later
  /// children write there goes to standard error.
  Error open();
  void keep();

  bool isPipe() const { return IsPipe; }
  bool isKept() const { return IsKept; }
  FileDescriptor takeDescriptor() { return std::move(File); }

private:
  Error takeStandardOutput();
  Error moveEarlierFiles();

  std::string Path;
  FileDescriptor File;
  bool IsPipe = false;
  bool IsKept = false;
  // Each of these is empty unless such a file was made.
  std::string Created;
  std::string Old;
  std::string Older;
};

/// Whether \p Path is "-", or another name for what standard output leads to.
bool isStandardOutput(StringRef Path);

} // namespace zbrs

#endif // ZBRS_RECORD_OUTPUTFILE_H
