// One form of one kernel on its way through the pipeline.

#ifndef FERRY_SUPPORT_KERNEL_H
#define FERRY_SUPPORT_KERNEL_H

#include "runtime/abi/call_image.hpp"
#include "runtime/abi/descriptor.hpp"
#include "support/Guesses.h"
#include "support/Primitives.h"
#include "support/Session.h"
#include "support/SourceUses.h"
#include "support/Versions.h"

#include "llvm/ADT/FunctionExtras.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

#include <set>

namespace ferry {

/// OpenCL's address spaces, numbered as in SPIR.
enum Space : uint8_t { PrivateSpace, GlobalSpace, ConstantSpace, LocalSpace };

/// No variable on a device, and no device's copy of host memory, is aligned to
/// more. A kernel cannot tell, as it only sees the addresses that
/// resolvePointers() makes up.
inline constexpr llvm::Align LargestAlignment = llvm::Align::Constant<16>();

class ImportedCode;

/// What all forms of a kernel share.
struct KernelSource {
  const Session &S;
  llvm::Module &Host;
  llvm::Function *HostEntry = nullptr;
  const ImportedCode *Imports = nullptr;
  rt::launch_kind Kind = rt::launch_kind::flat;
  uint8_t Dimensions = 1;
  TypeId ClosureType = 0;
  const llvm::DILocation *LaunchSite = nullptr;
  /// See `descriptor::location`.
  std::string Name{};
  /// Its error is not reported, but kept with its notes in Declined; see
  /// driver/StandardCalls.h.
  bool MayDecline = false;
  std::vector<Remark> Declined{};
  /// See Kernel::remark().
  std::vector<std::pair<const llvm::DILocation *, llvm::StringRef>> Remarks{};
  /// The error is that all items update one variable.
  bool UpdatesSharedVariable = false;
  /// The kernel calls `only_item`, so nothing in it runs in parallel.
  bool HasOneItem = false;
  /// It is a `__global__` function, and Host is the device's half of its file.
  bool IsCuda = false;
  /// It may call `grid.sync()`. Each build of it must then seat as many blocks.
  bool IsCooperative = false;
  /// See `descriptor::needs_one_group`.
  bool NeedsOneGroup = false;
  llvm::DenseMap<TypeId, llvm::Function *> ExtentFunctions{};
  GuessRecord Guesses{};

  /// The descriptor's tables.
  llvm::SetVector<llvm::GlobalValue *> Symbols{};
  std::vector<rt::layout> Layouts{};
  llvm::DenseMap<TypeId, int32_t> LayoutOf{};

  /// What the other forms' capture plans tell the checked form.
  bool NeedsCheckedForm = false;
  std::set<CapturePath> LooseObjects{};

  /// What the first copy of the kernel has shown that it needs; see
  /// chooseRewrites().
  bool Catches = false, ReleasesLastOwners = false;

  std::unique_ptr<llvm::Module> SupportLibrary{}, StandardExceptions{};
  bool Failed = false;

  int32_t symbolIndex(llvm::GlobalValue *HostValue);
};

/// The physical group that a form of a group-scope kernel is compiled for.
enum class GroupShape : uint8_t {
  Any,    ///< Known only at the launch.
  Wide,   ///< A constant that suits the inner loops.
  Single, ///< One item.
};

/// A type that a kernel throws, and may catch.
struct ThrownType {
  std::string Name;        ///< The symbol of its type_info.
  llvm::WeakVH Destructor; ///< Null if it is trivial.
};

class Kernel {
public:
  Kernel(KernelSource &Source, std::unique_ptr<llvm::Module> M)
      : Source(Source), M(std::move(M)) {}

  KernelSource &Source;
  /// Its globals have the names of the host's that they stand for.
  std::unique_ptr<llvm::Module> M;
  GroupShape Shape = GroupShape::Any;
  bool NeedsRegularBarriers = false, MeetsAtOneBarrier = false;
  bool HasRecursion = false;
  rt::form Form;
  SourceUses Uses;
  /// Between emitSPIRV() and finishSPIRV().
  llvm::unique_function<std::string(std::string &Problem)> PendingImage;
  /// The source's name for each captured value, by capture and offset. A range
  /// has no values, and its entry names the pointer to it.
  llvm::DenseMap<std::pair<int32_t, int64_t>, std::string> ValueNames;
  llvm::DenseMap<std::pair<int32_t, int64_t>, char> ValueTypes;
  /// Those that are a `ferry::specialised`.
  llvm::DenseSet<std::pair<int32_t, int64_t>> MarkedValues;
  /// A comment for each access in the OpenCL C; see noteSources().
  llvm::DenseMap<const llvm::Instruction *, std::string> Notes;
  /// The indices of a flat launch, once addKnobs() has seen them.
  llvm::SmallPtrSet<const llvm::Value *, 4> FlatIndices;
  /// A promoted pointer is a member of a union, which may hold another.
  bool HasDoubtfulPointers = false;
  /// False once `Form.distinct` has made a difference to the code.
  bool ServesAliasedLaunches = true;

  /// The messages of the failures whose lines are known; see placeFailure().
  std::vector<std::string> PlacedFailures;
  std::vector<ThrownType> ThrownTypes;
  /// The kernel must be copied again, as Source now says.
  bool MustRestart = false;

  /// A copy, to become another form. It is for the time before addKnobs().
  std::unique_ptr<Kernel> fork() const;

  llvm::Function &entry() const;
  /// All that have a body and may run, with callees before their callers. So
  /// the entry point is the last.
  llvm::SmallVector<llvm::Function *> functions() const;
  llvm::LLVMContext &context() const { return M->getContext(); }
  const llvm::DataLayout &layout() const { return M->getDataLayout(); }

  /// Reports a mistake in the user's program, with the chain of calls.
  void error(const llvm::Instruction *At, const llvm::Twine &Message);
  /// Notes that At makes the kernel slow. Text is a literal, and counts once.
  void remark(const llvm::Instruction *At, llvm::StringRef Text);
  /// Reports a fault of Ferry's own, against the launch.
  void internalError(const llvm::Twine &Message);

  /// A value that the runtime supplies. It is a pure call until
  /// bindParameters() turns the ones that are still used into arguments.
  llvm::Value *parameter(llvm::IRBuilderBase &B, llvm::Type *Ty,
                         rt::parameter_kind Kind, int32_t Index = 0,
                         int64_t Offset = 0);
  static std::optional<rt::parameter> parameterOf(const llvm::Value *V);

  /// A parameter that describes the kernel heap, as an i64.
  llvm::Value *heapValue(llvm::IRBuilderBase &B, rt::heap_value Which) {
    return parameter(B, B.getInt64Ty(), rt::parameter_kind::heap_value,
                     int32_t(Which));
  }

  /// The address of Form.captures[Index], until resolvePointers().
  llvm::Value *capture(llvm::IRBuilderBase &B, unsigned Index);
  static std::optional<unsigned> captureOf(const llvm::Value *V);

  /// Ends B's block with a failure that the host reports with Message.
  void fail(llvm::IRBuilderBase &B, const llvm::Twine &Message);
  /// Ends B's block with a departure that follows another item's failure.
  void leave(llvm::IRBuilderBase &B);
  /// Ends B's block with a failure whose number placeFailure() has given.
  void failAs(llvm::IRBuilderBase &B, llvm::Value *Number);
  static bool isFailure(const llvm::Value *V);
  /// Call's first operand is the number of a failure. Gives one that stands for
  /// Call's line too, and so may be kept in a variable. It is never 0.
  llvm::Value *placeFailure(llvm::CallInst &Call);
  /// That of PlacedFailures[0].
  static constexpr int32_t FirstPlacedFailure = 1 << 30;
  /// Fails before `Before` unless Holds.
  void require(llvm::Value *Holds, llvm::Instruction *Before,
               const llvm::Twine &Message);

  /// A new variable that the items of a group share.
  llvm::GlobalVariable *localVariable(uint64_t Size, llvm::Align Alignment);
};

/// The function's instructions of one class, safe to change while iterating.
template <class T = llvm::Instruction>
llvm::SmallVector<T *, 0> collect(llvm::Function &F) {
  llvm::SmallVector<T *, 0> Found;
  for (llvm::Instruction &I : llvm::instructions(F))
    if (auto *Match = llvm::dyn_cast<T>(&I))
      Found.push_back(Match);
  return Found;
}

/// The same for all of the kernel's functions.
template <class T = llvm::Instruction>
llvm::SmallVector<T *, 0> collect(const Kernel &K) {
  llvm::SmallVector<T *, 0> Found;
  for (llvm::Function *F : K.functions())
    Found.append(collect<T>(*F));
  return Found;
}

/// Whether I calls a function that has a body.
inline bool hasBody(const llvm::Instruction &I) {
  const auto *Call = llvm::dyn_cast<llvm::CallInst>(&I);
  const llvm::Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration();
}

/// A return from F whose value does not matter. It is in no block yet.
llvm::ReturnInst *returnAnything(llvm::Function &F);

inline void replaceAndErase(llvm::Instruction *I, llvm::Value *With) {
  // A value handle counts as no use, and must follow all the same.
  if (With && With->getType() == I->getType())
    I->replaceAllUsesWith(With);
  I->eraseFromParent();
}

inline llvm::BasicBlock::iterator startOf(llvm::Function &F) {
  return F.getEntryBlock().begin();
}

/// Moves Old's name and body to a new function with these parameters.
llvm::Function &moveEntry(llvm::Function &Old,
                          llvm::ArrayRef<llvm::Type *> Types);

/// The first place after the variables, where code that runs once may go.
inline llvm::Instruction *afterVariables(llvm::Function &F) {
  return &*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
}

inline bool isLongDouble(const llvm::Type *Ty) {
  return Ty->isX86_FP80Ty() || Ty->isFP128Ty();
}

/// The size of a variable in private memory; its length must be constant.
uint64_t sizeOf(const llvm::AllocaInst &Variable);

} // namespace ferry

#endif
