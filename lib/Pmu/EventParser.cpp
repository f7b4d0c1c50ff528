//===- EventParser.cpp - Events in perf's syntax --------------------------===//

#include "EventParser.h"

#include "zbrs/Pmu/EventCatalog.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

static std::string seeList() {
  return "'" + Setting::EventList + "' shows the events of this machine";
}

static __u64 *findConfig(perf_event_attr &Attr, StringRef Name) {
  if (Name == "config")
    return &Attr.config;
  if (Name == "config1")
    return &Attr.config1;
  return Name == "config2" ? &Attr.config2 : nullptr;
}

/// Spreads \p Value over the bits that \p Format names, as "config:0-7,32-35".
static Error setField(perf_event_attr &Attr, StringRef Term, StringRef Format,
                      uint64_t Value) {
  auto [Word, Ranges] = Format.split(':');
  __u64 *Config = findConfig(Attr, Word);
  unsigned Width = 0;
  for (StringRef Range : llvm::split(Ranges, ',')) {
    auto [Low, High] = Range.split('-');
    unsigned First = 0;
    unsigned Last = 0;
    if (!Config || Low.getAsInteger(10, First) ||
        (High.empty() ? Low : High).getAsInteger(10, Last) || Last > 63)
      return fail(formatv("cannot set '{0}', which is '{1}'", Term, Format),
                  "leave the term out");
    for (unsigned Bit = First; Bit <= Last; ++Bit, ++Width, Value >>= 1)
      *Config = (*Config & ~(1ULL << Bit)) | (Value & 1) << Bit;
  }
  if (Value)
    return failUsage("'" + Term + "' is too large",
                     formatv("the field has {0} bits", Width));
  return Error::success();
}

static Error applyNumber(ParsedEvent &Event, StringRef Term) {
  perf_event_attr &Attr = Event.Planned.Attr;
  auto [Key, Text] = Term.split('=');
  uint64_t Value = 1;
  if (Key != Term && Text.getAsInteger(Text.starts_with("0x") ? 0 : 10, Value))
    return failUsage("'" + Text + "' is not a number",
                     "write it in decimal, or in hexadecimal after 0x");
  if (Key == "period" || Key == "freq") {
    if (Value == 0 || Value > INT64_MAX)
      return failUsage("'" + Term + "' is out of range",
                       formatv("give a number from 1 to {0}", INT64_MAX));
    Attr.freq = Key == "freq";
    Attr.sample_period = Value;
    Event.HasRate = true;
    return Error::success();
  }
  std::string Known = "period, freq, name";
  if (Event.Pmu && Attr.type != PERF_TYPE_HARDWARE) {
    if (findConfig(Attr, Key))
      return setField(Attr, Term, (Key + ":0-63").str(), Value);
    for (const auto &[Name, Format] : Event.Pmu->Formats) {
      if (Name == Key)
        return setField(Attr, Term, Format, Value);
      Known += ", " + Name;
    }
  }
  return failUsage("unknown term '" + Key + "'",
                   "the terms are " + Known + "\n" + seeList());
}

static std::optional<uint64_t> parseRawCode(StringRef Name) {
  uint64_t Code = 0;
  if (!Name.consume_front("r"))
    return std::nullopt;
  Name.consume_front("0x");
  return Name.getAsInteger(16, Code) ? std::nullopt : std::optional(Code);
}

/// Replaces the name of an event or a raw code with the terms it stands for.
static std::string expandTerm(StringRef Term, const PmuDevice *Pmu,
                              const std::vector<NamedEvent> &Catalog) {
  if (!Pmu)
    return Term.str();
  for (const NamedEvent &Named : Catalog)
    if (Named.Pmu == Pmu && Term.equals_insensitive(Named.Name))
      return Named.Terms;
  auto Found = Pmu->Events.find(Term == "cycles" ? "cpu-cycles" : Term);
  if (Found != Pmu->Events.end())
    return Found->second;
  if (std::optional<uint64_t> Code = parseRawCode(Term))
    return formatv("config={0:x}", *Code);
  return Term.str();
}

static Error applyTerms(ParsedEvent &Event, StringRef Terms,
                        const std::vector<NamedEvent> &Catalog) {
  for (StringRef Word : llvm::split(Terms, ',')) {
    std::string Expanded = expandTerm(Word, Event.Pmu, Catalog);
    for (StringRef Term : llvm::split(Expanded, ',')) {
      auto [Key, Value] = Term.split('=');
      if (Term.empty())
        continue;
      if (Key == "name")
        Event.Planned.Name = Value;
      else if (Error Err = applyNumber(Event, Term))
        return Err;
      if (Key == "period" || Key == "freq")
        continue;
      // perf takes a repeated term for both values at once.
      std::erase_if(Event.Terms, [Name = Key](StringRef Earlier) {
        return Earlier.split('=').first == Name;
      });
      Event.Terms.push_back(Term.str());
    }
  }
  return Error::success();
}

static unsigned maxPrecision(const ParsedEvent &Event) {
  return Event.Pmu ? Event.Pmu->capability("max_precise") : 0;
}

static Error applyModifiers(ParsedEvent &Event, StringRef Modifiers) {
  constexpr size_t MostPrecise = 3;
  // Guest and host together are the default here.
  auto [Before, After] = Modifiers.split("GH");
  std::string Rest = (Before + After).str();
  StringRef Letters = Rest;
  if (Letters.find_first_not_of("ukhpP") != StringRef::npos ||
      Letters.count('p') > MostPrecise)
    return failUsage("unknown modifier in '" + Modifiers + "'",
                     "the modifiers are u, k, h, p, pp, ppp and P");
  perf_event_attr &Attr = Event.Planned.Attr;
  Event.HasLevels = Letters.find_first_of("ukh") != StringRef::npos;
  Attr.exclude_user = Event.HasLevels && !Letters.contains('u');
  Attr.exclude_kernel = !Letters.contains('k');
  Attr.exclude_hv = !Letters.contains('h');
  Attr.precise_ip =
      Letters.contains('P') ? maxPrecision(Event) : Letters.count('p');
  return Error::success();
}

/// Returns what the word before the slash or colon stands for.
static std::vector<NamedEvent>
resolveHead(StringRef Head, const Machine &Host,
            const std::vector<NamedEvent> &Catalog) {
  std::vector<NamedEvent> Found;
  for (const NamedEvent &Named : Catalog)
    if (Head.equals_insensitive(Named.Name))
      Found.push_back(Named);
  if (!Found.empty())
    return Found;
  if (parseRawCode(Head))
    for (const PmuDevice *Pmu : Host.corePmus())
      Found.push_back({Head.str(), "", Pmu, Head.str()});
  return Found;
}

static ParsedEvent beginEvent(const NamedEvent &Named, const Machine &Host) {
  ParsedEvent Event;
  perf_event_attr &Attr = Event.Planned.Attr;
  Attr.size = sizeof(Attr);
  Attr.type = Named.Pmu ? Named.Pmu->Type : Named.Type;
  Attr.config = Named.Config;
  Event.Head = Named.Pmu ? Named.Pmu->Name : Named.Name;
  Event.Pmu = Named.Pmu;
  if (!Named.Pmu && Named.Type == PERF_TYPE_HARDWARE)
    Event.Pmu = Host.corePmus().front();
  if (Event.Pmu)
    Event.Planned.Cpus = Event.Pmu->Cpus;
  return Event;
}

static Error parseEvent(StringRef Text, const Machine &Host,
                        std::vector<ParsedEvent> &Events) {
  bool HasTerms = Text.contains('/');
  auto [Head, Rest] = Text.split(HasTerms ? '/' : ':');
  auto [Terms, Letters] =
      HasTerms ? Rest.split('/') : std::pair(StringRef(), Rest);
  if (HasTerms && !Rest.contains('/'))
    return failUsage("the closing '/' is missing",
                     "write it like 'cpu/event=0xc4/u'");
  Letters.consume_front(":");

  std::vector<NamedEvent> Catalog = listEvents(Host);
  std::vector<NamedEvent> Found = resolveHead(Head, Host, Catalog);
  const PmuDevice *Pmu = Host.findPmu(Head);
  if (HasTerms && Pmu && !Pmu->Formats.empty())
    Found = {{Head.str(), "", Pmu}};
  if (Found.empty())
    return fail(Host.corePmus().empty()
                    ? "this machine has no PMU, and no such software event"
                    : "this machine has no such event",
                seeList());

  for (const NamedEvent &Named : Found) {
    ParsedEvent Event = beginEvent(Named, Host);
    Event.Planned.Name =
        Found.size() == 1
            ? Text.str()
            : formatv("{0}/{1}/{2}", Event.Head, Head, Letters).str();
    if (Error Err =
            applyTerms(Event, (Named.Terms + "," + Terms).str(), Catalog))
      return Err;
    if (Error Err = applyModifiers(Event, Letters))
      return Err;
    Events.push_back(std::move(Event));
  }
  return Error::success();
}

Expected<std::vector<ParsedEvent>> parseEvents(StringRef List,
                                               const Machine &Host) {
  if (List.contains('{'))
    return failUsage("event '" + List + "': groups are not supported",
                     "name the events without the braces");
  std::vector<ParsedEvent> Events;
  bool InTerms = false;
  for (size_t Begin = 0, End = 0; End <= List.size(); ++End) {
    if (End < List.size() && (InTerms || List[End] != ',')) {
      InTerms ^= List[End] == '/';
      continue;
    }
    StringRef Text = List.slice(Begin, End);
    if (Error Err = parseEvent(Text, Host, Events))
      return locate("event '" + Text + "'", std::move(Err));
    Begin = End + 1;
  }
  return Events;
}

std::string spellForPerf(const ParsedEvent &Event, bool WithRate) {
  const perf_event_attr &Attr = Event.Planned.Attr;
  std::vector<std::string> Terms = Event.Terms;
  if (WithRate)
    Terms.push_back((Attr.freq ? "freq=" : "period=") +
                    std::to_string(Attr.sample_period));
  bool IsGeneric = !Event.Pmu || Attr.type == PERF_TYPE_HARDWARE;
  std::string Text = Event.Head;
  Text += IsGeneric && Terms.empty() ? ":" : "/" + llvm::join(Terms, ",") + "/";
  if (Attr.exclude_user || Attr.exclude_kernel || Attr.exclude_hv) {
    Text += Attr.exclude_user ? "" : "u";
    Text += Attr.exclude_kernel ? "" : "k";
    Text += Attr.exclude_hv ? "" : "h";
  }
  // Without "GH", perf sets exclude_guest, which IBS rejects.
  return Text + "GH" + std::string(Attr.precise_ip, 'p');
}

} // namespace zbrs
