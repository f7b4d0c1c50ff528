//===- Candidate.cpp - Has llvm-bolt rewrite the binary of a job ----------===//

#include "Candidate.h"

#include "ProfileFit.h"

#include "zbrs/Support/AtomicOutput.h"

#include "llvm/Support/FileSystem.h"

namespace zbrs {

static BoltOptions boltOptionsOf(const Job &Ctx, const BoltProgram &Bolt) {
  return {Bolt, Ctx.Options.BoltArgs, Ctx.Options.ShowsBoltLog, Ctx.Scratch,
          Ctx.Hooks.OnStep};
}

static uint64_t sumLoadedSections(const ElfFile &File) {
  uint64_t Size = 0;
  for (const Section &Each : File.sections())
    Size += Each.IsLoaded ? Each.Contents.size() : 0;
  return Size;
}

static Coverage measureCoverage(const Job &Ctx, const FunctionWeights &Weights,
                                const Rewritten &Output) {
  Coverage Result{.ProvenFunctions = Output.ProvenFunctions,
                  .ProvenInstructions = Output.ProvenInstructions,
                  .UnprovenFunctions = Output.Unproven.size()};
  auto ShareOf = [&](FunctionId Id) {
    auto Found = Weights.Counts.find(Id);
    return Found == Weights.Counts.end()
               ? 0
               : double(Found->second) /
                     double(std::max<uint64_t>(Weights.Total, 1));
  };
  auto List = [&](std::vector<FunctionId> Ids, auto ReasonOf) {
    constexpr size_t MaxListed = 50;
    std::ranges::stable_sort(Ids, std::greater(), ShareOf);
    std::vector<ListedFunction> Hottest;
    for (FunctionId Id : llvm::ArrayRef(Ids).take_front(MaxListed))
      Hottest.push_back({FunctionName(Ctx.program().function(Id).name()),
                         ShareOf(Id), ReasonOf(Id)});
    return Hottest;
  };

  std::vector<FunctionId> Unmoved, OnlyMoved;
  for (const auto &[Id, Each] : Output.Outcomes) {
    if (Each.Fate == Outcome::Kind::Retained) {
      Unmoved.push_back(Id);
      continue;
    }
    ++Result.MovedFunctions;
    Result.MovedShare += ShareOf(Id);
    if (Each.Fate == Outcome::Kind::LaidOut) {
      ++Result.LaidOutFunctions;
      Result.LaidOutShare += ShareOf(Id);
    } else if (!Each.Reason.empty()) {
      OnlyMoved.push_back(Id);
    }
  }
  auto Explain = [&](FunctionId Id) {
    const std::string &Reason = Output.Outcomes.at(Id).Reason;
    return Reason.empty() ? "llvm-bolt passed over it; " + Setting::BoltLog +
                                " may say why"
                          : Reason;
  };
  Result.Unmoved = List(Unmoved, Explain);
  Result.OnlyMoved = List(OnlyMoved, Explain);
  Result.Unproven = List(Output.Unproven, [&](FunctionId) {
    return "llvm-bolt may change code, with " + Setting::BoltArg + "=--" +
           Ctx.Options.BoltArgs.findCodeChange().str();
  });
  return Result;
}

Expected<Coverage> writeOptimised(const Job &Ctx, const BoltProgram &Bolt,
                                  const TrainedProfile &Profile) {
  Expected<FunctionWeights> Weights = weighFunctions(Ctx.program(), Profile);
  if (!Weights)
    return Weights.takeError();
  // From IP samples llvm-bolt guesses the edges, and blocks that are laid
  // out by those guesses can be slower than the compiler's. So can those
  // that are laid out by a few branches, which make hot code look cold.
  bool LaysOutBlocks = !Profile.HasIpSamples && !Profile.IsWeak;
  Expected<Rewritten> Output =
      rewrite(Ctx.Input, {Profile.Path, Weights->Counts, LaysOutBlocks},
              boltOptionsOf(Ctx, Bolt));
  if (!Output)
    return Output.takeError();
  if (Error Err = checkFit(Ctx, Profile, *Weights, Output->Log))
    return Err;
  if (const std::optional<Diagnostic> &Loss = Output->DebugInfoLoss)
    Ctx.Hooks.OnWarning(
        {"the output has no debug information: " + Loss->Message,
         Loss->Note.empty() ? "llvm-bolt does best with -gdwarf-4"
                            : Loss->Note});
  if (Error Err = writeAtomically(Ctx.Candidate, Output->Contents))
    return Err;

  Expected<std::unique_ptr<ElfFile>> File =
      ElfFile::open(llvm::MemoryBufferRef(Output->Contents, Ctx.Paths.Output));
  if (!File)
    return File.takeError();
  Coverage Result = measureCoverage(Ctx, *Weights, *Output);
  Result.SizeBefore = Ctx.contents().size();
  Result.SizeAfter = Output->Contents.size();
  Result.LoadedBefore = sumLoadedSections(*Ctx.File);
  Result.LoadedAfter = sumLoadedSections(**File);
  return Result;
}

Error writeInstrumented(const Job &Ctx, const BoltProgram &Bolt,
                        const std::string &Prefix,
                        const std::string &Placeholder) {
  auto Contents = instrument(Ctx.Input, Placeholder, boltOptionsOf(Ctx, Bolt));
  if (!Contents)
    return Contents.takeError();
  for (size_t At = 0; (At = Contents->find(Placeholder, At)) != StringRef::npos;
       At += Prefix.size())
    llvm::copy(Prefix, Contents->begin() + At);
  if (Error Err = writeAtomically(Ctx.Candidate, *Contents))
    return Err;
  namespace fs = llvm::sys::fs;
  if (std::error_code Code = fs::setPermissions(Ctx.Candidate, fs::owner_all))
    return failErrno(Code.value(), "cannot write '" + Ctx.Candidate + "'");
  if (Error Err = writeAtomically(Prefix, *Contents))
    return Err;
  if (std::error_code Code = fs::setPermissions(Prefix, fs::all_read))
    return failErrno(Code.value(), "cannot write '" + Prefix + "'");
  return Error::success();
}

} // namespace zbrs
