//===- ByteSource.cpp - Bytes from a file or a pipe -----------------------===//

#include "ByteSource.h"

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/HugePages.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/MathExtras.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace zbrs {

constexpr size_t MappingSize = 8 << 20;
constexpr size_t BufferSize = 1 << 20;

Expected<bool> ByteSource::require(size_t Size) {
  while (Unread.size() < Size)
    if (Expected<bool> More = refill(); !More || !*More)
      return More;
  return true;
}

Expected<bool> ByteSource::skip(uint64_t Size) {
  while (Unread.size() < Size) {
    Size -= Unread.size();
    consume(Unread.size());
    if (Expected<bool> More = refill(); !More || !*More)
      return More;
  }
  consume(Size);
  return true;
}

Expected<bool> MappedSource::refill() {
  uint64_t Shown = Place.Offset + Unread.size();
  if (Shown >= End)
    return false;
  // The kernel can then map the cached file by huge pages.
  uint64_t Begin = llvm::alignDown(Place.Offset, HugePageSize);
  size_t Size = std::min(Shown + MappingSize, End) - Begin;
  void *Start =
      ::mmap(nullptr, Size, PROT_READ, MAP_PRIVATE, Place.Descriptor, Begin);
  if (Start == MAP_FAILED)
    return failErrno(errno, formatv("cannot map offset {0}", Begin),
                     errno == ENOMEM ? "allow the process more memory"
                                     : "copy the file to a local disk");
  Owner = std::shared_ptr<void>(Start, [Size](void *P) { ::munmap(P, Size); });
  Unread =
      Bytes(static_cast<uint8_t *>(Start), Size).subspan(Place.Offset - Begin);
  return true;
}

std::span<uint8_t> BufferedSource::room(size_t Wanted) {
  if (Free.size() >= Wanted)
    return Free;
  // Chunks still point into the full buffer, so it cannot be used again.
  size_t Size = std::max(Wanted, BufferSize);
  std::shared_ptr<uint8_t[]> Buffer(new uint8_t[Unread.size() + Size]);
  std::copy(Unread.begin(), Unread.end(), Buffer.get());
  Free = {Buffer.get() + Unread.size(), Size};
  Unread = {Buffer.get(), Unread.size()};
  Owner = std::move(Buffer);
  return Free;
}

void BufferedSource::commit(size_t Size) {
  Unread = {Unread.data(), Unread.size() + Size};
  Free = Free.subspan(Size);
}

StreamSource::StreamSource(int Descriptor) : Descriptor(Descriptor) {
  // A larger pipe takes fewer turns with its writer. Any size will do.
  ::fcntl(Descriptor, F_SETPIPE_SZ, int(BufferSize));
}

Expected<bool> StreamSource::refill() {
  std::span<uint8_t> Room = room();
  size_t Filled = 0;
  while (Filled < Room.size()) {
    ssize_t Size = llvm::sys::RetryAfterSignal(
        -1, ::read, Descriptor, Room.data() + Filled, Room.size() - Filled);
    if (Size < 0)
      return failErrno(errno, "cannot read");
    if (Size == 0)
      break;
    Filled += Size;
  }
  commit(Filled);
  return Filled != 0;
}

} // namespace zbrs
