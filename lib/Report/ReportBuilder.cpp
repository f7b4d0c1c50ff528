//===- ReportBuilder.cpp - From a profile to its report -------------------===//

#include "zbrs/Report/ReportBuilder.h"

#include "BlockMoves.h"
#include "FunctionListing.h"

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/Saturating.h"

#include <map>

namespace zbrs {

namespace {

class ReportBuilder {
public:
  ReportBuilder(const FlowProfile &Profile, const ReportDepth &Depth,
                BinaryReport &Report)
      : Profile(Profile), Depth(Depth), Report(Report) {}

  Error addFunctions();
  void addBranches();
  void addLayouts(const Binary *Optimised);

private:
  std::vector<uint64_t> weighFunctions() const;
  Expected<std::vector<FunctionId>>
  findNamed(std::span<const FunctionId> Sampled) const;
  void addCalls(std::span<const FunctionId> Listed);
  std::optional<double> shareTaken(const BlockMoves *Moves) const;

  const FlowProfile &Profile;
  const ReportDepth &Depth;
  BinaryReport &Report;
  const Binary &Program = Profile.program();
  std::vector<EdgeCount> Edges = Profile.listBlockEdges();
  BranchCounter Branches{Profile, Edges};
  BlockCounts Blocks = countBlockRuns(Profile);
};

} // namespace

/// Keeps the \p Top of \p Items that rank highest; ties stay in their order.
static void keepHottest(auto &Items, size_t Top, auto RankOf) {
  auto IsHotter = [&](const auto &A, const auto &B) {
    return std::pair(RankOf(B), A) < std::pair(RankOf(A), B);
  };
  Top = std::min(Top, Items.size());
  std::partial_sort(Items.begin(), Items.begin() + Top, Items.end(), IsHotter);
  Items.resize(Top);
}

std::vector<uint64_t> ReportBuilder::weighFunctions() const {
  std::vector<uint64_t> Weights(Program.functions().size());
  for (const auto &[At, Count, InHalf] : Profile.IpSamples)
    addSaturating(Weights[At.Function], Count);
  for (const EdgeCount &Edge : Edges)
    if (Edge.To.isKnown())
      addSaturating(Weights[Edge.To.Function], Edge.Count);
  return Weights;
}

Expected<std::vector<FunctionId>>
ReportBuilder::findNamed(std::span<const FunctionId> Sampled) const {
  std::vector<FunctionId> Found;
  for (const std::string &Wanted : Depth.Functions) {
    size_t Before = Found.size();
    llvm::copy_if(Sampled, std::back_inserter(Found), [&](FunctionId Id) {
      FunctionName Name(Program.function(Id).name());
      std::string Address = formatv("{0:x}", raw(Program.function(Id).Address));
      return llvm::is_contained<StringRef>({Address, Name.Short, Name.Whole,
                                            Name.Symbol,
                                            Program.function(Id).Stem},
                                           Wanted) ||
             StringRef(Name.Short).ends_with("::" + Wanted);
    });
    if (Found.size() == Before)
      return fail("no function that has counts is named '" + Wanted + "'",
                  "give its name in the report, the end of that after a '::', "
                  "or its address");
  }
  return Found;
}

void ReportBuilder::addCalls(std::span<const FunctionId> Listed) {
  struct Partners {
    std::map<FunctionId, uint64_t> Callers, Callees;
  };
  std::map<FunctionId, Partners> ByFunction;
  for (auto [Id, Hot] : llvm::zip(Listed, Report.Functions))
    if (Depth.IsForPage || !Hot.Blocks.empty())
      ByFunction[Id];
  for (const auto &[From, To, Count, Mispredicted, InHalf] : Profile.Branches) {
    if (To.Offset || !Count || ByFunction.empty())
      continue;
    // A loop may go back to the start of its function.
    if (From.Function == To.Function)
      if (const Transfer *Here =
              Profile.graphOf(To.Function).transferAt(From.Offset);
          !Here || !isCall(Here->Kind))
        continue;
    if (auto Callee = ByFunction.find(To.Function); Callee != ByFunction.end())
      addSaturating(Callee->second.Callers[From.Function], Count);
    if (auto Caller = ByFunction.find(From.Function);
        Caller != ByFunction.end())
      addSaturating(Caller->second.Callees[To.Function], Count);
  }
  auto Describe = [&](const std::map<FunctionId, uint64_t> &Calls) {
    std::vector<std::pair<FunctionId, uint64_t>> Hottest(Calls.begin(),
                                                         Calls.end());
    keepHottest(Hottest, Depth.IsForPage ? CallPartners::Shown : SIZE_MAX,
                [](auto Call) { return Call.second; });
    CallPartners Described{.Total = Calls.size()};
    for (auto [Id, Count] : Hottest)
      Described.Hottest.push_back(describePartner(Program, Id, Count));
    return Described;
  };
  for (auto [Id, Hot] : llvm::zip(Listed, Report.Functions)) {
    Hot.Callers = Describe(ByFunction[Id].Callers);
    Hot.Callees = Describe(ByFunction[Id].Callees);
  }
}

Error ReportBuilder::addFunctions() {
  std::vector<uint64_t> Weights = weighFunctions();
  std::vector<FunctionId> Listed;
  for (auto [Id, Weight] : llvm::enumerate(Weights))
    if (Weight) {
      Listed.push_back(Id);
      addSaturating(Report.TotalWeight, Weight);
    }
  Report.SampledFunctions = Listed.size();
  Expected<std::vector<FunctionId>> Named = findNamed(Listed);
  if (!Named)
    return Named.takeError();
  auto WeightOf = [&](FunctionId Id) { return Weights[Id]; };
  keepHottest(Listed, Depth.Top, WeightOf);
  for (FunctionId Id : *Named)
    if (!llvm::is_contained(Listed, Id))
      Listed.push_back(Id);
  keepHottest(Listed, Listed.size(), WeightOf);

  // A function that is asked for by name is shown whole.
  constexpr size_t MaxInstructions = 400;
  for (auto [Rank, Id] : llvm::enumerate(Listed)) {
    const Function &Owner = Program.function(Id);
    HotFunction &Hot = Report.Functions.emplace_back(HotFunction{
        FunctionName(Owner.name()), Owner.Address, Owner.Size, Weights[Id]});
    if (bool IsNamed = llvm::is_contained(*Named, Id);
        IsNamed || Rank < Depth.Inside)
      Hot.Blocks = listBlocks(Profile, Id, Blocks[Id], Branches,
                              IsNamed ? SIZE_MAX : MaxInstructions);
  }
  addCalls(Listed);
  return Error::success();
}

static HotBranch::Type typeOf(TransferKind Kind) {
  switch (Kind) {
  case TransferKind::Conditional:
    return HotBranch::Type::Conditional;
  case TransferKind::IndirectJump:
    return HotBranch::Type::IndirectJump;
  case TransferKind::Call:
    return HotBranch::Type::Call;
  case TransferKind::IndirectCall:
    return HotBranch::Type::IndirectCall;
  default:
    return HotBranch::Type::Jump;
  }
}

void ReportBuilder::addBranches() {
  std::vector<
      std::tuple<FunctionId, const Transfer *, const BranchCounter::Tally *>>
      All;
  Branches.forEach([&](FunctionId Id, const Transfer &Branch, const auto &Sum) {
    All.emplace_back(Id, &Branch, &Sum);
  });
  keepHottest(All, Depth.Top,
              [](const auto &Each) { return std::get<2>(Each)->Executions; });
  for (auto [Id, Branch, Sum] : All) {
    const Function &Owner = Program.function(Id);
    Report.Branches.push_back(
        {Owner.Address + Branch->Offset, FunctionName(Owner.name()),
         Branch->Offset, typeOf(Branch->Kind), Sum->Executions, Sum->Taken,
         Branches.takenRatio(*Branch, *Sum),
         Report.HasMispredicts ? std::optional(Sum->Mispredicted)
                               : std::nullopt});
  }
}

std::optional<double> ReportBuilder::shareTaken(const BlockMoves *Moves) const {
  double Taken = 0, Executions = 0;
  Branches.forEach([&](FunctionId Id, const Transfer &Branch, const auto &Sum) {
    if (!Branches.takenRatio(Branch, Sum))
      return;
    Taken += double(Moves ? Moves->countTaken(Id, Branch, Sum) : Sum.Taken);
    Executions += double(Sum.Executions);
  });
  return Executions > 0 ? std::optional(Taken / Executions) : std::nullopt;
}

void ReportBuilder::addLayouts(const Binary *Optimised) {
  std::vector<ReportedRange> Ranges = listRanges(Profile, Blocks);
  CodeLayout &Now =
      Report.Layout = {measureFootprint(Ranges), shareTaken(nullptr)};
  if (Depth.IsForPage)
    Now.Heat = measureHeat(Ranges, Program.file(), Program);
  if (Optimised && Report.Rewritten && !Now.Heat.empty()) {
    BlockMoves Moves(Profile, *Optimised);
    std::vector<ReportedRange> Moved = Moves.move(Ranges);
    Report.Rewritten->After = {measureFootprint(Moved), shareTaken(&Moves),
                               measureHeat(Moved, Optimised->file(), Program,
                                           Now.Heat.front().CellSize)};
  }
  Report.Packed = measurePacked(std::move(Ranges));
}

/// Adds its address to each short name that several functions have, as the
/// instances of a template do.
static void distinguishNames(BinaryReport &Report) {
  llvm::StringMap<std::multimap<LinkAddress, FunctionName *>> Uses;
  auto AddPartner = [&](CallPartner &Other) {
    if (Other.Address)
      Uses[Other.Name.Short].emplace(*Other.Address, &Other.Name);
  };
  for (HotFunction &Hot : Report.Functions) {
    Uses[Hot.Name.Short].emplace(Hot.Address, &Hot.Name);
    llvm::for_each(Hot.Callers.Hottest, AddPartner);
    llvm::for_each(Hot.Callees.Hottest, AddPartner);
    for (ListedBlock &Block : Hot.Blocks)
      for (ListedInstruction &Inst : Block.Code)
        if (Inst.Callee)
          AddPartner(*Inst.Callee);
  }
  for (HotBranch &Hot : Report.Branches)
    Uses[Hot.Function.Short].emplace(LinkAddress(raw(Hot.Address) - Hot.Offset),
                                     &Hot.Function);
  for (const auto &[Short, Names] : Uses)
    if (Names.begin()->first != Names.rbegin()->first)
      for (auto [Address, Name] : Names)
        Name->Short += formatv(" @{0:x}", raw(Address));
}

Error addProfile(const FlowProfile &Profile, const ReportDepth &Depth,
                 BinaryReport &Report, const Binary *Optimised) {
  Report.BinaryPath = Profile.program().file().path();
  Report.BinaryId = Profile.program().file().buildId().toHex();
  Report.Quality = Profile.Quality;
  Report.HasMispredicts = Profile.HasMispredicts;
  Report.HasIpSamples = Profile.hasIpSamples();
  Report.IsOptimised = Profile.program().isOptimised();
  // Placing IP samples has needed no graphs.
  if (Profile.hasIpSamples() && !Profile.IsTranslated)
    Profile.Graphs->build(Profile.listFunctions());
  ReportBuilder Builder(Profile, Depth, Report);
  if (Error Err = Builder.addFunctions())
    return Err;
  // The offsets are then those of another file.
  if (Profile.IsTranslated)
    return Error::success();
  Builder.addBranches();
  distinguishNames(Report);
  Builder.addLayouts(Optimised);
  return Error::success();
}

} // namespace zbrs
