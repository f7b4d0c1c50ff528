//===- Optimizer.h - The state of one job ---------------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_OPTIMIZER_H
#define ZBRS_LIB_OPTIMIZE_OPTIMIZER_H

#include "Advice.h"

#include "zbrs/Input/LoadProfile.h"
#include "zbrs/Optimize/Optimize.h"
#include "zbrs/Rewrite/Rewrite.h"
#include "zbrs/Support/StagedFiles.h"

#include "llvm/Support/FileSystem.h"

#include <deque>

namespace zbrs {

/// One of the binaries of a job.
struct BinaryJob {
  const BinaryPaths &Paths;
  /// With several binaries, these prefix each message with the input path.
  JobHooks Hooks;
  InspectedBinary Input;
  llvm::sys::fs::file_status
      Status{}; ///< The input's status when it was opened.
  /// The temporary path that holds the output until every check has passed.
  std::string Unfinished{};
  /// Unset if the workload never ran the binary.
  std::optional<FlowProfile> Profile{};

  const ElfFile &file() const { return Input.Loaded.file(); }
};

class Optimizer {
public:
  Optimizer(const OptimizeOptions &Options, const JobHooks &Hooks,
            const std::string &Scratch)
      : Options(Options), Hooks(Hooks), Scratch(Scratch),
        Runs(Options.Workload, Hooks, Scratch,
             Options.Verify || Options.Train.mayRepeat()) {}

  Expected<OptimizeResult> run(PageRenderer RenderPage);

private:
  Error addTarget(const BinaryPaths &Paths);
  Error prepareForBolt();
  Error setUp();
  BoltOptions boltOptionsOf(const BinaryJob &Each) const;
  VerifiedSides describeSides() const;
  Error checkInputsUnchanged() const;

  // In Profiles.cpp.
  LoadOptions loadOptionsOf(const BinaryJob &Each,
                            const ProfileInputs &Inputs) const;
  std::string adviseOnRuns(const Completeness &Amount) const;
  Error loadProfiles(ProfileInputs &Inputs);
  std::optional<bool> needsMoreData(ProfileInputs &Samples) const;
  double trainingLimit() const;
  Error readProfiles();
  Error trainByCounting(const std::string &Reason);
  Error train();
  void dropIdleProfiles();
  Error saveProfiles(StagedFiles Outputs = {}) const;

  Error checkFit(const BinaryJob &Each, double StaleShare) const;
  Error writeOutput(const BinaryJob &Each);
  Expected<StagedFiles> stageOutputs(PageRenderer RenderPage);

  const OptimizeOptions &Options;
  const JobHooks &Hooks;
  const std::string &Scratch;
  Harness Runs;
  BoltProgram Bolt;
  std::deque<BinaryJob> Targets;
  std::vector<TempPath> UnfinishedFiles;
  std::vector<NamedBuild> Binaries, OldBinaries;
  std::vector<InputFile> ProfileFiles;
  /// The CPU time that loading and inspecting the binaries has taken.
  double InspectionSeconds = 0;
  Training Trained;
  std::vector<NextStep> Advice;
  OptimizeResult Result;
};

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_OPTIMIZER_H
