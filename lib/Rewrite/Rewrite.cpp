//===- Rewrite.cpp - From a binary and a profile to a proven output -------===//

#include "zbrs/Rewrite/Rewrite.h"

#include "FunctionPadding.h"
#include "Rewriter.h"

#include "zbrs/Binary/Plt.h"
#include "zbrs/Elf/Unwind.h"
#include "zbrs/Flow/PathCompletion.h"
#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Support/AtomicOutput.h"

namespace zbrs {

/// In lite mode, a moved function needs a jump at each old entry, for callers
/// that are not rewritten. An interpreter's labels can lie too close for that,
/// so retries with --lite=0 if over 1% of the profile is affected.
static Expected<Attempt> attemptToMoveAll(Rewriter &Job) {
  auto WeighRetained = [&](const Attempt &Tried, StringRef Reason = "") {
    double Share = 0;
    for (const auto &[Id, Each] : Job.summarize(Tried).Outcomes)
      if (Each.Fate == Outcome::Kind::Retained &&
          StringRef(Each.Reason).contains(Reason))
        Share += Each.Share;
    return Share;
  };
  Expected<Attempt> First = Job.attempt();
  if (!First || WeighRetained(*First, "failed to patch") <= 0.01 ||
      Job.Options.Arguments.find("lite"))
    return First;
  double Before = WeighRetained(*First);
  Job.Request.RewritesAll = true;
  if (std::optional<Attempt> Again = llvm::expectedToStdOptional(Job.attempt());
      Again && WeighRetained(*Again) < Before)
    return std::move(*Again);
  Job.Request.RewritesAll = false;
  return First;
}

/// The effect of padding has been measured only on x86-64.
static bool mayPad(const Rewriter &Job) {
  return Job.Profile.LaysOutBlocks &&
         Job.Program.file().architecture() == Architecture::X86 &&
         Job.Options.Program.Version >= 20 &&
         !Job.Options.Arguments.find("pad-funcs-before");
}

/// Whether a run of llvm-bolt takes only a few seconds.
static bool isSmall(const ElfFile &File) {
  constexpr uint64_t MaxCodeSize = 16 << 20;
  uint64_t CodeSize = 0;
  for (const Section &Each : File.sections())
    CodeSize += Each.IsCode ? Each.Size : 0;
  return CodeSize <= MaxCodeSize;
}

/// A function that llvm-bolt only moves loses its alignment nops, which slows
/// down an interpreter's loop. One that fills a page gains no locality in
/// return. Returns whether any such function is hot enough for another run.
static bool skipLargeOnlyMoved(Rewriter &Job, const Attempt &Tried) {
  constexpr uint32_t LeastSize = 4096;
  constexpr double LeastShare = 0.05;
  bool HasSkipped = false;
  for (const auto &[Id, Each] : Job.summarize(Tried).Outcomes)
    if (Each.Fate == Outcome::Kind::OnlyMoved && Each.Share >= LeastShare &&
        Job.Program.function(Id).Size >= LeastSize)
      HasSkipped |= Job.skip(
          Id, "it is too large to gain from a move alone, and " + Each.Reason);
  return HasSkipped;
}

/// See FunctionPadding.h. The trial run gives the new addresses, and its output
/// is the result if it lacks neither padding nor debug information.
static Expected<Attempt> attemptWithPadding(Rewriter &Job) {
  Job.IsTrial = true;
  Expected<Attempt> Trial = attemptToMoveAll(Job);
  if (Trial && skipLargeOnlyMoved(Job, *Trial))
    Trial = Job.attempt();
  Job.IsTrial = false;
  if (!Trial)
    return Trial;
  Job.Request.Padding = choosePadding(
      Job.Program, Job.References, Job.summarize(*Trial).Outcomes,
      Trial->Output.file(), Trial->Moved, Job.Request.FunctionAlignment);
  if (Job.Request.Padding.empty() && !Job.keepsDebugInfo())
    return Trial;
  Job.Options.OnStep(formatv(
      "that was a trial, by which {0:N} of the functions will be padded",
      Job.Request.Padding.size()));
  return Job.attempt();
}

/// Padding takes a trial run of llvm-bolt. For a large file that is worth its
/// time only if it spares all functions a large alignment.
static Expected<Attempt> attemptBestLayout(Rewriter &Job) {
  if (!mayPad(Job))
    return attemptToMoveAll(Job);
  if (uint64_t ForAll = Job.Request.FunctionAlignment;
      ForAll > LeastMovedAlignment &&
      !Job.Options.Arguments.find("align-functions")) {
    Job.Request.FunctionAlignment = LeastMovedAlignment;
    Job.AlignsByPadding = true;
    Expected<Attempt> Padded = attemptWithPadding(Job);
    if (!Padded || llvm::none_of(Padded->Proven->Found, [](const auto &Each) {
          return Each.second.What == Difference::Kind::Alignment;
        }))
      return Padded;
    Job.Options.OnStep(
        "padding has not kept every alignment, so all functions get "
        "the largest");
    Job.Request.FunctionAlignment = ForAll;
    Job.Request.Padding.clear();
    Job.AlignsByPadding = false;
  }
  return isSmall(Job.Program.file()) ? attemptWithPadding(Job)
                                     : attemptToMoveAll(Job);
}

Expected<Rewritten> rewrite(const InspectedBinary &Input,
                            const FlowProfile &Measured, bool LaysOutBlocks,
                            const BoltOptions &Options) {
  std::optional<FlowProfile> Completed =
      LaysOutBlocks ? completePaths(Measured) : std::nullopt;
  const FlowProfile &Flow = Completed ? *Completed : Measured;
  // Always pass fdata, as YAML's hashes fit only one version of llvm-bolt.
  RewriteProfile Profile{Options.Scratch +
                             (Completed ? "/completed" : "/profile"),
                         {},
                         LaysOutBlocks};
  if (Error Err = writeAtomically(Profile.Path, [&](raw_ostream &OS) {
        writeAsFdata(Flow, OS);
        return Error::success();
      }))
    return Err;
  std::vector<uint64_t> Weights = Flow.weighFunctions();
  std::vector<FunctionId> Executed = Flow.listFunctions();
  std::erase_if(Executed,
                [&](FunctionId Id) { return isInPlt(Input.program(), Id); });
  for (FunctionId Id : Executed)
    Profile.Weights[Id] = Weights[Id];
  Rewriter Job(Input, Options, Profile, std::move(Executed));
  Expected<Attempt> Tried = attemptBestLayout(Job);
  if (!Tried)
    return Tried.takeError();
  Rewritten Result = Job.summarize(*Tried);
  Result.Contents = std::move(Tried->Output).takeContents();
  return Result;
}

/// Returns the local functions without an FDE, which are likely assembly. When
/// there is no profile, these are presumed to run even if nothing refers to
/// them.
static std::vector<FunctionId> listLocalAssembly(const Binary &Program) {
  FrameTable Frames = FrameTable::readEhFrame(Program.file());
  std::vector<FunctionId> Ids;
  for (auto [Id, Each] : llvm::enumerate(Program.functions()))
    if (Each.Ordinal && Each.Size && !Frames.find(Each.Address))
      Ids.push_back(Id);
  return Ids;
}

Expected<ByteBuffer> instrument(const InspectedBinary &Input,
                                const std::string &Prefix,
                                const BoltOptions &Options) {
  RewriteProfile None;
  return Rewriter(Input, Options, None, listLocalAssembly(Input.program()))
      .instrument(Prefix);
}

} // namespace zbrs
