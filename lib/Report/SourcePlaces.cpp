//===- SourcePlaces.cpp - Lines of source for a report --------------------===//

#include "zbrs/Report/SourcePlaces.h"

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/LineReader.h"
#include "zbrs/Support/ReadingScope.h"

#include "llvm/DebugInfo/Symbolize/Symbolize.h"
#include "llvm/Support/FileSystem.h"

#include <map>

namespace zbrs {

using llvm::symbolize::LLVMSymbolizer;

namespace {

class PlaceFinder {
public:
  PlaceFinder(std::string Path, const LLVMSymbolizer::Options &Options)
      : Path(std::move(Path)), Symbolizer(Options) {}

  /// Returns the line of \p Address, and then each call that it was inlined at.
  /// After a fault it returns nothing.
  std::vector<SourcePlace> framesAt(LinkAddress Address) {
    std::vector<SourcePlace> Frames;
    if (Fault)
      return Frames;
    Expected<llvm::DIInliningInfo> Found = Symbolizer.symbolizeInlinedCode(
        Path, {raw(Address), llvm::object::SectionedAddress::UndefSection});
    if (!Found) {
      Fault = takeDiagnostic(Found.takeError());
      return Frames;
    }
    StringRef Unknown = llvm::DILineInfo::BadString;
    for (uint32_t Index = 0; Index < Found->getNumberOfFrames(); ++Index)
      if (const llvm::DILineInfo &Frame = Found->getFrame(Index);
          Frame.FileName != Unknown)
        Frames.push_back(
            {nameOf(Frame.FunctionName == Unknown ? "" : Frame.FunctionName),
             Frame.FileName, Frame.Line});
    return Frames;
  }

  std::optional<Diagnostic> Fault;

private:
  const FunctionName &nameOf(const std::string &Symbol) {
    return Names.try_emplace(Symbol, Symbol).first->second;
  }

  std::string Path;
  LLVMSymbolizer Symbolizer;
  std::map<std::string, FunctionName> Names;
};

} // namespace

/// By file and line, the instructions that start it.
using LineUses =
    std::map<std::string, std::multimap<uint64_t, ListedInstruction *>>;

static void addLines(HotFunction &Hot, PlaceFinder &Finder, LineUses &Uses) {
  for (ListedBlock &Block : Hot.Blocks) {
    const SourcePlace *Last = nullptr;
    for (ListedInstruction &Inst : Block.Code) {
      std::vector<SourcePlace> Frames =
          Finder.framesAt(Hot.Address + Inst.Offset);
      if (Frames.empty() || !Frames.front().Line ||
          (Last && Last->Line == Frames.front().Line &&
           Last->File == Frames.front().File))
        continue;
      Last = &Inst.Source.emplace(std::move(Frames.front()));
      Uses[Last->File].emplace(Last->Line, &Inst);
    }
  }
}

/// Returns whether the file can be read.
static bool addText(const std::string &Path,
                    const LineUses::mapped_type &Uses) {
  constexpr size_t MaxShown = 160;
  if (!llvm::sys::fs::is_regular_file(Path))
    return false;
  std::optional<LineReader> Lines =
      llvm::expectedToStdOptional(LineReader::open(Path));
  StringRef Text;
  for (auto [Number, Inst] : Uses) {
    while (Lines && Lines->lineNumber() < Number) {
      auto Next =
          llvm::expectedToStdOptional(Lines->next()).value_or(std::nullopt);
      if (!Next)
        return true;
      Text = *Next;
    }
    Inst->SourceText = Text.trim().take_front(MaxShown);
  }
  return Lines.has_value();
}

/// The start of time for a file that is missing.
static llvm::sys::TimePoint<> changeTimeOf(StringRef Path) {
  llvm::sys::fs::file_status Status;
  return llvm::sys::fs::status(Path, Status) ? llvm::sys::TimePoint<>()
                                             : Status.getLastModificationTime();
}

Error addSourcePlaces(BinaryReport &Report,
                      std::span<const std::string> DebugDirectories,
                      bool WithText) {
  ReadingScope Scope("the debug information of '" + Report.BinaryPath + "'");
  // Unless it is given a debuginfod client, LLVM looks only at local files.
  LLVMSymbolizer::Options Options;
  Options.UseSymbolTable = Options.Demangle = false;
  Options.DebugFileDirectory = {DebugDirectories.begin(),
                                DebugDirectories.end()};
  PlaceFinder Finder(Report.BinaryPath, Options);
  LineUses Uses;
  for (HotFunction &Hot : Report.Functions) {
    if (std::vector<SourcePlace> Frames = Finder.framesAt(Hot.Address);
        !Frames.empty())
      Hot.Source = Frames.back();
    addLines(Hot, Finder, Uses);
  }
  for (HotBranch &Hot : Report.Branches)
    Hot.Inlining = Finder.framesAt(Hot.Address);
  if (Finder.Fault)
    return fail(*Finder.Fault);
  if (!WithText)
    return Error::success();
  if (Uses.empty())
    return fail("the listed code has no debug information",
                "compile it with -g");
  bool HasAny = false;
  StringRef Changed;
  for (const auto &[Path, Lines] : Uses)
    if (changeTimeOf(Path) > changeTimeOf(Report.BinaryPath))
      Changed = Path;
    else
      HasAny |= addText(Path, Lines);
  if (!Changed.empty())
    return fail("'" + Changed + "' is newer than the binary",
                "if it has not changed, touch the binary");
  return HasAny ? Error::success()
                : fail("cannot read '" + Uses.begin()->first +
                           "' or any other source file",
                       "make the report where the binary was built");
}

} // namespace zbrs
