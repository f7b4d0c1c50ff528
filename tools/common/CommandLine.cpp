//===- CommandLine.cpp - Flags in both GNU and LLVM style -----------------===//

#include "CommandLine.h"

#include "Console.h"

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/Version.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"

#include <boost/program_options/parsers.hpp>
#include <boost/program_options/variables_map.hpp>
#include <span>
#include <sstream>

namespace zbrs {

namespace po = boost::program_options;

namespace {

/// Boost would read "-o=x" as the value "=x", and "--switch file" as a switch
/// with a value. So the words are split here, and Boost does the rest.
class ArgumentSplitter {
public:
  ArgumentSplitter(const po::options_description &Flags,
                   const llvm::StringMap<StringRef> &Aliases,
                   const llvm::StringMap<bool> &Ignored,
                   std::span<char *> Words)
      : Options(&Flags), Flags(Flags), Aliases(Aliases), Ignored(Ignored),
        Words(Words) {}

  Error split(CommandLine::Operands Kind) {
    while (!Words.empty()) {
      StringRef Word = next();
      if (Word == "--")
        break;
      if (Word.size() > 1 && Word.starts_with("-")) {
        if (Error Err = splitFlag(Word))
          return Err;
        continue;
      }
      Operands.push_back(Word.str());
      if (Kind == CommandLine::Operands::Command)
        break;
    }
    Operands.insert(Operands.end(), Words.begin(), Words.end());
    return Error::success();
  }

  po::parsed_options Options;
  std::vector<std::string> Operands;
  std::vector<Diagnostic> Warnings;

private:
  StringRef next() {
    StringRef Word = Words.front();
    Words = Words.subspan(1);
    return Word;
  }

  const po::option_description *find(StringRef Name) const {
    if (Name.empty() || Name.starts_with("-"))
      return nullptr;
    if (Aliases.contains(Name))
      Name = Aliases.at(Name);
    return Flags.find_nothrow((Name.size() == 1 ? "-" + Name : Name).str(),
                              /*approx=*/false);
  }

  static bool isSwitch(const po::option_description &Flag) {
    return Flag.semantic()->min_tokens() == 0;
  }

  static Error failNoValue(StringRef Word) {
    return failUsage("'" + Word + "' needs a value", "--help describes it");
  }

  Error splitFlag(StringRef Word) {
    bool IsLong = Word.starts_with("--");
    StringRef Body = Word.drop_front(IsLong ? 2 : 1);
    auto [Name, Value] = Body.split('=');
    if (const po::option_description *Flag = find(Name))
      return add(*Flag, Word, Value, /*HasValue=*/Name != Body);
    if (auto Found = Ignored.find(Name); Found != Ignored.end()) {
      if (!Found->second || Name != Body)
        return Error::success();
      if (Words.empty())
        return failNoValue(Word);
      next();
      return Error::success();
    }

    // "-j4" is a short flag with its value; "-outpt" is a misspelling.
    const po::option_description *Short =
        IsLong ? nullptr : find(Body.take_front());
    if (Short && !isSwitch(*Short) && !nearest(Name))
      return add(*Short, Word, Body.drop_front(), /*HasValue=*/true);
    std::optional<std::string> Nearest = nearest(Name);
    return failUsage("unknown flag '" + Word + "'",
                     Nearest ? "did you mean '--" + *Nearest + "'?"
                             : "--help lists the flags");
  }

  std::optional<std::string> nearest(StringRef Name) const {
    for (const auto &Flag : Flags.options())
      if (Name.edit_distance(Flag->long_name()) <= Name.size() / 4)
        return Flag->long_name();
    return std::nullopt;
  }

  Error add(const po::option_description &Flag, StringRef Word, StringRef Value,
            bool HasValue) {
    if (!HasValue && isSwitch(Flag))
      Value = "true";
    else if (!HasValue && !Words.empty())
      Value = next();
    if (Value.empty())
      return failNoValue(Word);
    auto Earlier = std::ranges::find(Options.options, Flag.long_name(),
                                     &po::option::string_key);
    if (Earlier != Options.options.end() && !Flag.semantic()->is_composing()) {
      if (StringRef Old = Earlier->value.front(); Old != Value) {
        std::string Message =
            formatv("--{0} is given twice, as '{1}' and as '{2}'",
                    Flag.long_name(), Old, Value);
        // Scripts do override numbers, but to drop a file or a command could
        // lose work.
        if (!isSwitch(Flag) && !llvm::all_of(Old, llvm::isDigit))
          return failUsage(Message, "it takes one value; leave out the other");
        Warnings.push_back({Message, "the last one holds"});
      }
      Options.options.erase(Earlier);
    }
    Options.options.emplace_back(Flag.long_name(),
                                 std::vector<std::string>{Value.str()});
    return Error::success();
  }

  const po::options_description &Flags;
  const llvm::StringMap<StringRef> &Aliases;
  const llvm::StringMap<bool> &Ignored;
  std::span<char *> Words;
};

/// Shows no "[=arg(=1)]" in --help.
class Switch : public po::typed_value<bool> {
public:
  explicit Switch(bool *Target) : typed_value(Target) { implicit_value(true); }
  std::string name() const override { return ""; }
};

} // namespace

void CommandLine::section(StringRef Title) {
  constexpr unsigned Width = 80;
  constexpr unsigned HelpWidth = 52;
  Sections.push_back({{Title.str(), Width, HelpWidth}, Title.empty()});
}

po::options_description_easy_init CommandLine::add() {
  return Sections.back().Flags.add_options();
}

void CommandLine::flag(const char *Names, bool &Target, const char *Help) {
  add()(Names, new Switch(&Target), Help);
}

void CommandLine::text(const char *Names, const char *Meta, std::string &Target,
                       const char *Help) {
  add()(Names, po::value(&Target)->value_name(Meta), Help);
}

void CommandLine::list(const char *Names, const char *Meta,
                       std::vector<std::string> &Target, const char *Help) {
  add()(Names, po::value(&Target)->value_name(Meta)->composing(), Help);
}

void CommandLine::number(const char *Names, const char *Meta,
                         std::optional<uint64_t> &Target, uint64_t Min,
                         uint64_t Max, const char *Help) {
  // Boost's own conversion takes "-1" for a huge unsigned number.
  auto Convert = [=, &Target](const std::string &Text) {
    uint64_t Value;
    if (StringRef(Text).getAsInteger(10, Value) || Value < Min || Value > Max)
      throw po::error(
          formatv("--{0} takes a whole number from {1} to {2}, not '{3}'",
                  StringRef(Names).split(',').first, Min, Max, Text));
    Target = Value;
  };
  add()(Names, po::value<std::string>()->value_name(Meta)->notifier(Convert),
        Help);
}

void CommandLine::printHelp() const {
  std::ostringstream Text;
  for (const auto &[Flags, Hidden] : Sections)
    if (!Hidden)
      Text << '\n' << Flags;
  llvm::outs() << Usage << Text.str();
}

Expected<std::optional<std::vector<std::string>>>
CommandLine::parse(int Argc, char **Argv) {
  bool WantsHelp = false;
  bool WantsVersion = false;
  section("About");
  flag("help,h", WantsHelp, "print this text");
  flag("version", WantsVersion, "print the version");

  po::options_description All;
  for (const Section &Each : Sections)
    All.add(Each.Flags);
  ArgumentSplitter Splitter(All, Aliases, Ignored,
                            std::span(Argv, Argc).subspan(1));
  if (Error Err = Splitter.split(Kind))
    return Err;
  for (const Diagnostic &Warning : Splitter.Warnings)
    Console(Tool).warn(Warning);
  try {
    po::variables_map Values;
    Splitter.Options.m_options_prefix = po::command_line_style::allow_long;
    po::store(Splitter.Options, Values);
    po::notify(Values);
  } catch (const po::error &Problem) {
    return failUsage(Problem.what(), "--help describes the flags");
  }

  if (WantsHelp)
    printHelp();
  else if (WantsVersion)
    llvm::outs() << formatv("{0} {1} (LLVM {2})\n", Tool, version(),
                            LLVM_VERSION_STRING);
  else
    return std::move(Splitter.Operands);
  return std::nullopt;
}

} // namespace zbrs
