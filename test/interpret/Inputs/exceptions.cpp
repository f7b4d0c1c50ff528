// Throws for ever, through destructors, virtual calls and the library.

#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

struct Node {
  virtual ~Node() = default;
  virtual double evaluate(int Input) const = 0;
};

struct Lookup : Node {
  double evaluate(int Input) const override {
    if (Input % 5 == 0)
      throw Input;
    return Table.at(std::to_string(Input % 4));
  }
  std::map<std::string, double> Table{{"0", 0.5}, {"1", -3}, {"2", 1e9}};
};

struct Scale : Node {
  explicit Scale(std::unique_ptr<Node> Inner) : Inner(std::move(Inner)) {}
  double evaluate(int Input) const override {
    std::vector<int> Held(Input % 50 + 1, Input);
    try {
      return Inner->evaluate(Held.back() + 1) * 1.5;
    } catch (int Code) {
      if (Code % 2)
        throw;
      throw std::runtime_error("code " + std::to_string(Code));
    }
  }
  std::unique_ptr<Node> Inner;
};

} // namespace

int main() {
  for (int Round = 0;; ++Round) {
    std::unique_ptr<Node> Tree = std::make_unique<Lookup>();
    for (int Depth = 0; Depth < Round % 4; ++Depth)
      Tree = std::make_unique<Scale>(std::move(Tree));
    std::ostringstream Log;
    try {
      Log << Tree->evaluate(Round / 3);
    } catch (const std::exception &Error) {
      Log << Error.what();
    } catch (...) {
      Log << "unknown";
    }
  }
}
