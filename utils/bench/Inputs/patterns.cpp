// Code for the compiler to compile while it is profiled.

#include <regex>

template <typename Text> static Text tidy(const Text &Input, const Text &Rule) {
  std::basic_regex<typename Text::value_type> Pattern(Rule);
  return std::regex_search(Input, Pattern)
             ? std::regex_replace(Input, Pattern, Rule)
             : Input;
}

std::string tidyNarrow(const std::string &Input, const std::string &Rule) {
  return tidy(Input, Rule);
}

std::wstring tidyWide(const std::wstring &Input, const std::wstring &Rule) {
  return tidy(Input, Rule);
}
