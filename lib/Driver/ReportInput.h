//===- ReportInput.h - A recording or a profile, to be reported on --------===//

#ifndef ZBRS_LIB_DRIVER_REPORTINPUT_H
#define ZBRS_LIB_DRIVER_REPORTINPUT_H

#include "Subject.h"

#include "zbrs/Aggregate/Fold.h"
#include "zbrs/Profile/ProfileFile.h"
#include "zbrs/Report/BinaryReport.h"
#include "zbrs/Report/PlacedProfile.h"

namespace zbrs {

/// An input that can be read more than once: a pipe is copied to a file.
class ReportFile {
public:
  static Expected<ReportFile> open(StringRef Name);

  /// What the user calls it.
  const std::string &name() const { return Name; }
  /// Nothing for a recording.
  std::optional<ProfileSyntax> syntax() const { return Syntax; }

  Expected<AnyProfile> readAsProfile() const;
  Expected<FoldedRecording> fold(const FoldOptions &Options) const;

private:
  std::string Name;
  std::string Path;
  std::optional<ProfileSyntax> Syntax;
  FileDescriptor Copy;
};

struct ReportInput {
  PlacedProfile Placed;
  Verdict Judgement;
  bool HasMispredicts = false;
};

/// The binary that reports are made of.
class ReportSubject {
public:
  static Expected<std::unique_ptr<ReportSubject>>
  load(StringRef Path, const ConvertOptions &Options);

  GraphCache &graphs() { return *Graphs; }

  /// Judging the amount of data in a recording takes a second pass over it.
  Expected<ReportInput> read(const ReportFile &Input, bool JudgesAmount,
                             std::vector<Diagnostic> &Warnings);

  /// Judges the amount of data in the sum of some recordings of branches.
  Expected<Verdict> judge(std::span<const ReportFile> Inputs,
                          FoldOptions Folding);

private:
  /// How the samples of some recordings lie in time.
  struct Timing {
    void add(const FoldedRecording &Recording);

    uint64_t Stretches = 0;
    bool HasTimes = true;
    bool IsTrace = true;
  };

  Expected<ReportInput> readProfile(const ReportFile &Input,
                                    std::vector<Diagnostic> &Warnings);
  Expected<ReportInput> readRecording(const ReportFile &Input,
                                      bool JudgesAmount,
                                      std::vector<Diagnostic> &Warnings);
  Expected<double> measureHalves(std::span<const ReportFile> Inputs,
                                 FoldOptions Folding);
  Error weigh(std::span<const ReportFile> Inputs, const FoldOptions &Folding,
              const Timing &Times, Verdict &Judgement);

  ConvertOptions Options;
  std::optional<Subject> Target;
  std::optional<GraphCache> Graphs;
};

} // namespace zbrs

#endif // ZBRS_LIB_DRIVER_REPORTINPUT_H
