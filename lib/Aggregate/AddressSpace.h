//===- AddressSpace.h - The code that a process has mapped ----------------===//
//
// Samples are folded out of order, so a process needs its address space as it
// was at several times. An AddressSpace is therefore immutable: a change gives
// a new one, which shares all but O(log n) of its nodes with the old.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_AGGREGATE_ADDRESSSPACE_H
#define ZBRS_LIB_AGGREGATE_ADDRESSSPACE_H

#include "zbrs/Counts/Address.h"

#include <memory>

namespace zbrs {

/// A file's number within one recording.
enum class ObjectIndex : uint32_t { Anonymous = UINT32_MAX };

struct Place {
  ObjectIndex Object;
  FileOffset Offset; ///< Meaningless in anonymous memory.

  bool isInFile() const { return Object != ObjectIndex::Anonymous; }
};

struct Mapping {
  uint64_t Start = 0;
  uint64_t End = 0;
  uint64_t Offset = 0; ///< In the file, of Start.
  ObjectIndex Object = ObjectIndex::Anonymous;
  /// The file's text is in huge pages of anonymous memory.
  bool IsCopy = false;

  bool contains(uint64_t Address) const {
    return Address - Start < End - Start;
  }
  bool isFile() const { return Object != ObjectIndex::Anonymous; }
  Place placeOf(uint64_t Address) const {
    return {Object, FileOffset(Address - Start + Offset)};
  }

  /// The same file at the same place, over another range of addresses.
  Mapping resized(uint64_t NewStart, uint64_t NewEnd) const {
    return {NewStart, NewEnd, Offset + (NewStart - Start), Object, IsCopy};
  }
};

class AddressSpace {
public:
  AddressSpace() = default;

  /// Returns the mapping that holds \p Address, or else an anonymous one that
  /// spans the gap around it.
  Mapping find(uint64_t Address) const;

  /// Returns this space after an mmap().
  AddressSpace withMapping(const Mapping &Added) const;

  /// The same, but anonymous memory is never taken for a copy of a file.
  AddressSpace overwritten(const Mapping &Added) const;

  bool empty() const { return !Root; }

  /// Whether one is a copy of the other.
  bool isSameAs(const AddressSpace &Other) const { return Root == Other.Root; }

  struct Node;

private:
  AddressSpace(std::shared_ptr<const Node> Root, ObjectIndex Program)
      : Root(std::move(Root)), Program(Program) {}

  bool isCopy(const Mapping &Added, const Mapping &Text) const;
  const Mapping *findMapped(uint64_t Address) const;
  AddressSpace withAnonymous(const Mapping &Added) const;

  std::shared_ptr<const Node> Root;
  /// The first file to be mapped, which cannot be unloaded.
  ObjectIndex Program = ObjectIndex::Anonymous;
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_ADDRESSSPACE_H
