//===- ScriptLine.cpp - The parts of a line of 'perf script' --------------===//

#include "ScriptLine.h"

#include "KernelMappings.h"

#include "zbrs/Support/Failure.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

namespace {

/// Takes fields off a line. After a mismatch it stays failed.
class FieldCursor {
public:
  explicit FieldCursor(StringRef Text) : Rest(Text) {}

  bool accept(StringRef Literal) { return Rest.consume_front(Literal); }
  void expect(StringRef Literal) { Failed |= !accept(Literal); }

  /// Returns what precedes \p Literal, and moves past both.
  StringRef upTo(StringRef Literal) {
    StringRef Field = Rest.take_front(Rest.find(Literal));
    Rest = Rest.drop_front(Field.size());
    expect(Literal);
    return Field;
  }

  uint64_t hex() {
    std::optional<uint64_t> Value = consumeHex(Rest);
    Failed |= !Value;
    return Value.value_or(0);
  }

  /// perf prints -1 for the kernel, and for a task that is gone.
  uint32_t task() {
    int32_t Id = 0;
    Failed |= Rest.consumeInteger(10, Id);
    return Id;
  }

  StringRef Rest;
  bool Failed = false;
};

} // namespace

static bool isDecimal(StringRef Text) {
  return !Text.empty() && llvm::all_of(Text, llvm::isDigit);
}

static std::optional<uint64_t> asHex(StringRef Word) {
  std::optional<uint64_t> Value = consumeHex(Word);
  return Word.empty() ? Value : std::nullopt;
}

static bool isTimeField(StringRef Word) {
  auto [Seconds, Fraction] = Word.split('.');
  return Fraction.consume_back(":") && isDecimal(Seconds) &&
         isDecimal(Fraction);
}

static bool isCpuField(StringRef Word) {
  return Word.consume_front("[") && Word.consume_back("]") && isDecimal(Word);
}

/// Takes "ID" or "PID/TID".
static std::optional<uint32_t> asTask(StringRef Word) {
  FieldCursor Fields(Word);
  uint32_t Id = Fields.task();
  if (Fields.accept("/"))
    Fields.task();
  return Fields.Failed || !Fields.Rest.empty() ? std::nullopt
                                               : std::optional(Id);
}

std::pair<StringRef, StringRef> splitAtBranches(StringRef Line) {
  for (size_t I = 0; I + 1 < Line.size(); ++I)
    if (Line[I] == '0' && llvm::toLower(Line[I + 1]) == 'x' &&
        (I == 0 || llvm::isSpace(Line[I - 1])))
      return {Line.take_front(I), Line.drop_front(I)};
  return {Line, ""};
}

SampleHead parseSampleHead(StringRef Text) {
  // With its padding, an id is narrower than a period, and a name or a period
  // is narrower than an address.
  constexpr size_t PeriodWidth = 10, AddressWidth = 17;
  SampleHead Head;
  bool IsPastTask = false;
  for (bool IsFirst = true; !Text.ltrim().empty(); IsFirst = false) {
    auto [Word, Rest] = llvm::getToken(Text);
    size_t Width = Word.end() - Text.begin();
    Text = Rest;
    bool IsPair = Word.contains('/');
    if (std::optional<uint32_t> Task = asTask(Word);
        Task && !IsPastTask && (IsPair || Width < PeriodWidth)) {
      // A name may end in a number, so a later one can still replace this.
      Head = {.Task = Task, .MayBeThread = !IsPair && !IsFirst};
      IsPastTask = IsPair || IsFirst;
    } else if (isTimeField(Word) || isCpuField(Word)) {
      Head.HasTime = IsPastTask = true;
    } else if (std::optional<uint64_t> Ip = asHex(Word);
               Ip && Width >= AddressWidth) {
      Head.Ip = RuntimeAddress(*Ip);
      IsPastTask = true;
    } else if (!Head.Ip && Head.Event.empty() && Word.consume_back(":")) {
      Head.Event = Word;
    }
  }
  return Head;
}

Error parseBranches(StringRef Text, std::vector<SpelledBranch> &Branches) {
  // Other fields may follow, and none of them starts with a zero and an x.
  while (!Text.empty() && Text[0] == '0' &&
         (Text.size() == 1 || llvm::toLower(Text[1]) == 'x')) {
    StringRef Start = Text;
    std::optional<SpelledBranch> Branch = consumeBranch(Text);
    constexpr size_t MaxShown = 80;
    if (!Branch)
      return fail(FailureKind::Malformed,
                  "the branch '" + Start.take_front(MaxShown).split(' ').first +
                      "' is cut short or malformed");
    Branches.push_back(*Branch);
    while (!Text.empty() && llvm::isSpace(Text.front()))
      Text = Text.drop_front();
  }
  if (!splitAtBranches(Text).second.empty())
    return fail(FailureKind::Malformed,
                "there is other text between the branches");
  return Error::success();
}

/// Takes " <BUILD-ID>" or " MAJOR:MINOR INODE GENERATION".
static bool parseFileIdentity(StringRef Text, MappedFile &File) {
  Text = Text.trim();
  if (Text.consume_front("<") && Text.consume_back(">")) {
    std::string Id;
    bool IsHex = llvm::tryGetFromHex(Text, Id);
    File.Id = BuildId(asBytes(Id));
    return IsHex;
  }
  StringRef Inode = Text.split(' ').second;
  return Text.empty() || !Inode.consumeInteger(10, File.Inode);
}

std::optional<TaskLine> parseMappingLine(StringRef Text) {
  FieldCursor Fields(Text);
  TaskLine Line;
  MapEvent Map;
  Fields.accept("2");
  Fields.expect(" ");
  Line.Pid = Fields.task();
  Fields.expect("/");
  Line.Tid = Fields.task();
  Fields.expect(": [");
  Map.Start = RuntimeAddress(Fields.hex());
  Fields.expect("(");
  Map.Size = Fields.hex();
  Fields.expect(") @ ");
  Map.Offset = FileOffset(Fields.hex());
  if (!parseFileIdentity(Fields.upTo("]: "), Map.File))
    return std::nullopt;
  bool IsCode = Fields.upTo(" ").contains('x');
  Map.File.Name = Fields.Rest.rtrim();
  if (Fields.Failed)
    return std::nullopt;
  if (std::optional<MapEvent> Read =
          perf::readMapping(Line.Pid, std::move(Map));
      Read && IsCode)
    Line.Change = std::move(*Read);
  return Line;
}

std::optional<TaskLine> parseCommLine(StringRef Text) {
  FieldCursor Fields(Text.rsplit(':').second);
  TaskLine Line;
  Line.Pid = Fields.task();
  // Old perf prints one id.
  Line.Tid = Fields.accept("/") ? Fields.task() : Line.Pid;
  if (Text.starts_with(" exec"))
    Line.Change = ExecEvent{};
  else if (Line.Tid != Line.Pid)
    Line.Change = ForkEvent{Line.Pid, /*IsSynthesized=*/true};
  return Fields.Failed ? std::nullopt : std::optional(Line);
}

std::optional<TaskLine> parseForkLine(StringRef Text) {
  FieldCursor Fields(Text);
  TaskLine Line;
  Fields.expect("(");
  Line.Pid = Fields.task();
  Fields.expect(":");
  Line.Tid = Fields.task();
  Fields.expect("):(");
  Line.Change = ForkEvent{Fields.task()};
  Fields.expect(":");
  return Fields.Failed ? std::nullopt : std::optional(Line);
}

std::optional<TaskLine> parseExitLine(StringRef Text) {
  std::optional<TaskLine> Line = parseForkLine(Text);
  if (Line)
    Line->Change = ExitEvent{};
  return Line;
}

std::optional<SampleHead> parseDumpedSample(StringRef Text) {
  FieldCursor Fields(Text);
  SampleHead Head;
  Fields.upTo("): ");
  Head.Task = Fields.task();
  Fields.upTo(": ");
  Head.Ip = RuntimeAddress(Fields.hex());
  return Fields.Failed ? std::nullopt : std::optional(Head);
}

std::optional<perf::BranchEntry> parseDumpedBranch(StringRef Line) {
  using perf::BranchEntry;
  FieldCursor Fields(Line);
  BranchEntry Entry{};
  Fields.upTo(": ");
  Entry.From = RuntimeAddress(Fields.hex());
  Fields.expect(" -> ");
  size_t Before = Fields.Rest.size();
  Entry.To = RuntimeAddress(Fields.hex());
  constexpr size_t Digits = 16;
  if (Fields.Failed || Before - Fields.Rest.size() != Digits)
    return std::nullopt;
  StringRef Letters = llvm::getToken(Fields.Rest.split("cycles").second).first;
  if (Letters.starts_with('M'))
    Entry.Flags |= BranchEntry::MispredictedBit;
  if (Letters.starts_with('P'))
    Entry.Flags |= BranchEntry::PredictedBit;
  if (Fields.Rest.contains("SPEC_WRONG_PATH"))
    Entry.Flags |= BranchEntry::WrongPathBit;
  return Entry;
}

} // namespace zbrs
