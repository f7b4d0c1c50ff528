//===- AddressSpace.cpp - The code that a process has mapped --------------===//
//
// The mappings form a treap: a search tree by address, and a heap by a hash of
// the address, which keeps it shallow. Changes copy the path that they touch.
//
//===----------------------------------------------------------------------===//

#include "AddressSpace.h"

#include "zbrs/Support/HugePages.h"

#include "llvm/Support/MathExtras.h"

#include <boost/container_hash/hash.hpp>

namespace zbrs {

using Tree = std::shared_ptr<const AddressSpace::Node>;

struct AddressSpace::Node {
  Mapping Value;
  Tree Left;
  Tree Right;
};

static Tree makeTree(const Mapping &Value, Tree Left = {}, Tree Right = {}) {
  return std::make_shared<AddressSpace::Node>(
      AddressSpace::Node{Value, std::move(Left), std::move(Right)});
}

static size_t priorityOf(const Mapping &Value) {
  size_t Hash = 0;
  boost::hash_combine(Hash, Value.Start);
  return Hash;
}

/// All of \p Low must lie below all of \p High.
static Tree join(const Tree &Low, const Tree &High) {
  if (!Low || !High)
    return Low ? Low : High;
  if (priorityOf(Low->Value) > priorityOf(High->Value))
    return makeTree(Low->Value, Low->Left, join(Low->Right, High));
  return makeTree(High->Value, join(Low, High->Left), High->Right);
}

/// The mappings that end at or before \p Address.
static Tree below(const Tree &Root, uint64_t Address) {
  if (!Root)
    return {};
  if (Root->Value.End > Address)
    return below(Root->Left, Address);
  return makeTree(Root->Value, Root->Left, below(Root->Right, Address));
}

/// The mappings that start at or after \p Address.
static Tree above(const Tree &Root, uint64_t Address) {
  if (!Root)
    return {};
  if (Root->Value.Start < Address)
    return above(Root->Right, Address);
  return makeTree(Root->Value, above(Root->Left, Address), Root->Right);
}

/// \p Added must overlap nothing.
static Tree insert(const Tree &Root, const Mapping &Added) {
  if (!Root || priorityOf(Added) > priorityOf(Root->Value))
    return makeTree(Added, below(Root, Added.Start), above(Root, Added.End));
  if (Added.Start < Root->Value.Start)
    return makeTree(Root->Value, insert(Root->Left, Added), Root->Right);
  return makeTree(Root->Value, Root->Left, insert(Root->Right, Added));
}

Mapping AddressSpace::find(uint64_t Address) const {
  Mapping Gap{0, UINT64_MAX};
  for (const Node *At = Root.get(); At;) {
    if (At->Value.contains(Address))
      return At->Value;
    if (Address < At->Value.Start) {
      Gap.End = At->Value.Start;
      At = At->Left.get();
    } else {
      Gap.Start = At->Value.End;
      At = At->Right.get();
    }
  }
  return Gap;
}

const Mapping *AddressSpace::findMapped(uint64_t Address) const {
  const Node *At = Root.get();
  while (At && !At->Value.contains(Address))
    At = (Address < At->Value.Start ? At->Left : At->Right).get();
  return At ? &At->Value : nullptr;
}

AddressSpace AddressSpace::overwritten(const Mapping &Added) const {
  if (!findMapped(Added.Start) && find(Added.Start).End >= Added.End)
    return {insert(Root, Added), Program};
  Tree Middle = makeTree(Added);
  if (const Mapping *Cut = findMapped(Added.Start);
      Cut && Cut->Start < Added.Start)
    Middle = join(makeTree(Cut->resized(Cut->Start, Added.Start)), Middle);
  if (const Mapping *Cut = findMapped(Added.End - 1);
      Cut && Cut->End > Added.End)
    Middle = join(Middle, makeTree(Cut->resized(Added.End, Cut->End)));
  return {join(join(below(Root, Added.Start), Middle), above(Root, Added.End)),
          Program};
}

static bool fillsHugePages(const Mapping &Any) {
  return (Any.Start | Any.End) % HugePageSize == 0;
}

/// A program that wants huge pages copies its text into anonymous memory at the
/// same address. Other anonymous code is generated, and shows that a library
/// which lay there was unloaded: the kernel does not report that itself.
bool AddressSpace::isCopy(const Mapping &Added, const Mapping &Text) const {
  if (!Text.isFile())
    return false;
  if (Text.Object == Program)
    return true;
  // One page is as likely to be a small piece of generated code.
  constexpr uint64_t PageSize = 4096;
  uint64_t Size = Added.End - Added.Start;
  if (Text.Start <= Added.Start && Added.End <= Text.End &&
      (Text.IsCopy || Size >= HugePageSize ||
       (Size == Text.End - Text.Start && Size > PageSize)))
    return true;
  // A copy that is rounded outwards is still mostly text.
  return fillsHugePages(Added) &&
         Text.Start <= Added.Start + HugePageSize / 2 &&
         Added.End <= llvm::alignTo(Text.End, HugePageSize);
}

AddressSpace AddressSpace::withAnonymous(const Mapping &Added) const {
  Mapping First = find(Added.Start);
  if (!First.isFile() && First.End < Added.End)
    First = find(First.End);
  if (isCopy(Added, First)) {
    First.IsCopy = true;
    return overwritten(First.resized(std::max(First.Start, Added.Start),
                                     std::min(First.End, Added.End)));
  }
  // Of a copy from before the recording, all that is left is anonymous code
  // that continues the file's mapping.
  const Mapping *Before = findMapped(Added.Start - 1);
  if (!First.isFile() && Before && Before->isFile() &&
      (Before->Object == Program || fillsHugePages(Added)))
    return overwritten(Before->resized(Before->Start, Added.End));
  return overwritten(Added);
}

AddressSpace AddressSpace::withMapping(const Mapping &Added) const {
  if (!Added.isFile())
    return withAnonymous(Added);
  bool IsFirst = Program == ObjectIndex::Anonymous;
  // The part of the text that was copied may also be its start.
  const Mapping *Before = findMapped(Added.Start - 1);
  bool HasLostStart =
      Before && !Before->isFile() && Before->End == Added.Start &&
      Before->End - Before->Start <= Added.Offset &&
      (IsFirst || Added.Object == Program || fillsHugePages(*Before));
  AddressSpace Changed = overwritten(
      HasLostStart ? Added.resized(Before->Start, Added.End) : Added);
  if (IsFirst)
    Changed.Program = Added.Object;
  return Changed;
}

} // namespace zbrs
