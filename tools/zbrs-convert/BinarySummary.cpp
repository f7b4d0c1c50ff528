//===- BinarySummary.cpp - What is said of one binary's profile -----------===//

#include "BinarySummary.h"

#include "zbrs/Formats/Bolt/BoltArguments.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

/// Whether the command line that llvm-bolt noted in \p File asks for inlining.
static bool hasInlinedCode(const ElfFile &File) {
  const Section *Note = File.findSection(".note.bolt_info");
  if (!Note)
    return false;
  BoltArguments Arguments;
  for (StringRef Word : llvm::split(asText(Note->Contents), ' '))
    Arguments.Words.emplace_back(Word.rtrim('\0'));
  return llvm::any_of(
      std::array{"inline-all", "inline-small-functions", "force-inline"},
      [&](StringRef Flag) {
        return Arguments.findSwitch(Flag).value_or(false);
      });
}

BinarySummary summarize(const FlowProfile &Flow,
                        std::vector<ProfileOutput> Outputs,
                        const ProfileInputs &Inputs,
                        std::vector<Diagnostic> &Warnings) {
  const Binary &Code = Flow.program();
  const ElfFile &File = Code.file();
  BinarySummary Summary{.Path = File.path().str(),
                        .Outputs = std::move(Outputs),
                        .Quality = Flow.Quality,
                        .HasIpSamples = Flow.hasIpSamples(),
                        .HasRelocations =
                            Code.keepsRelocations() || Code.hasMovedFunctions(),
                        .IsOptimised = Code.isOptimised(),
                        .IsUnstripped = File.isUnstripped(),
                        .IsStripped = !File.findSection(".symtab"),
                        .IsOfKernel = File.isOfKernel()};
  for (const LoadCount &Load : Flow.Loads)
    Summary.LoadsInside += Load.Count;

  if (llvm::all_of(Summary.Outputs, [](const ProfileOutput &To) {
        return To.Format->isForCompiler();
      }))
    return Summary; // The warnings concern llvm-bolt.
  if (Inputs.Sum && Inputs.Sum->HasLoadEvent && !Summary.LoadsInside)
    Warnings.push_back(
        {formatv("{0}: the profile has no memory records, as no sample is a "
                 "load {1}",
                 Inputs.Name,
                 Inputs.Sum->Totals.Loads ? "of the binary's data symbols"
                                          : "with an address"),
         "record for longer, or leave out --mem; the rest of the profile is "
         "not affected"});
  if (Summary.IsOptimised && hasInlinedCode(File))
    Warnings.push_back(
        {formatv("llvm-bolt may have inlined calls in '{0}', and the profile "
                 "lacks what ran in inlined code",
                 File.path()),
         "for a full profile, record the original, or a file that was "
         "optimised without inlining"});
  if (!Summary.HasRelocations && !Summary.IsOfKernel)
    Warnings.push_back(
        {formatv("{0}'{1}' has no relocations, so llvm-bolt cannot "
                 "reorder its functions",
                 Summary.IsOptimised ? "the original of " : "", File.path()),
         "link it with -Wl,--emit-relocs, and record it again"});
  return Summary;
}

} // namespace zbrs
