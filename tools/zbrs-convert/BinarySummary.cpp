//===- BinarySummary.cpp - What is said of one binary's profile -----------===//

#include "BinarySummary.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

/// Whether the command line that llvm-bolt noted in \p File asks for inlining.
static bool hasInlinedCode(const ElfFile &File) {
  const Section *Note = File.findSection(".note.bolt_info");
  if (!Note)
    return false;
  return llvm::any_of(
      llvm::split(asText(Note->Contents), ' '), [](StringRef Word) {
        auto [Flag, Value] = Word.rtrim('\0').ltrim('-').split('=');
        return Word.starts_with('-') && Value != "0" &&
               !Value.equals_insensitive("false") &&
               (Flag == "inline-all" || Flag == "inline-small-functions" ||
                Flag == "force-inline");
      });
}

BinarySummary summarize(const BinaryProfile &Profile,
                        std::vector<ProfileOutput> Outputs,
                        const CountSet &Sampled, StringRef Inputs,
                        std::vector<Diagnostic> &Warnings) {
  const FlowProfile &Flow = Profile.original();
  const Binary &Code = Flow.program();
  const ElfFile &File = Code.file();
  BinarySummary Summary{.Path = File.path().str(),
                        .Outputs = std::move(Outputs),
                        .EntriesInside = Profile.EntriesInside,
                        .HasRelocations =
                            Code.keepsRelocations() || Code.hasMovedFunctions(),
                        .IsOptimised = Code.isOptimised(),
                        .IsStripped = !File.findSection(".symtab"),
                        .Dropped = Flow.Stats.dropped()};
  for (const LoadCount &Load : Flow.Loads)
    Summary.LoadsInside += Load.Count;

  if (llvm::none_of(Summary.Outputs, std::mem_fn(&ProfileOutput::Format)))
    return Summary; // The warnings concern llvm-bolt.
  if (Sampled.HasLoadEvent && !Summary.LoadsInside)
    Warnings.push_back(
        {formatv("{0}: the profile has no memory records, as no sample is a "
                 "load {1}",
                 Inputs,
                 Sampled.Totals.Loads ? "of the binary's data symbols"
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
  if (!Summary.HasRelocations)
    Warnings.push_back(
        {formatv("{0}'{1}' has no relocations, so llvm-bolt cannot "
                 "reorder its functions",
                 Summary.IsOptimised ? "the original of " : "", File.path()),
         "link it with -Wl,--emit-relocs, and record it again"});
  return Summary;
}

} // namespace zbrs
