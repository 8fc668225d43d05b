// Calls that stand for device operations: the primitives that the headers use,
// and the operations that the passes introduce, whose names start with
// "ferry.".

#ifndef FERRY_SUPPORT_PRIMITIVES_H
#define FERRY_SUPPORT_PRIMITIVES_H

#include "runtime/abi/primitives.hpp"
#include "runtime/abi/thread_operations.hpp"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"

#include <optional>

namespace ferry {

/// What the compiler shares with the runtime. LLVM has a `detail` of its own.
namespace rt = detail;

enum class Primitive : uint8_t {
#define FERRY_ENUMERATE(Name, ...) Name,
  FERRY_PRIMITIVES(FERRY_ENUMERATE)
#undef FERRY_ENUMERATE
};

enum class Effect : uint8_t {
  Pure,       ///< May move or vanish.
  Opaque,     ///< May read and write any memory.
  Collective, ///< Opaque, and the items of a group must reach it together.
};

/// The name of the function that V calls; empty if V is no direct call.
llvm::StringRef calleeName(const llvm::Value *V);

std::optional<Primitive> primitiveNamed(llvm::StringRef Name);
inline std::optional<Primitive> primitiveOf(const llvm::Value *V) {
  return primitiveNamed(calleeName(V));
}
llvm::SmallVector<llvm::CallInst *, 0> callsTo(llvm::Function &F, Primitive P);

/// Whether P opens or closes a stretch of code: an inner loop or a hold.
bool isBracket(Primitive P);
/// Keeps the optimiser from copying Bracket or merging it with another, so that
/// its stretch keeps one way in and one way out.
void keepSingle(llvm::CallInst &Bracket);

Effect effectOf(Primitive P);
/// Replaces the attributes of a declaration by those that say E.
void setEffect(llvm::Function &F, Effect E);

llvm::CallInst *callOperation(llvm::IRBuilderBase &B, const llvm::Twine &Name,
                              Effect E, llvm::Type *Result,
                              llvm::ArrayRef<llvm::Value *> Args);
llvm::CallInst *callPrimitive(llvm::IRBuilderBase &B, Primitive P,
                              llvm::Type *Result,
                              llvm::ArrayRef<llvm::Value *> Args = {});

/// Calls a primitive that gives an i32 for an axis.
llvm::Value *callForAxis(llvm::IRBuilderBase &B, Primitive P, unsigned Axis);
/// The row-major position of the ids that Id gives, in the sizes of Size.
llvm::Value *linearId(llvm::IRBuilderBase &B, Primitive Id, Primitive Size);

bool isSubGroupCall(const llvm::Value *V);
/// Whether it is such a call that only asks for a size or a place.
bool isSubGroupQuestion(const llvm::Value *V);
/// What a sub-group's call gives if each item is a sub-group of its own.
llvm::Value *expandForLoneItem(llvm::IRBuilderBase &B, llvm::CallInst &Call);

/// Starts the names of the calls in runtime/abi/thread_operations.hpp.
inline constexpr llvm::StringLiteral ThreadOperationPrefix = "ferry.thread.";
std::optional<rt::thread_operation> threadOperationOf(const llvm::Value *V);

/// Calls a pure built-in function that OpenCL C and SPIR-V both have, as
/// "ferry.builtin.NAME.TYPES". Integers are unsigned, except the exponent that
/// ldexp and pown take. `mad` may or may not round its product. `to_half` and
/// `from_half` convert between a float and the bits of a half.
llvm::Value *callBuiltin(llvm::IRBuilderBase &B, llvm::StringRef Name,
                         llvm::Type *Result,
                         llvm::ArrayRef<llvm::Value *> Args);
/// Starts the names of those that may be approximate; see useFastMaths().
inline constexpr llvm::StringLiteral FastBuiltinPrefix = "fast_";
/// NAME if V is such a call; otherwise empty.
llvm::StringRef builtinOf(const llvm::Value *V);

/// An atomic access or a fence in the portable IR, called as
/// "ferry.atomic.OPERATION.ORDER.SCOPE.TYPES".
struct AtomicOperation {
  /// load, store, xchg, cmpxchg, add, and, or, xor, min, max, umin, umax, fadd
  /// or fence. cmpxchg takes the expected value first and gives the old one.
  /// A form for NVIDIA's GPUs may also have CUDA's inc and dec.
  llvm::StringRef Name;
  llvm::AtomicOrdering Order;
  bool GroupScope;

  bool acquires() const {
    return isAcquireOrStronger(Order) && Name != "store";
  }
  bool releases() const { return isReleaseOrStronger(Order) && Name != "load"; }

  llvm::Value *call(llvm::IRBuilderBase &B, llvm::Type *Result,
                    llvm::ArrayRef<llvm::Value *> Args) const;
  static std::optional<AtomicOperation> of(const llvm::Value *V);
};

/// Gives the constant of the build with the number in its argument, as an i64;
/// see runtime/abi/build_constants.hpp.
inline constexpr llvm::StringLiteral BuildConstantName = "ferry.build_constant";
llvm::Value *callBuildConstant(llvm::IRBuilderBase &B, uint32_t Number);

/// Marks a call in a `try` block; see chooseRewrites().
inline constexpr llvm::StringLiteral TryName = "ferry.try";

/// Starts the name of each operation on the kernel heap. They give an i64.
inline constexpr llvm::StringLiteral HeapOperationPrefix = "ferry.heap.";
/// How many bytes the kernel may use from a pointer to host memory on.
inline constexpr llvm::StringLiteral BytesAfterName = "ferry.bytes_after";

/// The function of the headers that each launch calls with its entry point.
inline constexpr llvm::StringLiteral DescribeName = "ferry_describe_kernel";
/// The one that each standard call calls, with the function that runs it on a
/// device; or with null, and the reason why there is none.
inline constexpr llvm::StringLiteral DescribeCallName = "ferry_describe_call";

/// The synchronisation scope of LLVM's own atomics that only reach the group.
inline constexpr llvm::StringLiteral GroupScopeName = "workgroup";

/// "i32", "f64", "p1" and so on.
std::string typeSuffix(llvm::Type *Ty);

} // namespace ferry

#endif
