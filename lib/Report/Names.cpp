//===- Names.cpp - Names as the programmer wrote them ---------------------===//

#include "zbrs/Report/Names.h"

#include "zbrs/Binary/Binary.h"
#include "zbrs/Support/Failure.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Regex.h"

namespace zbrs {

/// Reads one step of a path in Rust's legacy mangling.
static std::string unescapeRust(StringRef Step) {
  std::string Text;
  if (Step.starts_with("_$"))
    Step = Step.drop_front();
  while (!Step.empty()) {
    if (Step.consume_front("..")) {
      Text += "::";
    } else if (Step.consume_front("$")) {
      StringRef Escape;
      std::tie(Escape, Step) = Step.split('$');
      unsigned Code = llvm::StringSwitch<char>(Escape)
                          .Case("SP", '@')
                          .Case("BP", '*')
                          .Case("RF", '&')
                          .Case("LT", '<')
                          .Case("GT", '>')
                          .Case("LP", '(')
                          .Case("RP", ')')
                          .Case("C", ',')
                          .Default('?');
      if (Escape.consume_front("u"))
        Escape.getAsInteger(16, Code);
      char Encoded[UNI_MAX_UTF8_BYTES_PER_CODE_POINT], *End = Encoded;
      llvm::ConvertCodePointToUTF8(Code, End);
      Text.append(Encoded, End);
    } else {
      Text += Step.front();
      Step = Step.drop_front();
    }
  }
  return Text;
}

/// Takes a name in Rust's legacy mangling off the front of \p Symbol. LLVM
/// reads those as C++, and leaves the escapes and the hash in.
static std::optional<std::string> consumeLegacyRust(StringRef &Symbol) {
  StringRef Rest = Symbol;
  std::vector<std::string> Steps;
  if (!Rest.consume_front("_ZN"))
    return std::nullopt;
  for (size_t Size; !Rest.consumeInteger(10, Size) && Size < Rest.size();) {
    StringRef Step = Rest.take_front(Size);
    Rest = Rest.drop_front(Size);
    constexpr size_t HashSize = 17;
    if (Size == HashSize && Step.starts_with("h") &&
        llvm::all_of(Step.drop_front(), llvm::isHexDigit) &&
        Rest.consume_front("E")) {
      Symbol = Rest;
      return llvm::join(Steps, "::");
    }
    Steps.push_back(unescapeRust(Step));
  }
  return std::nullopt;
}

/// Drops the suffixes that only make a name unique, and keeps such as ".cold".
static std::string withoutHashes(StringRef Suffixes) {
  static const llvm::Regex Hash(R"(\.(llvm|__uniq|lto_priv)\.[0-9]+)");
  std::string Kept = Suffixes.str();
  while (Hash.match(Kept))
    Kept = Hash.sub("", Kept);
  return Kept;
}

/// Replaces with dots what stands in the brackets that follow a name. Rust's
/// "<Type as Trait>" follows none, and stays.
static std::string elideArguments(StringRef Name) {
  std::string Kept;
  for (unsigned Depth = 0; !Name.empty();) {
    // The letters of these are no brackets.
    size_t Size = Name.starts_with("->") ? 2 : 1;
    if (StringRef Rest = Name; Rest.consume_front("operator")) {
      if (!Rest.consume_front("()") && !Rest.consume_front("<<=") &&
          !Rest.consume_front("<<"))
        Rest = Rest.ltrim("<>=-");
      Size = Name.size() - Rest.size();
    }
    StringRef Token = Name.take_front(Size);
    Name = Name.drop_front(Size);
    bool FollowsName =
        StringRef(Kept).ends_with("operator<<") ||
        (!Kept.empty() && !StringRef(" <(&*[,").contains(Kept.back()));
    if ((Token == "<" || Token == "(") && (Depth || FollowsName)) {
      if (!Depth++)
        Kept += Token == "("                      ? "(…)"
                : StringRef(Kept).ends_with("::") ? ""
                                                  : "<…>";
    } else if (Depth) {
      Depth -= Token == ">" || Token == ")";
      if (!Depth && StringRef(Kept).ends_with("::"))
        Kept.resize(Kept.size() - 2);
    } else {
      Kept += Token;
    }
  }
  return Kept;
}

static std::string shorten(StringRef Name) {
  constexpr size_t MaxSize = 72;
  std::string Text = elideArguments(
      llvm::join(llvm::split(Name, "(anonymous namespace)::"), ""));
  // The outermost modules and namespaces say the least.
  static const llvm::Regex Outer("(^|[ <&])[a-z_][a-z0-9_]*::([A-Za-z_])");
  while (Text.size() > MaxSize && Text.size() < 16 * MaxSize &&
         Outer.match(Text))
    Text = Outer.sub(R"(\1\2)", Text);
  if (Text.size() <= MaxSize)
    return Text;
  auto IsInLetter = [](char Byte) { return (Byte & 0xc0) == 0x80; };
  return "…" + StringRef(Text).take_back(MaxSize).drop_while(IsInLetter).str();
}

static std::string nameWithoutSignature(const std::string &Mangled) {
  llvm::ItaniumPartialDemangler Parts;
  if (Parts.partialDemangle(Mangled.c_str()) || !Parts.isFunction())
    return llvm::demangle(Mangled);
  std::unique_ptr<char, decltype(&std::free)> Text(
      Parts.getFunctionName(nullptr, nullptr), std::free);
  return Text ? Text.get() : Mangled;
}

FunctionName::FunctionName(StringRef Any) : Symbol(Any) {
  // BOLT writes a local as NAME/N or NAME/FILE/N, and adds "@PLT" to a slot.
  StringRef Stem = withoutAliasCount(Any);
  std::string Tail = Stem.consume_back("@PLT") ? "@PLT" : "";
  if (unsigned Number; !Stem.rsplit('/').second.getAsInteger(10, Number)) {
    StringRef Name = Stem.rsplit('/').first;
    // Go's names have slashes of their own, and a file's name has a dot.
    auto [Before, Last] = Name.rsplit('/');
    bool IsMangled = Name.starts_with("_Z") || Name.starts_with("_R");
    Stem = IsMangled || (Last.contains('.') && !Before.contains('.')) ? Before
                                                                      : Name;
    if (Number > 1)
      Tail += formatv(" [local #{0}]", Number);
  }
  Stem.consume_front("__BOLT_PSEUDO_");

  if (std::optional<std::string> Path = consumeLegacyRust(Stem)) {
    Whole = Short = *Path;
  } else {
    std::string Mangled = Stem.take_front(Stem.find('.', 1)).str();
    Stem = Stem.drop_front(Mangled.size());
    Whole = llvm::demangle(Mangled);
    Short = nameWithoutSignature(Mangled);
  }
  Tail = withoutHashes(Stem) + Tail;
  Whole += Tail;
  Short = shorten(Short) + Tail;
}

} // namespace zbrs
