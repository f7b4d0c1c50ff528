//===- OutputFormat.cpp - The formats that zbrs writes --------------------===//

#include "zbrs/Formats/OutputFormat.h"

#include "Sample/DebugFile.h"
#include "Sample/SourceProfile.h"

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Support/ShellQuote.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

constexpr OutputFormat Formats[] = {
    {"fdata", ".fdata", OutputFormat::Encoding::Fdata, writeAsFdata},
    {"yaml", ".yaml", OutputFormat::Encoding::Yaml, writeAsYaml},
    {"preagg", ".preagg", OutputFormat::Encoding::Preaggregated,
     writeAsPreaggregated},
    {"llvm-sample", ".prof", OutputFormat::Encoding::LlvmBinary},
    {"llvm-sample-text", ".prof.txt", OutputFormat::Encoding::LlvmText},
    {"gcc-afdo", ".afdo", OutputFormat::Encoding::Gcc}};

std::span<const OutputFormat> outputFormats() { return Formats; }

const OutputFormat *findOutputFormat(StringRef Name) {
  const auto *Found = std::ranges::find(Formats, Name, &OutputFormat::Name);
  return Found == std::end(Formats) ? nullptr : Found;
}

std::string listOutputFormats() {
  return llvm::join(llvm::map_range(Formats, std::mem_fn(&OutputFormat::Name)),
                    ", ");
}

Error OutputFormat::check(const ElfFile &File,
                          std::span<const std::string> DebugDirectories) const {
  return isForCompiler()
             ? DebugFile::find(File, *this, DebugDirectories).takeError()
             : Error::success();
}

Expected<size_t>
OutputFormat::write(llvm::ArrayRef<const FlowProfile *> Profiles,
                    std::span<const std::string> DebugDirectories,
                    raw_ostream &OS, std::vector<Diagnostic> &Warnings) const {
  if (isForCompiler())
    return writeSourceProfile(*this, Profiles, DebugDirectories, OS, Warnings);
  WriteForBolt(*Profiles.front(), OS);
  return Profiles.front()->original().listFunctions().size();
}

std::string OutputFormat::spellUse(StringRef Path) const {
  if (isForGcc())
    return "-fauto-profile=" + shellQuote(Path);
  return "-fprofile-sample-use=" + shellQuote(Path) +
         " (for rustc, -Zprofile-sample-use)";
}

std::optional<Diagnostic> warnOfCompilerName(StringRef Path) {
  for (const OutputFormat &Format : Formats)
    if (Format.isForCompiler() && Path.ends_with(Format.Extension))
      return Diagnostic{formatv("'{0}' will hold a profile for llvm-bolt, "
                                "which no compiler reads",
                                Path),
                        formatv("for {0}, add {1}={2}",
                                Format.isForGcc() ? "GCC" : "Clang",
                                Setting::ProfileFormat, Format.Name)};
  return std::nullopt;
}

} // namespace zbrs
