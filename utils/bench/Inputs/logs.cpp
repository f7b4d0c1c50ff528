// A C++ program with many exception handlers, few of which run.

#include <iostream>
#include <map>
#include <regex>
#include <sstream>

static std::string makeLine(unsigned Seed) {
  std::ostringstream Line;
  Line << "host" << Seed % 97 << (Seed % 3 ? " GET /" : " PUT /") << std::hex
       << Seed << std::dec << ' ' << Seed % 1000 / 7.0;
  return Seed % 500 ? Line.str() : "host0 GET /0 none";
}

int main(int, char **Argv) {
  std::map<std::string, double> Totals;
  unsigned Seed = 1;
  for (long Round = std::stol(Argv[1]); Round--;) {
    std::regex Fields(R"((\w+) (GET|PUT) /([0-9a-f]+) (\S+))");
    for (int I = 0; I < 10; ++I) {
      std::string Line = makeLine(Seed = Seed * 69069 + 1);
      std::smatch Match;
      try {
        if (std::regex_match(Line, Match, Fields))
          Totals[Match.str(1) + Match.str(2)] += std::stod(Match.str(4));
      } catch (const std::invalid_argument &) {
        ++Totals["bad"];
      }
    }
  }
  std::cout << Totals.size() << '\n';
}
