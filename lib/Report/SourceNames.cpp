//===- SourceNames.cpp - Names and lines as the programmer wrote them -----===//

#include "zbrs/Report/SourceNames.h"

#include "llvm/DebugInfo/Symbolize/Symbolize.h"
#include "llvm/Demangle/Demangle.h"

namespace zbrs {

std::string readableName(StringRef Symbol) {
  size_t End = Symbol.find_first_of("/@");
  return llvm::demangle(Symbol.substr(0, End)) + Symbol.substr(End).str();
}

using llvm::symbolize::LLVMSymbolizer;

/// Leaves \p Frames empty if no line is known for \p Address.
static Error findFrames(LLVMSymbolizer &Symbolizer, StringRef Path,
                        LinkAddress Address, std::vector<SourcePlace> &Frames) {
  Expected<llvm::DIInliningInfo> Found = Symbolizer.symbolizeInlinedCode(
      Path.str(), {raw(Address), llvm::object::SectionedAddress::UndefSection});
  if (!Found)
    return Found.takeError();
  for (uint32_t Index = 0; Index < Found->getNumberOfFrames(); ++Index)
    if (const llvm::DILineInfo &Frame = Found->getFrame(Index);
        Frame.FileName != llvm::DILineInfo::BadString)
      Frames.push_back({Frame.FunctionName == llvm::DILineInfo::BadString
                            ? ""
                            : Frame.FunctionName,
                        Frame.FileName, Frame.Line});
  return Error::success();
}

Error addSourcePlaces(BinaryReport &Report,
                      std::span<const std::string> DebugDirectories) {
  // Unless it is given a debuginfod client, LLVM looks only at local files.
  LLVMSymbolizer::Options Options;
  Options.UseSymbolTable = false;
  Options.DebugFileDirectory = {DebugDirectories.begin(),
                                DebugDirectories.end()};
  LLVMSymbolizer Symbolizer(Options);
  for (HotFunction &Hot : Report.Functions) {
    std::vector<SourcePlace> Frames;
    if (Error Err =
            findFrames(Symbolizer, Report.BinaryPath, Hot.Address, Frames))
      return Err;
    if (!Frames.empty())
      Hot.Source = Frames.back();
  }
  for (HotBranch &Hot : Report.Branches)
    if (Error Err = findFrames(Symbolizer, Report.BinaryPath, Hot.Address,
                               Hot.Inlining))
      return Err;
  return Error::success();
}

} // namespace zbrs
