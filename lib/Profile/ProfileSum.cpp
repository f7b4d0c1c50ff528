//===- ProfileSum.cpp - Add up fdata profiles -----------------------------===//

#include "zbrs/Profile/ProfileSum.h"

#include "llvm/Support/MathExtras.h"

namespace zbrs {

static BranchRecord asBranch(const BranchRecord &Record) { return Record; }
static BranchRecord asBranch(const SampleRecord &Record) {
  return {Record.At, {}, Record.Count, 0};
}
static BranchRecord asBranch(const LoadRecord &Record) {
  return {Record.Instruction, Record.Data, Record.Count, 0};
}

static Location unpack(uint64_t Place) {
  return {uint32_t(Place >> 32), uint32_t(Place)};
}

uint64_t ProfileSum::Numbering::pack(Location Place) const {
  if (Place.isKnown())
    Place.Function = Names[Place.Function];
  else if (Place.Offset)
    Place.Offset = BarePlaces[Place.Offset - 1] + 1;
  return uint64_t(Place.Function) << 32 | Place.Offset;
}

ProfileSum::Numbering ProfileSum::addNames(const ProfileParts &Term) {
  auto Number = [](const auto &Values, auto &Known, auto &List) {
    std::vector<uint32_t> Numbers;
    Numbers.reserve(Values.size());
    for (const auto &Value : Values) {
      auto [Entry, IsNew] = Known.try_emplace(Value, List.size());
      if (IsNew)
        List.push_back(Value);
      Numbers.push_back(Entry->second);
    }
    return Numbers;
  };
  std::scoped_lock Held(NamesLock);
  Parts.IsTranslated |= Term.IsTranslated;
  Events.insert(Term.Events.begin(), Term.Events.end());
  return {Number(Term.Names, Names, Parts.Names),
          Number(Term.BarePlaces, BarePlaces, Parts.BarePlaces)};
}

void ProfileSum::add(const ProfileParts &Term, uint64_t Weight) {
  Numbering Numbers = addNames(Term);
  auto AddAll = [&](const auto &Records, Table Shard::*Kind) {
    // Files keep a function's records together, so the lock seldom changes.
    std::unique_lock<std::mutex> Held;
    for (const auto &Any : Records) {
      BranchRecord Record = asBranch(Any);
      uint64_t From = Numbers.pack(Record.From);
      Shard &Home = Shards[unpack(From).Function % Shards.size()];
      if (Held.mutex() != &Home.Lock) {
        Held = {}; // To hold two at once could deadlock.
        Held = std::unique_lock(Home.Lock);
      }
      Tally &Sum = (Home.*Kind)[{From, Numbers.pack(Record.To)}];
      Sum.Count = llvm::SaturatingMultiplyAdd(Record.Count, Weight, Sum.Count);
      Sum.Mispredicted = llvm::SaturatingMultiplyAdd(Record.Mispredicted,
                                                     Weight, Sum.Mispredicted);
    }
  };
  AddAll(Term.Branches, &Shard::Branches);
  AddAll(Term.Samples, &Shard::Samples);
  AddAll(Term.Loads, &Shard::Loads);
}

ProfileParts ProfileSum::take() && {
  Parts.Events.assign(Events.begin(), Events.end());
  for (Shard &Each : Shards) {
    for (const auto &[Key, Sum] : std::exchange(Each.Branches, Table()))
      Parts.Branches.push_back(
          {unpack(Key.first), unpack(Key.second), Sum.Count, Sum.Mispredicted});
    for (const auto &[Key, Sum] : std::exchange(Each.Samples, Table()))
      Parts.Samples.push_back({unpack(Key.first), Sum.Count});
    for (const auto &[Key, Sum] : std::exchange(Each.Loads, Table()))
      Parts.Loads.push_back({unpack(Key.first), unpack(Key.second), Sum.Count});
  }
  return std::move(Parts);
}

Expected<ProfileParts> readTerm(FdataReader &Reader) {
  constexpr size_t BatchSize = 1 << 20;
  Expected<ProfileParts> Batch = Reader.read(BatchSize);
  if (!Batch || Batch->size() < BatchSize)
    return Batch;
  ProfileSum Sum;
  while (Batch->size()) {
    Sum.add(*Batch, 1);
    Batch = Reader.read(BatchSize);
    if (!Batch)
      return Batch;
  }
  return std::move(Sum).take();
}

} // namespace zbrs
