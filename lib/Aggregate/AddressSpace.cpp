//===- AddressSpace.cpp - The code that a process has mapped --------------===//
//
// The mappings form a treap: a search tree by address, and a heap by a hash of
// the address, which keeps it shallow. Changes copy the path that they touch.
//
//===----------------------------------------------------------------------===//

#include "AddressSpace.h"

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
    return AddressSpace(insert(Root, Added));
  Tree Middle = makeTree(Added);
  if (const Mapping *Cut = findMapped(Added.Start);
      Cut && Cut->Start < Added.Start)
    Middle = join(makeTree(Cut->resized(Cut->Start, Added.Start)), Middle);
  if (const Mapping *Cut = findMapped(Added.End - 1);
      Cut && Cut->End > Added.End)
    Middle = join(Middle, makeTree(Cut->resized(Added.End, Cut->End)));
  return AddressSpace(
      join(join(below(Root, Added.Start), Middle), above(Root, Added.End)));
}

/// A program that wants huge pages copies its text into anonymous memory at the
/// same address, so such memory never evicts a file. If that happened before
/// the recording began, all that is left is anonymous code that continues the
/// file's mapping.
AddressSpace AddressSpace::withAnonymous(const Mapping &Added) const {
  Mapping Rest = find(Added.Start);
  if (Rest.isFile() || Rest.End < Added.End)
    return *this;
  const Mapping *Before = findMapped(Added.Start - 1);
  if (Before && Before->isFile())
    return overwritten(Before->resized(Before->Start, Added.End));
  return overwritten(Added);
}

AddressSpace AddressSpace::withMapping(const Mapping &Added) const {
  if (!Added.isFile())
    return withAnonymous(Added);
  // The part of the text that was copied may also be its start.
  const Mapping *Before = findMapped(Added.Start - 1);
  if (Before && !Before->isFile() && Before->End == Added.Start &&
      Before->End - Before->Start <= Added.Offset)
    return overwritten(Added.resized(Before->Start, Added.End));
  return overwritten(Added);
}

} // namespace zbrs
