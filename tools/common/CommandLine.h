//===- CommandLine.h - Flags in both GNU and LLVM style -------------------===//
//
// BOLT's users write "-long=value" and "-o=file", and perf's write "-c1000" and
// "-- command". Every tool takes all of these.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_TOOLS_COMMON_COMMANDLINE_H
#define ZBRS_TOOLS_COMMON_COMMANDLINE_H

#include "zbrs/Support/LLVM.h"

#include "llvm/ADT/StringMap.h"

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/value_semantic.hpp>

#include <optional>
#include <string>
#include <vector>

namespace zbrs {

class CommandLine {
public:
  /// What the words that are not flags mean.
  enum class Operands {
    Files,   ///< They may stand between flags.
    Command, ///< The first one ends the flags.
  };

  /// \p Usage opens the text of --help.
  CommandLine(StringRef Tool, StringRef Usage, Operands Kind)
      : Tool(Tool), Usage(Usage), Kind(Kind) {}

  /// The flags below go under \p Title in --help; with none they are hidden.
  void section(StringRef Title);

  // \p Names is "long" or "long,s". The target must outlive parse(). Only a
  // list may have two values, except that a switch or a number can be
  // overridden, with a warning.

  /// A switch, which also takes "=true", "=false", "=1" and "=0".
  void flag(const char *Names, bool &Target, const char *Help);
  void text(const char *Names, const char *Meta, std::string &Target,
            const char *Help);
  /// A flag that may be repeated.
  void list(const char *Names, const char *Meta,
            std::vector<std::string> &Target, const char *Help);
  /// A whole number from \p Min to \p Max.
  void number(const char *Names, const char *Meta,
              std::optional<uint64_t> &Target, uint64_t Min, uint64_t Max,
              const char *Help);
  /// Another long name for the flag \p Original, which --help does not show.
  void alias(StringRef Name, StringRef Original) { Aliases[Name] = Original; }
  /// A hidden flag that has no effect. It may have any value after '='.
  void ignore(StringRef Name, bool NeedsValue) { Ignored[Name] = NeedsValue; }

  /// Sets the targets and returns the operands. Returns nothing if it has
  /// answered --help or --version on standard output instead.
  Expected<std::optional<std::vector<std::string>>> parse(int Argc,
                                                          char **Argv);

private:
  struct Section {
    boost::program_options::options_description Flags;
    bool Hidden;
  };

  boost::program_options::options_description_easy_init add();
  void printHelp() const;

  StringRef Tool;
  StringRef Usage;
  Operands Kind;
  std::vector<Section> Sections;
  llvm::StringMap<StringRef> Aliases;
  llvm::StringMap<bool> Ignored;
};

} // namespace zbrs

#endif // ZBRS_TOOLS_COMMON_COMMANDLINE_H
