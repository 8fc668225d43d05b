// Oclgrind quotes the line of OpenCL C at fault, so a comment there can tell
// `ferry check` about the C++; see tools/check.cpp.

#include "emit/Emit.h"

#include "llvm/IR/CFG.h"

using namespace llvm;
using namespace ferry;

/// The instructions that may run after an acquire, or else before a release.
static DenseSet<const Instruction *> findOrdered(Function &F, bool Acquires) {
  DenseSet<const Instruction *> Found;
  SmallVector<Instruction *> Work;
  for (Instruction &I : instructions(F))
    if (auto Op = AtomicOperation::of(&I);
        Op && (Acquires ? Op->acquires() : Op->releases()))
      Work.push_back(&I);
  auto Visit = [&](Instruction *I) {
    if (Found.insert(I).second)
      Work.push_back(I);
  };
  while (!Work.empty()) {
    Instruction *I = Work.pop_back_val();
    if (Instruction *Next = Acquires ? I->getNextNode() : I->getPrevNode())
      Visit(Next);
    else if (Acquires)
      for (BasicBlock *Block : successors(I))
        Visit(&Block->front());
    else
      for (BasicBlock *Block : predecessors(I->getParent()))
        Visit(Block->getTerminator());
  }
  return Found;
}

void ferry::noteSources(Kernel &K, Function &F) {
  auto Acquired = findOrdered(F, true), Released = findOrdered(F, false);
  for (Instruction &I : instructions(F)) {
    if (!isa<LoadInst, StoreInst>(I) && !AtomicOperation::of(&I) &&
        primitiveOf(&I) != Primitive::barrier)
      continue;
    const DILocation *Frame = K.Source.S.userFrame(I.getDebugLoc());
    std::string Note = fileAndLine(Frame ? Frame : K.Source.LaunchSite);
    // A line break in a file's name would end the comment.
    std::ranges::replace_if(Note, [](unsigned char C) { return C < ' '; }, ' ');
    K.Notes[&I] = Note + (Acquired.contains(&I) ? " [acquired]" : "") +
                  (Released.contains(&I) ? " [released]" : "");
  }
}
