//===- Markup.h - Values as parts of a page -------------------------------===//

#ifndef ZBRS_LIB_REPORT_HTML_MARKUP_H
#define ZBRS_LIB_REPORT_HTML_MARKUP_H

#include "zbrs/Report/BinaryReport.h"

#include <set>

namespace zbrs {

/// Makes \p Raw fit for an element's text and for a quoted attribute.
std::string htmlText(StringRef Raw);

std::string htmlCount(uint64_t Count);
std::string htmlShare(double Share);
std::string htmlHex(uint64_t Value);
std::string htmlSize(uint64_t Size);
/// A bar that is filled to \p Share.
std::string htmlBar(double Share);

/// Shows the file's name, and its whole path under the pointer.
std::string htmlPlace(const SourcePlace &Place);

/// Shows the short name, and the whole one after a click.
std::string htmlName(const FunctionName &Name);

/// Links to the functions that a page has a part for.
class FunctionLinks {
public:
  explicit FunctionLinks(const BinaryReport &Report);

  static std::string idOf(LinkAddress Function);
  /// Returns just the name if there is nothing to link to.
  std::string to(LinkAddress Function, const FunctionName &Name) const;

private:
  std::set<LinkAddress> Listed;
};

} // namespace zbrs

#endif // ZBRS_LIB_REPORT_HTML_MARKUP_H
