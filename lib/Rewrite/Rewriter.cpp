//===- Rewriter.cpp - Runs llvm-bolt until its output is proven -----------===//

#include "Rewriter.h"

#include "Equivalence/LoaderCheck.h"
#include "Repair/BoltInput.h"
#include "Repair/CounterHooks.h"
#include "Repair/LazyBinding.h"
#include "Repair/NoTrack.h"
#include "Repair/Repair.h"

#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/HugePages.h"
#include "zbrs/Support/ShellQuote.h"
#include "zbrs/Support/SignalRelay.h"

#include "llvm/Support/FileSystem.h"

namespace zbrs {

Rewriter::Rewriter(const InspectedBinary &Inspected, const BoltOptions &Options,
                   const RewriteProfile &Profile,
                   std::vector<FunctionId> Executed)
    : Options(Options), Profile(Profile), Program(Inspected.program()),
      References(Inspected.References) {
  Pinned = findPins(Program, References,
                    {.UpdatesDynamicLabels = Options.Program.Version >= 21,
                     .Executed = std::move(Executed)});
  for (auto [Id, Reason] : Pinned)
    Skipped[Id] = describe(Reason);
  Request = {.Input = Options.Scratch + "/input",
             .Output = Options.Scratch + "/output",
             .Profile = Profile.Path,
             .IsStatic = isStaticProgram(Input),
             .LaysOutBlocks = Profile.LaysOutBlocks,
             .AlignsForHugePages = canUseHugePages(),
             .FunctionAlignment = chooseAlignment(Program, References, Pinned),
             // A tracer overwrites the nops that these sections list.
             .KeepsNops = Input.findSection("__patchable_function_entries") ||
                          Input.findSection("__mcount_loc"),
             .MasksNoTrack =
                 !Profile.Path.empty() && !References.NoTrackBranches.empty()};
  // The sites that a tracer overwrites may be calls of mcount, through the PLT.
  Request.BypassesPlt = !Request.instruments() &&
                        !Input.findSection("__mcount_loc") &&
                        canBypassPlt(Program, References);
}

bool Rewriter::skip(FunctionId Id, const std::string &Reason) {
  size_t Before = Skipped.size();
  for (FunctionId Part : Program.fragmentsOf(Id))
    Skipped.try_emplace(Part, Reason);
  return Skipped.size() > Before;
}

void Rewriter::dropDebugInfo(Error Cause) {
  DebugInfoLoss = takeDiagnostic(std::move(Cause));
  Mask.reset();
}

/// Returns the input with its DWARF masked, or nothing if no DWARF is kept.
std::optional<ElfImage> Rewriter::maskDebugInfo() {
  std::optional<ElfImage> Masked;
  auto Has = [&](StringRef Name) { return Input.findSection(Name); };
  if (!Options.Arguments.findSwitch("update-debug-sections").value_or(true))
    return Masked;
  if (Has(".debug_info") || Has(".zdebug_info")) {
    if (Error Err = DebugInfoMask::apply(Input, Masked).moveInto(Mask))
      dropDebugInfo(std::move(Err));
  } else if (llvm::any_of(SeparateDebugSections, Has)) {
    dropDebugInfo(fail("it is in a separate file, which fits only the input",
                       "optimise the file that has it, and split the output"));
  }
  return Masked;
}

/// Whether aligning the new code to a huge page can pay off: the hot code fills
/// a huge page, or the program remaps its hot code to one at start-up.
bool Rewriter::canUseHugePages() const {
  uint64_t HotSize = 0;
  for (auto [Id, Count] : Profile.Weights)
    HotSize += Program.function(Id).Size;
  bool Remaps = Options.Arguments.findSwitch("hugify").value_or(false);
  llvm::cantFail(Input.forEachSymbol(
      [&](const Symbol &Sym) { Remaps |= Sym.Name == "__hot_start"; }));
  return Remaps || HotSize >= HugePageSize;
}

Error Rewriter::writeInput() {
  std::optional<ElfImage> Copy;
  if (!Request.instruments() && !IsTrial && !DebugInfoLoss)
    Copy = maskDebugInfo();
  if (!Copy)
    if (Error Err = ElfImage::copy(WithoutBti ? WithoutBti->file() : Input)
                        .moveInto(Copy))
      return Err;
  Request.UpdatesDebugInfo = Mask.has_value();
  if (Request.MasksNoTrack)
    maskNoTrack(References, *Copy);
  if (Request.BypassesPlt)
    lendDynamicFlags(*Copy);
  for (const GotCall &Call : References.GotCalls)
    if (FunctionId Caller = Program.place(Call.Place).Function;
        Profile.Weights.contains(Caller) && !Skipped.contains(Caller))
      relax(Call, *Copy);
  if (Error Err = adjustInput(Program, *Copy))
    return Err;
  std::map<FunctionId, std::string> Marks;
  for (auto [Id, Size] : Request.Padding)
    Marks[Id] = padMark(Size);
  for (FunctionId Id : llvm::make_first_range(Skipped))
    Marks[Id] = skipMark();
  if (Error Err = addMarks(Program, Marks, *Copy))
    return Err;
  if (Error Err = writeAtomically(Request.Input, Copy->contents()))
    return Err;
  // llvm-bolt rejects an input file without execute permission.
  namespace fs = llvm::sys::fs;
  if (std::error_code Code = fs::setPermissions(Request.Input, fs::owner_all))
    return failErrno(Code.value(), "cannot write '" + Request.Input + "'");
  return Error::success();
}

Expected<Attempt> Rewriter::runAndRepair(BoltLog &Log) {
  if (Error Err = writeInput())
    return Err;
  if (Error Err = runBolt(Options, Request, Log))
    return Err;
  Expected<ElfImage> Raw = ElfImage::read(Request.Output);
  if (!Raw)
    return Raw.takeError();
  if (Request.BypassesPlt)
    restoreDynamicFlags(Input, *Raw);
  Expected<MovedFunctions> Moved = findMovedFunctions(Program, Raw->file());
  if (!Moved)
    return Moved.takeError();
  Expected<ElfImage> Output = repairOutput(
      Program, References, std::move(*Raw), *Moved,
      {Mask ? &*Mask : nullptr, Options.Scratch, Request.instruments()});
  if (!Output)
    return Output.takeError();
  if (Mask)
    if (Error Err =
            Mask->check(Output->file(), *Moved, !findCodeChange().empty()))
      return Err;
  return Attempt{std::move(*Output), std::move(*Moved), std::move(Log)};
}

/// Skips the functions that the errors in \p Log name. Returns whether any of
/// them was not skipped before.
bool Rewriter::skipFailedFunctions(const BoltLog &Log) {
  llvm::StringMap<StringRef> Errors = Log.indexComplaints(/*ErrorsOnly=*/true);
  size_t Before = Skipped.size();
  for (auto [Id, Each] : llvm::enumerate(Program.functions()))
    if (StringRef Line = Errors.lookup(Each.name());
        !Each.isPlt() && !Line.empty())
      Skipped.try_emplace(Id, "llvm-bolt says: " + Line.str());
  return Skipped.size() > Before;
}

Error Rewriter::checkPins(const Attempt &Tried) const {
  for (const auto &[Id, Reason] : Skipped) {
    const Function &Each = Program.function(Id);
    auto Pin = Pinned.find(Id);
    if (Tried.Moved.contains(Each.Address) ||
        (Pin != Pinned.end() && Pin->second == PinReason::ReadAsData &&
         !asText(Tried.Output.file().bytesFrom(Each.Address))
              .starts_with(asText(Program.codeOf(Each)))))
      return fail(formatv("it has moved or changed '{0}', though {1}",
                          Each.name(), Reason));
  }
  return Error::success();
}

/// Verifies \p Tried. Returns false if functions that differ were added to
/// Skipped, so that llvm-bolt must run again.
Expected<bool> Rewriter::check(Attempt &Tried) {
  const ElfFile &Output = Tried.Output.file();
  if (Error Err = checkPins(Tried))
    return Err;
  if (Request.instruments()) {
    if (Error Err = checkLoaderTables(WithoutBti ? WithoutBti->file() : Input,
                                      Output, {.MayWriteCode = true}))
      return Err;
    return true;
  }

  bool MayChangeCode = !findCodeChange().empty();
  Expected<Proof> Proven =
      prove(Program, References, Output, Tried.Moved, MayChangeCode);
  if (!Proven)
    return Proven.takeError();
  constexpr size_t MaxNamed = 3;
  size_t Added = 0;
  for (const auto &[Id, Found] :
       Tried.Proven.emplace(std::move(*Proven)).Found) {
    if (Id == NoFunction || (MayChangeCode && Found.isInCode()) ||
        (AlignsByPadding && Found.What == Difference::Kind::Alignment))
      continue;
    std::string Reason = "when llvm-bolt moved it, " + describe(Found);
    skip(Id, Reason);
    if (++Added <= MaxNamed)
      Options.OnStep("will leave " + Program.function(Id).name() +
                     " in place: " + Reason);
  }
  if (Added > MaxNamed)
    Options.OnStep(formatv("will leave {0:N} more in place", Added - MaxNamed));
  // Retry first: a difference outside all functions may be caused by a function
  // that is now skipped.
  if (Added)
    return false;
  if (auto Rest = Tried.Proven->Found.find(NoFunction);
      Rest != Tried.Proven->Found.end())
    return fail(describe(Rest->second));
  return true;
}

Expected<Attempt> Rewriter::attempt() {
  // Skipping a function can keep llvm-bolt from moving the functions that it
  // refers to, so several runs may be needed.
  constexpr unsigned MaxRuns = 10;
  std::optional<Diagnostic> WithDebugInfo;
  for (unsigned Run = 1;; ++Run) {
    BoltLog Log;
    Expected<Attempt> Tried = runAndRepair(Log);
    bool MayRetry = Run < MaxRuns && !pendingInterrupt();
    if (!Tried) {
      Diagnostic Cause = takeDiagnostic(Tried.takeError());
      if (MayRetry && skipFailedFunctions(Log))
        continue;
      if (!MayRetry || !Mask) {
        // If dropping debug information did not help, report the first error.
        Cause = WithDebugInfo.value_or(Cause);
        return fail(Cause.Message, Cause.Note);
      }
      WithDebugInfo = Cause;
      dropDebugInfo(fail(Cause.Message));
      continue;
    }
    Expected<bool> IsProven = check(*Tried);
    if (IsProven && *IsProven)
      return Tried;
    if (IsProven && MayRetry)
      continue;
    return fail("llvm-bolt's output is not safe to run: " +
                    (IsProven ? "each try has new differences"
                              : takeDiagnostic(IsProven.takeError()).Message),
                Options.Arguments.Words.empty()
                    ? "try another version of llvm-bolt, with " +
                          Setting::Bolt + ", or another linker"
                    : "leave out each " + Setting::BoltArg + " in turn");
  }
}

Rewritten Rewriter::summarize(const Attempt &Tried) const {
  Rewritten Result{
      .BoltFlags = shellQuoteAll(chooseBoltFlags(Options.Arguments, Request)),
      .CodeChange = findCodeChange(),
      .DebugInfoLoss = DebugInfoLoss,
      .StaleShare = Tried.Log.findFigure(
                        "\\(([0-9.]+)%\\) belong to functions with invalid") /
                    100};
  const auto &[Map, Found] = *Tried.Proven;
  for (FunctionId Id = 0; Id < Program.functions().size(); ++Id)
    if (const MappedFunction *Mapped = Map.find(Id); Found.contains(Id)) {
      Result.Unproven.push_back(Id);
    } else if (Mapped) {
      ++Result.ProvenFunctions;
      Result.ProvenInstructions += Mapped->Instructions;
    }

  llvm::BitVector IsReordered = Map.findReordered();
  auto Complaints = Tried.Log.indexComplaints(/*ErrorsOnly=*/false);
  std::string AboutJumps = Tried.Log.findJumpComplaints();
  double Total = 0;
  for (auto [Id, Weight] : Profile.Weights)
    Total += double(Weight);
  for (auto [Id, Weight] : Profile.Weights) {
    Outcome &Entry = Result.Outcomes[Id];
    Entry.Share = double(Weight) / std::max(Total, 1.0);
    for (FunctionId Part : Program.fragmentsOf(Id)) {
      std::string Name = Program.function(Part).name();
      if (Map.find(Id) && !IsReordered[Id] &&
          References.Traits[Part].HasIndirectJump &&
          StringRef(AboutJumps).contains(Name))
        Entry.Reason =
            "llvm-bolt cannot tell where an indirect jump in it leads";
      else if (Entry.Reason.empty() && Complaints.contains(Name))
        // BinaryContext::skipMarkedFragments gives no cause.
        Entry.Reason = Complaints[Name].starts_with("Ignoring " + Name)
                           ? "a jump table leads from it into the cold part "
                             "that GCC split off"
                           : "llvm-bolt says: " + Complaints[Name].str();
    }
    if (auto Skip = Skipped.find(Id); Skip != Skipped.end())
      Entry.Reason = Skip->second;
    // A function whose blocks were not reordered counts as laid out unless a
    // reason is known, as its order may already have been the best.
    bool IsLaidOut =
        IsReordered[Id] || (Profile.LaysOutBlocks && Entry.Reason.empty());
    Entry.Fate = !Map.find(Id) ? Outcome::Kind::Retained
                 : IsLaidOut   ? Outcome::Kind::LaidOut
                               : Outcome::Kind::OnlyMoved;
  }
  return Result;
}

Expected<ByteBuffer> Rewriter::instrument(const std::string &Prefix) {
  Request.ProfilePrefix = Prefix;
  if (Input.architecture() == Architecture::AArch64) {
    if (Error Err = ElfImage::copy(Input).moveInto(WithoutBti))
      return Err;
    clearBtiProperty(*WithoutBti);
  }
  Expected<Attempt> Tried = attempt();
  if (!Tried)
    return Tried.takeError();
  if (Error Err = hookCounters(Program, Tried->Output, Prefix))
    return Err;
  return std::move(Tried->Output).takeContents();
}

} // namespace zbrs
