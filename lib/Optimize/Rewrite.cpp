//===- Rewrite.cpp - From a profile to a checked output -------------------===//

#include "Rewrite.h"

#include "Bolt.h"
#include "ProfileFit.h"

#include "zbrs/Elf/Unwind.h"
#include "zbrs/Report/Names.h"
#include "zbrs/Rewrite/CounterHooks.h"
#include "zbrs/Rewrite/OutputCheck.h"
#include "zbrs/Rewrite/Pins.h"
#include "zbrs/Rewrite/Repair.h"
#include "zbrs/Rewrite/Rewritable.h"
#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/HugePages.h"
#include "zbrs/Support/SignalRelay.h"

#include "llvm/Support/FileSystem.h"

namespace zbrs {
namespace {

struct Attempt {
  ElfImage Output;
  MovedFunctions Moved;
  BoltLog Log;
};

class Rewriter {
public:
  Rewriter(const Job &Ctx, const BoltProgram &Bolt, FunctionWeights Weights,
           Pins Pinned)
      : Ctx(Ctx), Bolt(Bolt), Weights(std::move(Weights)),
        Pinned(std::move(Pinned)) {}

  Expected<Coverage> optimize(const TrainedProfile &Profile);
  Error instrument(const std::string &Prefix);

private:
  std::optional<ElfImage> maskDebugInfo();
  Error prepare();
  void dropDebugInfo(Error Cause);
  bool canUseHugePages() const;
  std::vector<std::string> listSkipped() const;
  bool skipFailedFunction(const BoltLog &Log);
  std::optional<FunctionId> findBrokenPin(const Attempt &Tried) const;
  Expected<Attempt> attemptOnce(BoltLog &Log);
  Expected<Attempt> attempt();
  Coverage measure(const Attempt &Tried) const;

  const Job &Ctx;
  const BoltProgram &Bolt;
  const Binary &Program = Ctx.program();
  const ElfFile &Input = Program.file();
  FunctionWeights Weights;
  Pins Pinned;
  /// The functions on which llvm-bolt has failed, with its words.
  std::map<FunctionId, std::string> Refused;
  BoltRequest Request;
  std::optional<DebugInfoMask> Mask;
  std::optional<Diagnostic> DebugInfoLoss;
  /// llvm-bolt tries each name on each function, so it gets few if it can.
  bool SkipsAllPins = Input.architecture() != Architecture::X86;
};

} // namespace

Expected<InspectedBinary> inspectBinary(const ElfFile &File) {
  if (Error Err = checkRewritable(File))
    return Err;
  if (Error Err = checkRepairable(File))
    return Err;
  InspectedBinary Result;
  if (Error Err = Binary::load(File).moveInto(Result.Program))
    return Err;
  const Binary &Program = *Result.Program;
  if (Error Err = findCodeReferences(Program).moveInto(Result.References))
    return Err;
  Expected<Pins> Pinned = findPins(Program, Result.References, {});
  if (!Pinned)
    return Pinned.takeError();
  const Section *Text = File.findSection(".text");
  for (auto [Id, Each] : llvm::enumerate(Program.functions()))
    if (Text && Text->contains(Each.Address) && !Pinned->contains(Id))
      return Result;
  if (Pinned->empty())
    return Result;
  auto [Id, Reason] = *std::next(Pinned->begin(), Pinned->size() / 2);
  return fail(formatv("no function of '{0}' can move; as for '{1}', {2}",
                      File.path(),
                      FunctionName(Program.function(Id).name()).Short,
                      describe(Reason)),
              "a program that needs to know where its code lies can ask "
              "dl_iterate_phdr(), rather than symbols such as etext");
}

static Error writeProgram(const std::string &Path, StringRef Contents) {
  if (Error Err = writeAtomically(Path, Contents))
    return Err;
  if (auto Code = llvm::sys::fs::setPermissions(Path, llvm::sys::fs::owner_all))
    return failErrno(Code.value(), "cannot write '" + Path + "'");
  return Error::success();
}

void Rewriter::dropDebugInfo(Error Cause) {
  DebugInfoLoss = takeDiagnostic(std::move(Cause));
  Mask.reset();
}

/// Returns nothing if there is no debug information to keep.
std::optional<ElfImage> Rewriter::maskDebugInfo() {
  std::optional<ElfImage> Masked;
  auto Has = [&](StringRef Name) { return Input.findSection(Name); };
  if (!findBoltSwitch(Ctx.Options, "update-debug-sections").value_or(true))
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

Error Rewriter::prepare() {
  Request.Output = Ctx.scratchFile("output");
  // The program writes over these nops as it runs.
  Request.KeepsNops = Input.findSection("__patchable_function_entries") ||
                      Input.findSection("__mcount_loc");
  Request.AlignsForHugePages = canUseHugePages();
  std::optional<ElfImage> Copy;
  if (Request.Profile)
    Copy = maskDebugInfo();
  if (!Copy)
    if (Error Err = ElfImage::adopt(Input.image().getBuffer(), Input.path())
                        .moveInto(Copy))
      return Err;
  adjustSymbols(*Copy);
  Request.Input = Ctx.scratchFile("input");
  // llvm-bolt takes only a file that can be executed.
  return writeProgram(Request.Input, Copy->contents());
}

/// The kernel maps a huge page only where the code fills one. A program can
/// also copy its hot code to one, which needs the same alignment.
bool Rewriter::canUseHugePages() const {
  uint64_t HotSize = 0;
  for (auto [Id, Count] : Weights.Counts)
    HotSize += Program.function(Id).Size;
  bool Remaps = findBoltSwitch(Ctx.Options, "hugify").value_or(false);
  llvm::cantFail(Input.forEachSymbol(
      [&](const Symbol &Sym) { Remaps |= Sym.Name == "__hot_start"; }));
  return Remaps || HotSize >= HugePageSize;
}

std::vector<std::string> Rewriter::listSkipped() const {
  std::vector<std::string> Names;
  for (auto [Id, Reason] : Pinned)
    if (SkipsAllPins || Weights.Counts.contains(Id))
      Names.push_back(Program.function(Id).name());
  for (const auto &[Id, Complaint] : Refused)
    Names.push_back(Program.function(Id).name());
  return Names;
}

/// Returns whether an error in \p Log names a function that is not yet skipped.
bool Rewriter::skipFailedFunction(const BoltLog &Log) {
  std::vector<StringRef> Words = Log.listWordsOfErrors();
  llvm::sort(Words);
  size_t Before = Refused.size();
  for (auto [Id, Each] : llvm::enumerate(Program.functions()))
    if (std::string Name = Each.name();
        !Each.isPlt() && std::ranges::binary_search(Words, StringRef(Name)))
      Refused.emplace(Id, Log.findComplaint(Name));
  return Refused.size() > Before;
}

std::optional<FunctionId> Rewriter::findBrokenPin(const Attempt &Tried) const {
  for (auto [Id, Reason] : Pinned) {
    const Function &Each = Program.function(Id);
    Bytes Was = Program.codeOf(Each),
          Is = Tried.Output.file().bytesFrom(Each.Address);
    if (Tried.Moved.contains(Each.Address) ||
        (Reason == PinReason::ReadAsData &&
         !asText(Is).starts_with(asText(Was))))
      return Id;
  }
  return std::nullopt;
}

Expected<Attempt> Rewriter::attemptOnce(BoltLog &Log) {
  Request.Skipped = listSkipped();
  Request.UpdatesDebugInfo = Mask.has_value();
  if (Error Err = runBolt(Ctx, Bolt, Request, Log))
    return Err;
  Expected<std::unique_ptr<ElfFile>> Raw = ElfFile::open(Request.Output);
  if (!Raw)
    return Raw.takeError();
  Expected<MovedFunctions> Moved = findMovedFunctions(Input, **Raw);
  if (!Moved)
    return Moved.takeError();
  Expected<ElfImage> Output = repairOutput(
      Input, **Raw, *Moved, {Mask ? &*Mask : nullptr, Ctx.Scratch});
  if (!Output)
    return Output.takeError();
  bool MayInline = llvm::any_of(Ctx.Options.BoltArgs, [](StringRef Word) {
    return Word.contains("inline");
  });
  if (Mask)
    if (Error Err = Mask->check(Output->file(), *Moved, MayInline))
      return Err;
  return Attempt{std::move(*Output), std::move(*Moved), Log};
}

Expected<Attempt> Rewriter::attempt() {
  constexpr unsigned MaxRuns = 10;
  std::optional<Diagnostic> WithDebugInfo;
  for (unsigned Run = 1;; ++Run) {
    BoltLog Log;
    Expected<Attempt> Tried = attemptOnce(Log);
    if (!Tried) {
      Diagnostic Cause = takeDiagnostic(Tried.takeError());
      bool MayRetry = Run < MaxRuns && !pendingInterrupt();
      if (MayRetry && skipFailedFunction(Log))
        continue;
      if (!MayRetry || !Mask) {
        // If it fails without debug information too, that was not the cause.
        Cause = WithDebugInfo.value_or(Cause);
        return fail(Cause.Message, Cause.Note);
      }
      WithDebugInfo = Cause;
      dropDebugInfo(fail(Cause.Message));
      continue;
    }
    std::optional<FunctionId> Broken = findBrokenPin(*Tried);
    if (Broken && !std::exchange(SkipsAllPins, true))
      continue;
    Error Err = Broken
                    ? fail(formatv("it has moved or changed '{0}', though {1}",
                                   Program.function(*Broken).name(),
                                   describe(Pinned.at(*Broken))))
                    : checkOutput(Input, Tried->Output.file(), Tried->Moved,
                                  /*HasCounters=*/!Request.Profile);
    if (!Err)
      return Tried;
    return fail("llvm-bolt's output is not safe to run: " +
                    takeDiagnostic(std::move(Err)).Message,
                Ctx.Options.BoltArgs.empty()
                    ? "try another version of llvm-bolt, with " +
                          Setting::Bolt + ", or another linker"
                    : "leave out each " + Setting::BoltArg + " in turn");
  }
}

static uint64_t sumLoadedSections(const ElfFile &File) {
  uint64_t Size = 0;
  for (const Section &Each : File.sections())
    Size += Each.IsLoaded ? Each.Contents.size() : 0;
  return Size;
}

Coverage Rewriter::measure(const Attempt &Tried) const {
  Coverage Result;
  std::vector<std::pair<uint64_t, FunctionId>> Left;
  auto ShareOf = [&](uint64_t Count) {
    return double(Count) / double(std::max<uint64_t>(Weights.Total, 1));
  };
  for (auto [Id, Count] : Weights.Counts) {
    if (Tried.Moved.contains(Program.function(Id).Address)) {
      ++Result.MovedFunctions;
      Result.MovedShare += ShareOf(Count);
    } else {
      Left.emplace_back(Count, Id);
    }
  }
  constexpr size_t MaxListed = 50;
  std::ranges::sort(Left, std::greater());
  for (auto [Count, Id] : llvm::ArrayRef(Left).take_front(MaxListed)) {
    std::string Name = Program.function(Id).name();
    StringRef Complaint =
        Refused.contains(Id) ? Refused.at(Id) : Tried.Log.findComplaint(Name);
    Result.Unmoved.push_back(
        {FunctionName(Name), ShareOf(Count),
         Pinned.contains(Id) ? describe(Pinned.at(Id)).str()
         : Complaint.empty() ? "llvm-bolt passed over it; " + Setting::BoltArg +
                                   "=-v=1 " + Setting::BoltLog + " says why"
                             : ("llvm-bolt says: " + Complaint).str()});
  }
  return Result;
}

Error Rewriter::instrument(const std::string &Prefix) {
  Request.ProfilePrefix = Prefix;
  Request.IsStatic = isStaticProgram(Input);
  SkipsAllPins = true;
  if (Error Err = prepare())
    return Err;
  Expected<Attempt> Tried = attempt();
  if (!Tried)
    return Tried.takeError();
  if (Error Err = hookCounters(Program, Tried->Output, Prefix))
    return Err;
  return writeProgram(Ctx.Candidate, Tried->Output.contents());
}

Expected<Coverage> Rewriter::optimize(const TrainedProfile &Profile) {
  Request.Profile = &Profile;
  if (Error Err = prepare())
    return Err;
  Expected<Attempt> Tried = attempt();
  if (!Tried)
    return Tried.takeError();
  if (Error Err = checkFit(Ctx, Profile, Weights, Tried->Log))
    return Err;

  // A function that moves needs a jump at each old entry, for the code that is
  // not rewritten. The labels of an interpreter can lie too close for that.
  uint64_t Unpatched = 0;
  for (auto [Id, Count] : Weights.Counts)
    if (const Function &Each = Program.function(Id);
        Count > Weights.Total / 1000 && !Tried->Moved.contains(Each.Address) &&
        Tried->Log.findComplaint(Each.name()).contains("patch"))
      Unpatched += Count;
  if (Unpatched > Weights.Total / 100 && !findBoltArg(Ctx.Options, "lite")) {
    Request.RewritesAll = SkipsAllPins = true;
    std::optional<Diagnostic> EarlierLoss = DebugInfoLoss;
    std::optional<Attempt> Second = llvm::expectedToStdOptional(attempt());
    if (Second && measure(*Second).MovedShare > measure(*Tried).MovedShare)
      *Tried = std::move(*Second);
    else
      DebugInfoLoss = EarlierLoss;
  }

  if (DebugInfoLoss)
    Ctx.Hooks.OnWarning(
        {"the output has no debug information: " + DebugInfoLoss->Message,
         DebugInfoLoss->Note.empty() ? "llvm-bolt does best with -gdwarf-4"
                                     : DebugInfoLoss->Note});
  if (Error Err = writeAtomically(Ctx.Candidate, Tried->Output.contents()))
    return Err;
  Coverage Result = measure(*Tried);
  Result.SizeBefore = Input.image().getBufferSize();
  Result.SizeAfter = Tried->Output.contents().size();
  Expected<std::unique_ptr<ElfFile>> Output = ElfFile::open(Ctx.Candidate);
  if (!Output)
    return Output.takeError();
  Result.LoadedBefore = sumLoadedSections(Input);
  Result.LoadedAfter = sumLoadedSections(**Output);
  return Result;
}

/// \p Executed is a range of FunctionId.
static Expected<Pins> findPins(const BoltProgram &Bolt,
                               const InspectedBinary &Input,
                               const auto &Executed) {
  PinOptions Options{.UpdatesDynamicLabels = Bolt.Version >= 21};
  Options.Executed.resize(Input.Program->functions().size());
  for (FunctionId Id : Executed)
    Options.Executed.set(Id);
  return findPins(*Input.Program, Input.References, Options);
}

/// With no profile to say what runs though nothing refers to it, that is
/// presumed of local functions with no unwind entry, as they are written in
/// assembly.
static std::vector<FunctionId> listLocalAssembly(const Binary &Program) {
  std::set<LinkAddress> Unwound;
  for (const FrameRange &Frame : readFrameRanges(Program.file()))
    Unwound.insert(Frame.Start);
  std::vector<FunctionId> Ids;
  for (auto [Id, Each] : llvm::enumerate(Program.functions()))
    if (Each.Ordinal && Each.Size && !Unwound.contains(Each.Address))
      Ids.push_back(Id);
  return Ids;
}

Expected<Coverage> rewrite(const Job &Ctx, const BoltProgram &Bolt,
                           const TrainedProfile &Profile) {
  Expected<FunctionWeights> Weights = weighFunctions(Ctx.program(), Profile);
  if (!Weights)
    return Weights.takeError();
  Expected<Pins> Pinned =
      findPins(Bolt, Ctx.Input, llvm::make_first_range(Weights->Counts));
  if (!Pinned)
    return Pinned.takeError();
  return Rewriter(Ctx, Bolt, std::move(*Weights), std::move(*Pinned))
      .optimize(Profile);
}

Error instrument(const Job &Ctx, const BoltProgram &Bolt,
                 const std::string &Prefix) {
  Expected<Pins> Pinned =
      findPins(Bolt, Ctx.Input, listLocalAssembly(Ctx.program()));
  if (!Pinned)
    return Pinned.takeError();
  return Rewriter(Ctx, Bolt, {}, std::move(*Pinned)).instrument(Prefix);
}

} // namespace zbrs
