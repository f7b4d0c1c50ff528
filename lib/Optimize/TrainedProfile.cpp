//===- TrainedProfile.cpp - The profile that llvm-bolt is fed -------------===//

#include "TrainedProfile.h"

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Formats/Bolt/FdataWriter.h"
#include "zbrs/Formats/OutputFormat.h"
#include "zbrs/Input/InputFile.h"
#include "zbrs/Support/AtomicOutput.h"

namespace zbrs {

/// A call counts for both functions, or a leaf would seem never to run.
static NamedCounts countByName(const FdataProfile &Source) {
  std::vector<uint64_t> Sums(Source.names().size());
  auto Add = [&](FdataLocation Place, uint64_t Count) {
    if (Place.isKnown())
      Sums[Place.Name] = llvm::SaturatingAdd(Sums[Place.Name], Count);
  };
  for (const BranchRecord &Edge : Source.branches()) {
    Add(Edge.From, Edge.Count);
    if (Edge.To.Name != Edge.From.Name)
      Add(Edge.To, Edge.Count);
  }
  for (const SampleRecord &Sample : Source.samples())
    Add(Sample.At, Sample.Count);
  NamedCounts Counts;
  for (auto [Name, Sum] : llvm::zip(Source.names(), Sums))
    Counts.emplace_hint(Counts.end(), Name, Sum);
  return Counts;
}

static NamedCounts countByName(const YamlProfile &Source) {
  NamedCounts Counts;
  for (const YamlFunction &Function : Source.Functions) {
    uint64_t &Sum = Counts[Function.Name];
    Sum = llvm::SaturatingAdd(Sum, Function.Executions);
    for (const YamlBlock &Block : Function.Blocks) {
      Sum = llvm::SaturatingAdd(Sum, Block.Samples);
      for (const YamlSuccessor &Edge : Block.Successors)
        Sum = llvm::SaturatingAdd(Sum, Edge.Count);
      for (const YamlCall &Call : Block.Calls)
        Sum = llvm::SaturatingAdd(Sum, Call.Count);
    }
  }
  return Counts;
}

NamedCounts countByName(const AnyProfile &Source) {
  return std::visit([](const auto &Each) { return countByName(Each); }, Source);
}

uint64_t sumOf(const NamedCounts &Counts) {
  uint64_t Sum = 0;
  for (const auto &[Name, Count] : Counts)
    Sum = llvm::SaturatingAdd(Sum, Count);
  return Sum;
}

bool isTiny(const Job &Ctx, uint64_t Counts) {
  if (Counts >= FewestCounts)
    return false;
  Ctx.Hooks.OnStep(formatv("amount of data: too little. The profile's counts "
                           "add up to {0:N}, and it takes {1:N}.",
                           Counts, FewestCounts));
  return true;
}

static Error store(const FdataProfile &Fdata, std::string Path,
                   TrainedProfile &Profile) {
  Profile.Path = std::move(Path);
  Profile.CountsByName = countByName(Fdata);
  return writeAtomically(Profile.Path, [&](raw_ostream &OS) {
    writeFdata(Fdata, OS);
    return Error::success();
  });
}

Expected<TrainedProfile> storeProfile(const Job &Ctx,
                                      const FdataProfile &Fdata) {
  TrainedProfile Stored;
  if (Error Err = store(Fdata, Ctx.scratchFile("profile"), Stored))
    return Err;
  return Stored;
}

Expected<PlacedProfile> placeProfile(const TrainedProfile &Profile,
                                     GraphSet &Graphs) {
  Expected<AnyProfile> Read = InputFile(Profile.Path).readProfile();
  return Read ? toFlow(*Read, Graphs) : Read.takeError();
}

Expected<TrainedProfile> completeProfile(const Job &Ctx,
                                         TrainedProfile Measured) {
  InputFile File(Measured.Path);
  if (Measured.HasIpSamples || Measured.IsWeak ||
      File.kind() != InputKind::Fdata)
    return Measured;
  Expected<AnyProfile> Read = File.readProfile();
  if (!Read)
    return Read.takeError();
  GraphSet Graphs(Ctx.program());
  auto Completed = completePaths(std::get<FdataProfile>(*Read), Graphs);
  if (!Completed)
    return Completed.takeError();
  if (*Completed)
    if (Error Err = store(**Completed, Ctx.scratchFile("completed"), Measured))
      return Err;
  return Measured;
}

Error addYaml(const Job &Ctx, const FlowProfile &Flow,
              TrainedProfile &Profile) {
  if (!Ctx.Paths.SavesYaml)
    return Error::success();
  Profile.YamlPath = Ctx.scratchFile("profile.yaml");
  return findOutputFormat("yaml")->save(Flow, Profile.YamlPath);
}

Error addToSourceProfile(const Job &Ctx, const FlowProfile &Flow) {
  if (!Ctx.BySource)
    return Error::success();
  std::vector<Diagnostic> Warnings;
  Error Err = Ctx.BySource->add(Flow, Warnings);
  llvm::for_each(Warnings, Ctx.Hooks.OnWarning);
  return Err;
}

Expected<TrainedProfile> storeProfile(const Job &Ctx, const FlowProfile &Flow) {
  Expected<TrainedProfile> Stored = storeProfile(Ctx, toFdata(Flow));
  if (!Stored)
    return Stored;
  Stored->HasIpSamples = Flow.hasIpSamples();
  if (Error Err = addYaml(Ctx, Flow, *Stored))
    return Err;
  if (Error Err = addToSourceProfile(Ctx, Flow))
    return Err;
  Stored->IsInSourceProfile = true;
  return Stored;
}

} // namespace zbrs
