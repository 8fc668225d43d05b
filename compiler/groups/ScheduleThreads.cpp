// CUDA allows more than OpenCL does: a warp has 32 lanes that may meet under
// any mask, a thread that has returned counts as arrived, and a thread may wait
// for another. Where a kernel could tell, it becomes one loop with two
// barriers, which all items go round together. stdlib/support/threads.hpp
// decides who runs in each round.

#include "flatten/Flatten.h"
#include "groups/Divergence.h"
#include "groups/Groups.h"
#include "groups/Yields.h"
#include "import/SupportLibrary.h"
#include "support/ControlFlow.h"
#include "support/Waits.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;
using rt::thread_operation;

namespace {

class Scheduler {
public:
  /// Gives the kernel a new first block.
  Scheduler(Kernel &K, bool UsesWarps);

  /// Posts the request, and ends the block there.
  void add(const Yield &One);
  /// The same for a return.
  void addEnd(Instruction &End);
  /// Puts the loop around the kernel, and leads each request to its barriers.
  void closeLoop();

private:
  Value *ownWord(Value *Array) {
    return B.CreateGEP(B.getInt32Ty(), Array,
                       B.CreateZExt(Thread, B.getInt64Ty()));
  }
  void post(thread_operation Operation, CallInst *Call);
  /// Gives the sum of the warps' summaries.
  Value *serveRequests();

  Kernel &K;
  IRBuilder<> B;
  Value *Thread = nullptr, *Threads = nullptr, *LastTotal = nullptr;
  Value *Summaries = nullptr, *Requests = nullptr;
  Value *Values = nullptr, *Masks = nullptr; ///< Null without warps.
  /// A thread's state is 0 at the start, and N after the Nth of these.
  SmallVector<BasicBlock *> Resumes;
  SmallVector<BasicBlock *> Ends;
};

} // namespace

Scheduler::Scheduler(Kernel &K, bool UsesWarps) : K(K), B(K.context()) {
  auto Words = [&](uint64_t Count) {
    return K.localVariable(4 * Count, Align(4));
  };
  Summaries = Words(rt::most_cuda_threads / rt::warp_size);
  Requests = Words(rt::most_cuda_threads);
  if (UsesWarps) {
    Values = Words(rt::most_cuda_threads);
    Masks = Words(rt::most_cuda_threads);
  }

  Function &F = K.entry();
  BasicBlock *Start = &F.getEntryBlock();
  auto *Entry = BasicBlock::Create(K.context(), "", &F, Start);
  for (AllocaInst *Variable : collect<AllocaInst>(F))
    Variable->moveBefore(*Entry, Entry->end());
  B.SetInsertPoint(Entry);
  LastTotal = B.CreateAlloca(B.getInt32Ty());
  Thread = linearId(B, Primitive::local_id, Primitive::local_size);
  Threads = B.getInt32(1);
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    Threads = B.CreateMul(Threads, callForAxis(B, Primitive::local_size, Axis));
  B.CreateBr(Start);
}

/// Call has the operands, unless it is null.
void Scheduler::post(thread_operation Operation, CallInst *Call) {
  enum : uint8_t { Mask, Given, Operand, Width };
  auto Argument = [&](unsigned N) -> Value * {
    return Call ? Call->getArgOperand(N) : B.getInt32(0);
  };
  Value *Request = callSupport(
      B, "make_request", B.getInt32Ty(),
      {B.getInt32(unsigned(Operation)), B.getInt32(Resumes.size()), Thread,
       Argument(Given), Argument(Operand), Argument(Width)});
  B.CreateStore(Request, ownWord(Requests));
  if (Operation <= thread_operation::sync_warp) {
    B.CreateStore(Argument(Mask), ownWord(Masks));
    B.CreateStore(Argument(Given), ownWord(Values));
  }
}

void Scheduler::add(const Yield &One) {
  auto *Call = One.Operation <= thread_operation::count ? cast<CallInst>(One.At)
                                                        : nullptr;
  B.SetInsertPoint(One.At);
  post(One.Operation, Call);
  Resumes.push_back(One.At->getParent()->splitBasicBlock(One.At));
  B.SetInsertPoint(One.At);
  if (One.Operation == thread_operation::count)
    replaceAndErase(Call,
                    callSupport(B, "count_votes", B.getInt32Ty(),
                                {B.CreateLoad(B.getInt32Ty(), LastTotal)}));
  else if (Call)
    replaceAndErase(Call, B.CreateLoad(B.getInt32Ty(), ownWord(Masks)));
  else if (One.Operation == thread_operation::barrier)
    One.At->eraseFromParent();
}

void Scheduler::addEnd(Instruction &End) {
  B.SetInsertPoint(&End);
  post(End.hasMetadata(FailedReturnMetadata) ? thread_operation::failed
                                             : thread_operation::ended,
       nullptr);
  Ends.push_back(End.getParent());
}

Value *Scheduler::serveRequests() {
  callPrimitive(B, Primitive::barrier, B.getVoidTy());
  if (Masks)
    callSupport(B, "serve_warps", B.getVoidTy(),
                {Thread, Threads, Summaries, Requests, Values, Masks});
  else
    callSupport(B, "serve_barriers", B.getVoidTy(),
                {Thread, Threads, Summaries, Requests});
  callPrimitive(B, Primitive::barrier, B.getVoidTy());
  return callSupport(B, "sum_up_warps", B.getInt32Ty(), {Threads, Summaries});
}

void Scheduler::closeLoop() {
  Function &F = K.entry();
  auto NewBlock = [&] { return BasicBlock::Create(K.context(), "", &F); };
  BasicBlock *Entry = &F.getEntryBlock(), *Start = Entry->getSingleSuccessor();
  BasicBlock *Header = NewBlock(), *Running = NewBlock(), *Meeting = NewBlock(),
             *Exit = NewBlock();
  Entry->getTerminator()->setSuccessor(0, Header);

  B.SetInsertPoint(Header);
  PHINode *State = B.CreatePHI(B.getInt32Ty(), 2);
  PHINode *Runs = B.CreatePHI(B.getInt1Ty(), 2);
  B.CreateCondBr(Runs, Running, Meeting);
  B.SetInsertPoint(Running);
  SwitchInst *Dispatch = B.CreateSwitch(State, Start);

  B.SetInsertPoint(Meeting);
  PHINode *NextState = B.CreatePHI(B.getInt32Ty(), 2);
  NextState->addIncoming(State, Header);
  Value *Total = serveRequests();
  B.CreateStore(Total, LastTotal);
  Value *Request = B.CreateLoad(B.getInt32Ty(), ownWord(Requests));
  Value *RunsNext =
      callSupport(B, "may_go_on", B.getInt1Ty(), {Total, Request});
  B.CreateCondBr(callSupport(B, "block_has_ended", B.getInt1Ty(), {Total}),
                 Exit, Header);
  B.SetInsertPoint(Exit);
  B.CreateRetVoid();

  State->addIncoming(B.getInt32(0), Entry);
  State->addIncoming(NextState, Meeting);
  Runs->addIncoming(B.getTrue(), Entry);
  Runs->addIncoming(RunsNext, Meeting);
  auto LeadToMeeting = [&](BasicBlock *From, ConstantInt *Then) {
    NextState->addIncoming(Then, From);
    ReplaceInstWithInst(From->getTerminator(), BranchInst::Create(Meeting));
  };
  for (BasicBlock *Resume : Resumes) {
    ConstantInt *Number = B.getInt32(Dispatch->getNumCases() + 1);
    LeadToMeeting(Resume->getSinglePredecessor(), Number);
    Dispatch->addCase(Number, Resume);
  }
  for (BasicBlock *End : Ends)
    LeadToMeeting(End, B.getInt32(0));
}

/// OpenCL has no clock. A count of the thread's readings at least ends a loop
/// that waits for time to pass.
static void countClockReadings(Function &F) {
  constexpr uint64_t TicksOfAReading = 1024;
  IRBuilder<> B(&*startOf(F));
  AllocaInst *Ticks = nullptr;
  for (CallInst *Call : collect<CallInst>(F)) {
    if (threadOperationOf(Call) != thread_operation::clock)
      continue;
    if (!Ticks) {
      Ticks = B.CreateAlloca(B.getInt64Ty());
      B.SetInsertPoint(afterVariables(F));
      B.CreateStore(B.getInt64(0), Ticks);
    }
    B.SetInsertPoint(Call);
    Value *Now = B.CreateAdd(B.CreateLoad(B.getInt64Ty(), Ticks),
                             B.getInt64(TicksOfAReading));
    B.CreateStore(Now, Ticks);
    replaceAndErase(Call, Now);
  }
}

/// The first reason to schedule the threads; null if there is none.
static Instruction *findNeedToSchedule(const Kernel &K) {
  for (const Yield &One : findYields(K))
    if (One.Operation != thread_operation::barrier)
      return One.At;
  return findDivergentBarrier(K.entry());
}

static bool differsWithoutWarps(const Kernel &K) {
  auto IsNativeThere = [](Instruction *I) {
    auto *Update = dyn_cast<AtomicRMWInst>(I);
    return threadOperationOf(I) ||
           (Update && (Update->getOperation() == AtomicRMWInst::UIncWrap ||
                       Update->getOperation() == AtomicRMWInst::UDecWrap));
  };
  return any_of(collect(K), IsNativeThere) || findNeedToSchedule(K);
}

void ferry::noteMeetings(Kernel &K) {
  if (K.Source.IsCuda ? differsWithoutWarps(K) : mayMissItems(K))
    K.Form.on_failure = rt::group_failure::items_stay;
}

void ferry::pollInWaits(Kernel &K) {
  if (!K.Source.IsCuda)
    return;
  for (const Wait &One : findWaits(K.Source.S, K.entry())) {
    IRBuilder<> B(One.Read);
    callPrimitive(B, Primitive::leave_if_failed, B.getVoidTy());
  }
}

void ferry::scheduleThreads(Kernel &K) {
  if (!K.Source.IsCuda || K.Form.on_failure != rt::group_failure::items_stay)
    return;
  Function &F = K.entry();
  countClockReadings(F);
  Instruction *Reason = findNeedToSchedule(K);
  if (!Reason)
    return;
  K.remark(Reason,
           "this makes a block's threads take turns, on all but NVIDIA's GPUs");

  const std::vector<Yield> Yields = findYields(K);
  Scheduler Rounds(K, any_of(Yields, std::mem_fn(&Yield::concernsWarp)));
  for (const Yield &One : Yields)
    Rounds.add(One);
  for (Instruction *I : collect(F))
    if (isa<ReturnInst, UnreachableInst>(I))
      Rounds.addEnd(*I);
  rewireBlocks(K, [&] { Rounds.closeLoop(); });
  inlineSupportInPlace(K);
  K.MeetsAtOneBarrier = true;
}
