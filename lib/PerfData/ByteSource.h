//===- ByteSource.h - Bytes from a file or a pipe -------------------------===//
//
// A source shows its bytes a block at a time. What is left unread of one block,
// such as half a record, is the start of the next. Block boundaries depend only
// on the input, and never on how much a read() happened to return.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_PERFDATA_BYTESOURCE_H
#define ZBRS_LIB_PERFDATA_BYTESOURCE_H

#include "zbrs/PerfData/Batch.h"

namespace zbrs {

class ByteSource {
public:
  virtual ~ByteSource() = default;

  /// Adds to unread(). Returns false if there is nothing to add.
  virtual Expected<bool> refill() = 0;

  Bytes unread() const { return Unread; }
  /// Keeps the bytes of unread() alive, also past a refill().
  const std::shared_ptr<const void> &owner() const { return Owner; }
  /// Where unread() starts.
  InputPlace place() const { return Place; }

  void consume(size_t Size) {
    Unread = Unread.subspan(Size);
    Place = Place.advanced(Size);
  }

  /// Refills until \p Size bytes are unread. Returns false at an earlier end.
  Expected<bool> require(size_t Size);
  /// Discards \p Size bytes. Returns false at an earlier end.
  Expected<bool> skip(uint64_t Size);

protected:
  Bytes Unread;
  std::shared_ptr<const void> Owner;
  InputPlace Place;
};

/// The bytes from \p Begin to \p End of a regular file, mapped piece by piece.
class MappedSource final : public ByteSource {
public:
  MappedSource(int Descriptor, uint64_t Begin, uint64_t End) : End(End) {
    Place = {Begin, /*IsCompressed=*/false, Descriptor};
  }
  Expected<bool> refill() override;

private:
  uint64_t End;
};

/// A source that copies into buffers of its own.
class BufferedSource : public ByteSource {
protected:
  /// Returns free space that directly follows unread(), and is at least
  /// \p Wanted bytes long.
  std::span<uint8_t> room(size_t Wanted = 1);
  /// The first \p Size bytes of room() are now filled.
  void commit(size_t Size);

private:
  std::span<uint8_t> Free;
};

class StreamSource final : public BufferedSource {
public:
  explicit StreamSource(int Descriptor);
  Expected<bool> refill() override;

private:
  int Descriptor;
};

} // namespace zbrs

#endif // ZBRS_LIB_PERFDATA_BYTESOURCE_H
