//===- Subject.h - One binary and its profile -----------------------------===//

#ifndef ZBRS_LIB_DRIVER_SUBJECT_H
#define ZBRS_LIB_DRIVER_SUBJECT_H

#include "zbrs/Attribute/Attribute.h"
#include "zbrs/Driver/Convert.h"

namespace zbrs {

/// A binary that a profile is made for.
class Subject {
public:
  /// \p Options must outlive the result.
  static Expected<Subject> open(StringRef Path, const ConvertOptions &Options);

  const ElfFile &file() const { return *File; }

  // Each of these two must succeed before what follows it is called.

  /// Reads the symbols and tables.
  Error load();
  /// Finds the binary among the sampled files, and attributes its counts.
  Error profile(const CountSet &Sampled, const MatchOptions &Match,
                std::vector<Diagnostic> &Warnings);

  const Binary &code() const { return *Code; }
  const Profile &result() const { return Attributed.Result; }
  Error write(const ProfileOutput &Output) const;
  BinarySummary summarize(const CountSet &Sampled,
                          std::vector<Diagnostic> &Warnings) const;

private:
  explicit Subject(const ConvertOptions &Options) : Options(&Options) {}

  /// Names the inputs, as the place of an error.
  std::string source() const;
  Error check() const;

  const ConvertOptions *Options;
  std::unique_ptr<ElfFile> File;
  std::unique_ptr<Binary> Code;
  ObjectCounts Counts;
  Attribution Attributed;
};

} // namespace zbrs

#endif // ZBRS_LIB_DRIVER_SUBJECT_H
