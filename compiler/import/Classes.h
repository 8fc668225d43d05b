// What type_info objects and vtables tell about classes, by the Itanium C++
// ABI. A type is the name of its type_info's symbol.

#ifndef FERRY_IMPORT_CLASSES_H
#define FERRY_IMPORT_CLASSES_H

#include "support/Kernel.h"

namespace ferry {

/// One definition of each vtable that the compiler can see.
llvm::SmallVector<llvm::GlobalVariable *> visibleVTables(Kernel &K);

/// A place in a vtable to which an object's vtable pointer may lead.
struct AddressPoint {
  llvm::GlobalVariable *Table;
  int64_t Place;
  /// Of that object in the complete one.
  int64_t Offset;
  /// Of the complete object.
  llvm::GlobalVariable *TypeInfo;

  /// In the kernel's module.
  llvm::Constant *address(Kernel &K) const;
};

/// Those of all vtables that the compiler can see, and that have a type_info.
llvm::SmallVector<AddressPoint> visibleAddressPoints(Kernel &K);

/// The definition; null if none is visible.
llvm::GlobalVariable *findTypeInfo(Kernel &K, llvm::StringRef Type);

/// An object with all its bases.
class CompleteObject {
public:
  /// Table is its vtable, which only virtual bases need. It may be null.
  CompleteObject(Kernel &K, llvm::StringRef Type, llvm::GlobalVariable *Table);

  /// Whether it may have bases that the compiler cannot see or place. Those of
  /// the class Except do not count.
  bool mayHaveOtherBases(llvm::StringRef Except = {}) const;
  bool has(llvm::StringRef Type, int64_t Offset) const;
  /// The offset of the only part of this type, if that is public.
  std::optional<int64_t> findPublic(llvm::StringRef Type) const;
  /// The same for what `dynamic_cast` gives for one of its parts.
  std::optional<int64_t> cast(llvm::StringRef From, int64_t Offset,
                              llvm::StringRef To) const;

private:
  struct Part {
    llvm::StringRef Type;
    int64_t Offset;
    bool IsKnown = true;
    /// The indices of its direct bases, and whether each is public.
    llvm::SmallVector<std::pair<size_t, bool>, 2> Bases{};
  };

  size_t indexOf(llvm::StringRef Type, int64_t Offset) const;
  size_t add(llvm::StringRef Type, int64_t Offset);
  std::optional<int64_t> virtualOffset(int64_t Derived, int64_t Slot) const;
  bool leadsTo(size_t Derived, size_t Base, bool MustBePublic) const;

  Kernel &K;
  llvm::GlobalVariable *Table;
  std::vector<Part> Parts;
};

} // namespace ferry

#endif
