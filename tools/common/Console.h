//===- Console.h - What a tool says on standard error ---------------------===//

#ifndef ZBRS_TOOLS_COMMON_CONSOLE_H
#define ZBRS_TOOLS_COMMON_CONSOLE_H

#include "zbrs/Support/Failure.h"

namespace zbrs {

/// Prints lines of the form "tool: kind: text".
class Console {
public:
  explicit Console(StringRef Tool) : Tool(Tool) {}

  /// Puts this tool's flags in the place of the settings in \p Text.
  std::string spell(StringRef Text) const;

  void say(const Twine &Line) const;
  void warn(const Diagnostic &Warning) const;

  /// Prints \p Err, if it is one, and returns the exit status for it: 0 for
  /// success, 2 for bad usage, and otherwise 1.
  int finish(Error Err) const;

private:
  void print(StringRef Kind, const Diagnostic &Text) const;

  StringRef Tool;
  /// For zbrs-fleet, each error and warning is a line of JSON instead.
  bool IsJson = std::getenv("ZBRS_JSON_DIAGNOSTICS");
};

/// Returns "1 sample" or "12,345 samples". \p Plural defaults to adding an s.
std::string countOf(uint64_t Count, StringRef Noun, StringRef Plural = "");

} // namespace zbrs

#endif // ZBRS_TOOLS_COMMON_CONSOLE_H
