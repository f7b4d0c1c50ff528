//===- Markup.cpp - Values as parts of a page -----------------------------===//

#include "Markup.h"

#include "zbrs/Support/Failure.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

namespace zbrs {

std::string htmlText(StringRef Raw) {
  std::string Unicode =
      llvm::json::isUTF8(Raw) ? Raw.str() : llvm::json::fixUTF8(Raw);
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  for (char Letter : Unicode) {
    if (llvm::isASCII(Letter) && !llvm::isPrint(Letter))
      OS << "\\x" << llvm::toHex(StringRef(&Letter, 1));
    else
      llvm::printHTMLEscaped(StringRef(&Letter, 1), OS);
  }
  return Text;
}

std::string htmlCount(uint64_t Count) { return formatv("{0:N}", Count); }
std::string htmlShare(double Share) { return formatv("{0:F1}%", 100 * Share); }
std::string htmlHex(uint64_t Value) { return formatv("{0:x}", Value); }

std::string htmlSize(uint64_t Size) {
  if (Size < 1 << 10)
    return formatv("{0} bytes", Size);
  if (Size < 1 << 20)
    return formatv("{0:F0} KiB", Size / 0x1p10);
  return formatv("{0:F1} MiB", Size / 0x1p20);
}

std::string htmlBar(double Share) {
  return formatv(R"(<span class="bar"><i style="width:{0}"></i></span>)",
                 htmlShare(Share));
}

std::string htmlPlace(const SourcePlace &Place) {
  return formatv(R"(<span title="{0}">{1}{2}</span>)", htmlText(Place.File),
                 htmlText(llvm::sys::path::filename(Place.File)),
                 Place.Line ? ":" + std::to_string(Place.Line) : "");
}

std::string htmlName(const FunctionName &Name) {
  // Such a name can stand thousands of times on a page.
  constexpr size_t MaxSize = 600;
  if (Name.Short == Name.Whole)
    return htmlText(Name.Short);
  return formatv(
      R"(<details class="whole"><summary>{0}</summary>{1}{2}</details>)",
      htmlText(Name.Short), htmlText(StringRef(Name.Whole).take_front(MaxSize)),
      Name.Whole.size() > MaxSize ? "…" : "");
}

FunctionLinks::FunctionLinks(const BinaryReport &Report) {
  for (const HotFunction &Hot : Report.Functions)
    Listed.insert(Hot.Address);
}

std::string FunctionLinks::idOf(LinkAddress Function) {
  return formatv("f{0:x-}", raw(Function));
}

std::string FunctionLinks::to(LinkAddress Function,
                              const FunctionName &Name) const {
  if (!Listed.contains(Function))
    return htmlName(Name);
  return formatv(R"(<a href="#{0}">{1}</a>)", idOf(Function),
                 htmlText(Name.Short));
}

} // namespace zbrs
