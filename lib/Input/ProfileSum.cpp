//===- ProfileSum.cpp - Add up fdata or YAML files ------------------------===//
//
// A file is read to its end before any of it is added, so a damaged one leaves
// no trace. Files are read in parallel but judged in the order given, which
// makes the messages the same for any number of threads.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Input/ProfileSum.h"

#include "zbrs/Formats/Bolt/FdataSum.h"
#include "zbrs/Formats/Bolt/YamlSum.h"

#include "zbrs/Support/InputKind.h"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <atomic>

namespace zbrs {
namespace {

/// One file on its way into the sum.
struct ParsedFile {
  const WeightedInput *Input = nullptr;
  std::string Kind; ///< In words. Only files of one kind add up.
  std::optional<FdataSum::ParsedFile> Fdata;
  std::optional<YamlProfile> Yaml;
  std::optional<Diagnostic> Fault;
  bool IsOpened = false;
};

Error parseFile(ParsedFile &File, FdataSum &Fdata) {
  Expected<LineReader> Lines = LineReader::open(File.Input->Path);
  if (!Lines)
    return Lines.takeError();
  File.IsOpened = true;
  Expected<InputKind> Syntax = identifyInput(*Lines);
  if (!Syntax)
    return Syntax.takeError();
  auto Holding = [](bool HasIpSamples) -> std::string {
    return HasIpSamples ? " of IP samples" : " of branches";
  };
  if (*Syntax == InputKind::Yaml) {
    if (Error Err = readYaml(*Lines).moveInto(File.Yaml))
      return Err;
    File.Kind = "YAML" + Holding(File.Yaml->HasIpSamples);
    return Error::success();
  }
  if (Error Err = Fdata.read(*Lines).moveInto(File.Fdata))
    return Err;
  File.Kind = "fdata" + Holding(File.Fdata->Header.HasIpSamples);
  if (File.Fdata->Header.IsTranslated)
    File.Kind += " in an optimised binary (boltedcollection)";
  return Error::success();
}

class TextMerger {
public:
  TextMerger(bool SkipDamaged, std::vector<Diagnostic> &Warnings)
      : SkipDamaged(SkipDamaged), Warnings(Warnings) {}

  Expected<AnyProfile> run(std::span<const WeightedInput> Files) {
    auto Next = [&](tbb::flow_control &Flow) {
      ParsedFile File;
      if (Files.empty() || HasFailed)
        Flow.stop();
      else
        File.Input = std::exchange(Files, Files.subspan(1)).data();
      return File;
    };
    auto Read = [&](ParsedFile File) {
      if (Error Err = parseFile(File, Fdata))
        File.Fault = takeDiagnostic(locate(File.Input->Path, std::move(Err)));
      return File;
    };
    auto Admit = [&](ParsedFile File) {
      if (HasFailed)
        return ParsedFile();
      if (Error Err = admit(File)) {
        FirstFault = takeDiagnostic(std::move(Err));
        HasFailed = true;
      }
      return File;
    };
    auto Add = [&](ParsedFile File) {
      if (File.Fdata)
        Fdata.add(std::move(*File.Fdata), File.Input->Weight);
    };
    using enum tbb::filter_mode;
    tbb::parallel_pipeline(
        2 * size_t(tbb::this_task_arena::max_concurrency()),
        tbb::make_filter<void, ParsedFile>(serial_in_order, Next) &
            tbb::make_filter<ParsedFile, ParsedFile>(parallel, Read) &
            tbb::make_filter<ParsedFile, ParsedFile>(serial_in_order, Admit) &
            tbb::make_filter<ParsedFile, void>(parallel, Add));
    return finish();
  }

private:
  Error admit(ParsedFile &File) {
    if (File.Fault)
      return reject(File);
    if (!First) {
      First = File.Input;
      Kind = File.Kind;
      IsYaml = File.Yaml.has_value();
    }
    if (File.Kind != Kind)
      return failMixedKinds(First->Path, Kind, File.Input->Path, File.Kind);
    if (File.Yaml)
      return Yaml.add(*File.Yaml, File.Input->Weight, File.Input->Path);
    return Error::success();
  }

  Error reject(const ParsedFile &File) {
    const auto &[Message, Note, Cause] = *File.Fault;
    if (!File.IsOpened)
      return fail(*File.Fault);
    if (!SkipDamaged)
      return fail(Message, Note + (Note.empty() ? "" : "\n") +
                               Setting::SkipDamaged +
                               " leaves out such a file");
    Warnings.push_back(
        {Message, "all of " + File.Input->Path + " is left out"});
    return Error::success();
  }

  Expected<AnyProfile> finish() {
    if (HasFailed)
      return fail(FirstFault);
    if (!First)
      return fail("every input is damaged", "make the profiles again");
    if (IsYaml)
      return std::move(Yaml).take();
    FdataProfile Sum(std::move(Fdata).take());
    // llvm-bolt takes an empty file for an error.
    if (Sum.empty() && Sum.loads().empty())
      return fail("the inputs hold no records", "record for longer");
    return Sum;
  }

  bool SkipDamaged;
  std::vector<Diagnostic> &Warnings;
  const WeightedInput *First = nullptr; ///< Of those that are intact.
  std::string Kind;
  bool IsYaml = false;
  FdataSum Fdata;
  YamlSum Yaml;
  std::atomic<bool> HasFailed = false;
  Diagnostic FirstFault;
};

} // namespace

Error failMixedKinds(StringRef First, StringRef FirstKind, StringRef Second,
                     StringRef SecondKind) {
  return fail(Second + " is " + SecondKind + ", but " + First + " is " +
                  FirstKind,
              "merge the files of each kind apart");
}

Expected<AnyProfile> sumTextFiles(std::span<const WeightedInput> Files,
                                  bool SkipDamaged,
                                  std::vector<Diagnostic> &Warnings) {
  return TextMerger(SkipDamaged, Warnings).run(Files);
}

} // namespace zbrs
