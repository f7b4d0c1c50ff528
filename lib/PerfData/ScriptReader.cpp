//===- ScriptReader.cpp - Read the text of 'perf script' ------------------===//
//
// Samples become the records that the kernel would have written, so nothing
// downstream knows text from perf.data. perf has already sorted the lines, and
// so a record's position serves as its time.
//
// A sample is one line, unless it has a call chain or is part of a dump. Then
// its branches come on later lines, and it stays open until the next one
// starts.
//
//===----------------------------------------------------------------------===//

#include "ScriptReader.h"

#include "BoltScriptIndex.h"
#include "Encoding.h"
#include "ScriptTasks.h"

#include "zbrs/Support/InputKind.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace zbrs {

namespace {

class ScriptReader final : public Reader {
public:
  ScriptReader(LineReader Lines, const ReadOptions &Options)
      : Reader(Options), Lines(std::move(Lines)) {}

private:
  Expected<Batch> read() override;

  Error takeAnyLine(StringRef Line);
  Error takeLine(StringRef Line);
  Error takeRecord(StringRef Text);
  Error takeDumpLine(StringRef Line);
  Error takeSampleLine(StringRef Line);
  Error takeDamage(Error Err);
  Error openSample(const SampleHead &Head);
  Error closeSample();
  Expected<uint64_t> eventNamed(StringRef Name);
  void closeChunk();
  Error finish();

  uint64_t position() const { return Current.Position + Records.size(); }

  LineReader Lines;
  std::optional<BoltScriptIndex> Index;
  ScriptTasks Tasks;
  llvm::StringMap<uint64_t> EventByName;
  bool IsTableShared = false;

  std::optional<SampleHead> Open;
  uint64_t OpenEvent = 0;
  std::vector<SpelledBranch> Branches;
  std::optional<size_t> PromisedBranches; ///< By a dump, for the open sample.

  Batch Out;
  Chunk Current;
  std::string Records; ///< Of Current.

  bool IsRecognised = false;
  bool IsDump = false;
  bool HasBranches = false;
  bool HasLoads = false;
  uint64_t DamagedLines = 0;
  std::string FirstDamage;
};

} // namespace

constexpr size_t ScriptSampleSize = 5 * sizeof(uint64_t);
/// No record can hold more, so perf never prints more.
constexpr size_t MaxBranches =
    (UINT16_MAX - ScriptSampleSize) / sizeof(perf::BranchEntry);

Expected<uint64_t> ScriptReader::eventNamed(StringRef Name) {
  if (auto Known = EventByName.find(Name); Known != EventByName.end())
    return Known->second;
  if (std::exchange(IsTableShared, false))
    Info.Events = std::make_shared<EventTable>(*Info.Events);
  uint64_t Id = EventByName.size() + 1;
  perf_event_attr Attr{};
  Attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                     PERF_SAMPLE_BRANCH_STACK;
  std::string AttrBytes, IdBytes;
  perf::putAttr(AttrBytes, Attr);
  perf::put(IdBytes, Id);
  if (Error Err = Info.Events->add(asBytes(AttrBytes), asBytes(IdBytes)))
    return Err;
  Info.EventNames.emplace_back(Name.empty() ? "unknown" : Name);
  return EventByName[Name] = Id;
}

void ScriptReader::closeChunk() {
  if (Records.empty())
    return;
  Chunk Closed = std::exchange(Current, {.Position = position()});
  auto Owned = std::make_shared<std::string>(std::exchange(Records, {}));
  Closed.Data = asBytes(*Owned);
  Closed.Owner = std::move(Owned);
  Closed.EarliestTime = Closed.Position;
  Closed.LatestTime = Current.Position - 1;
  Out.Chunks.push_back(std::move(Closed));
}

Error ScriptReader::openSample(const SampleHead &Head) {
  IsRecognised = true;
  if (Error Err = eventNamed(Head.Event).moveInto(OpenEvent))
    return Err;
  Open = Head;
  Open->Event = {}; // The line may be gone before the sample is closed.
  return Error::success();
}

Error ScriptReader::closeSample() {
  std::optional<SampleHead> Head = std::exchange(Open, {});
  std::optional<size_t> Promised = std::exchange(PromisedBranches, {});
  if (!Head)
    return Error::success();
  if (Branches.size() > MaxBranches)
    return fail(
        FailureKind::Malformed,
        formatv("the stack is past the limit of {0} branches", MaxBranches));
  if (Promised && *Promised != Branches.size())
    return fail(FailureKind::Malformed,
                formatv("a stack of {0} branches ends after {1}", *Promised,
                        Branches.size()));
  Expected<uint32_t> Pid = Tasks.place(*Head, Branches, position());
  if (!Pid)
    return Pid.takeError();

  size_t Size = ScriptSampleSize + Branches.size() * sizeof(perf::BranchEntry);
  perf::put(Records, perf_event_header{PERF_RECORD_SAMPLE, 0, uint16_t(Size)},
            OpenEvent, Head->Ip.value_or(RuntimeAddress()), *Pid, *Pid,
            uint64_t(Branches.size()));
  for (const SpelledBranch &Branch : Branches)
    perf::put(Records, Branch.Entry);
  HasBranches |= !Branches.empty();
  Branches.clear();
  if (Records.size() >= Options.ChunkSize)
    closeChunk();
  return Error::success();
}

/// \p Text is what follows "PERF_RECORD_".
Error ScriptReader::takeRecord(StringRef Text) {
  IsRecognised = true;
  if (Error Err = closeSample())
    return Err;
  StringRef Kind =
      Text.take_while([](char C) { return llvm::isUpper(C) || C == '_'; });
  Text = Text.drop_front(Kind.size());
  std::optional<TaskLine> Task;
  if (Kind == "SAMPLE") {
    if (std::optional<SampleHead> Head = parseDumpedSample(Text))
      return openSample(*Head);
  } else if (Kind == "LOST") {
    uint64_t Count = 0;
    StringRef Digits = Text.rtrim();
    Digits = Digits.substr(Digits.find_last_of(": ") + 1);
    if (!Digits.getAsInteger(10, Count))
      Info.LostRecords = llvm::SaturatingAdd(Info.LostRecords, Count);
    return Error::success();
  } else if (Kind == "MMAP") {
    Task = parseMappingLine(Text);
  } else if (Kind == "COMM") {
    Task = parseCommLine(Text);
  } else if (Kind == "FORK" || Kind == "EXIT") {
    Task = Kind == "FORK" ? parseForkLine(Text) : parseExitLine(Text);
  } else {
    return Error::success();
  }
  if (!Task)
    return fail(FailureKind::Malformed,
                "PERF_RECORD_" + Kind + " is cut short or malformed");
  if (Kind == "MMAP")
    Tasks.addMapping(std::move(*Task), position());
  else
    Tasks.addTask(std::move(*Task), position());
  return Error::success();
}

/// A dump shows every field of every record, and few of them matter.
Error ScriptReader::takeDumpLine(StringRef Line) {
  if (!Open)
    return Error::success();
  if (size_t Count; Line.consume_front("... branch stack: nr:") &&
                    !Line.consumeInteger(10, Count))
    PromisedBranches = Count;
  if (!Line.starts_with("..... ") || !Line.contains("->"))
    return Error::success();
  std::optional<perf::BranchEntry> Entry = parseDumpedBranch(Line);
  if (!Entry)
    return fail(FailureKind::Malformed, "the branch is cut short or malformed");
  Branches.push_back({*Entry});
  return Branches.size() > MaxBranches ? closeSample() : Error::success();
}

Error ScriptReader::takeSampleLine(StringRef Line) {
  auto [HeadText, BranchText] = splitAtBranches(Line);
  if (StringRef Frame = Line.ltrim();
      Line.starts_with('\t') && BranchText.empty())
    if (std::optional<uint64_t> Address = consumeHex(Frame)) {
      if (Open && !Open->Ip)
        Open->Ip = RuntimeAddress(*Address);
      return Open ? Error::success()
                  : openSample({.Ip = RuntimeAddress(*Address)});
    }

  if (!Open || !HeadText.trim().empty()) {
    if (Error Err = closeSample())
      return Err;
    SampleHead Head = parseSampleHead(HeadText);
    if (Head.empty() && BranchText.empty())
      return fail(FailureKind::Malformed,
                  "this is neither a sample nor a record");
    if (Error Err = openSample(Head))
      return Err;
  }
  if (BranchText.empty())
    return Error::success();
  if (Error Err = parseBranches(BranchText, Branches))
    return Err;
  return closeSample();
}

Error ScriptReader::takeLine(StringRef Line) {
  if (Line.ltrim().empty() || Line.starts_with('#'))
    return Error::success();
  // A record's name follows the fields of the head, and never a branch.
  constexpr size_t MaxHeadSize = 128;
  constexpr StringRef Marker = "PERF_RECORD_";
  StringRef Start = Line.take_front(MaxHeadSize);
  size_t Record = Start.find(Marker);
  if (IsDump && Line.starts_with('.'))
    return takeDumpLine(Line);
  if (Record != StringRef::npos) {
    IsDump |= Start.take_front(Record).ends_with("]: ");
    return takeRecord(Line.drop_front(Record + Marker.size()));
  }
  IsDump |= !IsRecognised && Start.contains("]: event: ");
  return IsDump ? Error::success() : takeSampleLine(Line);
}

/// In perf2bolt's joined text, several parts list each sample. The tasks come
/// after the samples, and so too late to be of use.
Error ScriptReader::takeAnyLine(StringRef Line) {
  if (Lines.lineNumber() == 1 && Line.starts_with(BoltScriptMagic)) {
    IsRecognised = true;
    return BoltScriptIndex::parse(Line).moveInto(Index);
  }
  if (!Index)
    return takeLine(Line);
  using enum BoltScriptIndex::Part;
  Expected<BoltScriptIndex::Part> Part = Index->take(Line);
  if (!Part)
    return Part.takeError();
  if (*Part == Samples ||
      (*Part == Mappings && Line.contains("PERF_RECORD_MMAP")))
    return takeLine(Line);
  HasLoads |= *Part == Loads && Line.contains("mem-loads");
  auto [Digits, Path] = Line.split(' ');
  if (std::string Id;
      *Part == BuildIds && !Digits.empty() && llvm::tryGetFromHex(Digits, Id))
    Info.BuildIds[Path.trim().str()].emplace(asBytes(Id));
  return Error::success();
}

/// Returns the error for the current line, unless that can be left out.
Error ScriptReader::takeDamage(Error Err) {
  Open.reset();
  Branches.clear();
  auto [Message, Note, Kind] = takeDiagnostic(std::move(Err));
  if (Kind != FailureKind::Malformed)
    return Lines.failAtLine(Message, Note);
  if (!Options.Salvage && !IsRecognised)
    return locate(
        "line " + Twine(Lines.lineNumber()),
        fail(FailureKind::UnknownFormat,
             "not a perf.data file, and not the text of 'perf script'",
             Setting::Input + " takes what zbrs-record, 'perf record' or 'perf "
                              "script' wrote"));
  if (!Options.Salvage)
    return Lines.failAtLine(
        Message,
        "save the text again, without perf's standard error, or pass " +
            Setting::Salvage + " to skip such lines");
  if (!DamagedLines++)
    FirstDamage = takeDiagnostic(Lines.failAtLine(Message)).Message;
  return Error::success();
}

Error ScriptReader::finish() {
  if (Error Err = closeSample())
    if (Error Fatal = takeDamage(std::move(Err)))
      return Fatal;
  if (Index)
    if (Error Err = Index->finish())
      return Err;
  if (HasLoads)
    Info.Warnings.push_back(
        {"the sampled loads in the text are left out",
         "for memory records, convert the recording itself"});
  if (!HasBranches && !Index)
    return fail(FailureKind::UnknownFormat, "the text has no branch stacks",
                scriptRemedy() + "\nfor BOLT's pre-aggregated text, pass " +
                    Setting::Preaggregated);
  if (DamagedLines)
    Info.Warnings.push_back(
        {FirstDamage, formatv("lines left out: {0:N}", DamagedLines)});
  Info.HasMappings = Tasks.hasMappings();
  Info.HasPids = !Tasks.lacksPids();
  Out.IsLast = true;
  return Error::success();
}

Expected<Batch> ScriptReader::read() {
  for (size_t Size = 0; Size < Options.BatchSize && !Out.IsLast;) {
    Expected<std::optional<StringRef>> Line = Lines.next();
    if (!Line)
      return Line.takeError();
    Size += Line->value_or("").size();
    if (Error Err = *Line ? takeAnyLine(**Line) : finish()) {
      if (!*Line)
        return Err;
      if (Error Fatal = takeDamage(std::move(Err)))
        return Fatal;
    }
  }
  closeChunk();
  for (Chunk &Samples : Out.Chunks)
    Samples.Events = Info.Events;
  IsTableShared = true;
  Out.Tasks = Tasks.takeEvents();
  Out.Watermark = Out.IsLast ? UINT64_MAX : position();
  return std::exchange(Out, {});
}

std::unique_ptr<Reader> makeScriptReader(LineReader Lines,
                                         const ReadOptions &Options) {
  return std::make_unique<ScriptReader>(std::move(Lines), Options);
}

} // namespace zbrs
