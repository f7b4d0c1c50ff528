// The standard library's templates give inline stacks of ten frames and more.

#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <regex>
#include <string>
#include <vector>

namespace {

struct Scorer {
  virtual ~Scorer() = default;
  virtual size_t score(const std::string &Word) const = 0;
};

struct ByLength : Scorer {
  size_t score(const std::string &Word) const override { return Word.size(); }
};

struct ByPattern : Scorer {
  std::regex Pattern{"[1-4]+[05]"};
  size_t score(const std::string &Word) const override {
    return std::regex_search(Word, Pattern);
  }
};

} // namespace

int main() try {
  std::vector<std::unique_ptr<Scorer>> Scorers;
  Scorers.push_back(std::make_unique<ByLength>());
  Scorers.push_back(std::make_unique<ByPattern>());
  size_t Total = 0;
  for (size_t Round = 0; Round < 300; ++Round) {
    std::map<std::string, size_t> Scores;
    for (size_t Index = 0; Index < 1000; ++Index) {
      std::string Word = std::to_string((Index + Round) * 7919 % 100003);
      Scores[Word] += Scorers[Index % 2]->score(Word);
    }
    std::vector<std::pair<std::string, size_t>> Ranks(Scores.begin(),
                                                      Scores.end());
    std::sort(Ranks.begin(), Ranks.end(),
              [](const auto &A, const auto &B) { return A.second < B.second; });
    Total += Ranks.back().second;
  }
  std::printf("%zu\n", Total);
  return 0;
} catch (...) {
  return 1;
}
