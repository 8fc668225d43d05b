// How a kernel's source uses the objects that it captures. The optimiser moves
// constants between an index and its array's offset, and turns choices into
// indices, so only the code before it shows whether an index stays in an array.

#ifndef FERRY_SUPPORT_SOURCEUSES_H
#define FERRY_SUPPORT_SOURCEUSES_H

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ferry {

/// Names a captured object in every form of a kernel, before and after
/// optimisation.
struct CapturePath {
  /// The global variable that it starts from; empty for the closure.
  std::string Root;
  /// Of each pointer on the way, in the object before.
  std::vector<int64_t> Offsets{};

  CapturePath child(int64_t Offset) const {
    CapturePath Longer = *this;
    Longer.Offsets.push_back(Offset);
    return Longer;
  }
  auto operator<=>(const CapturePath &) const = default;
};

/// One access of an object. The first three are as in `Origin`.
struct ObjectAccess {
  int64_t Min, Max;
  uint64_t Stride;
  std::optional<uint64_t> Size;
  bool MayWritePointer;

  bool isIndexed() const { return Stride || !Size; }
};

struct ObjectUses {
  std::vector<ObjectAccess> Accesses;
  /// Its address goes where the analysis cannot follow.
  bool Escapes = false;
  /// So may the pointers that it holds.
  bool HidesPointers = false;
};

using SourceUses = std::map<CapturePath, ObjectUses>;

} // namespace ferry

#endif
