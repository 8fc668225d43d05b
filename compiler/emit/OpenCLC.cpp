// Writes reducible control flow as loops and branches, by walking the dominator
// tree. What remains is a forward `goto`: out of several loops, or to a join.

#include "emit/Emit.h"
#include "emit/Expressions.h"
#include "emit/OwnMaths.h"
#include "emit/Prelude.h"
#include "support/Accesses.h"
#include "support/Tables.h"
#include "workarounds/Workarounds.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace ferry;

namespace {

class FunctionWriter {
public:
  FunctionWriter(Kernel &K, Function &F, ExpressionWriter &Code);
  /// Hidden is from findAddressesToHide().
  std::string write(const SmallPtrSetImpl<const Value *> &Hidden);

private:
  /// Where control goes without a `goto`.
  struct Context {
    BasicBlock *Next = nullptr; ///< On running off the end.
    BasicBlock *Continue = nullptr, *Break = nullptr;
  };

  raw_ostream &line() { return Body.indent(2 * Depth); }
  bool isEntry() const { return &F == &K.entry(); }
  bool isMemory(const Argument &Arg) const {
    return isEntry() && Arg.getType()->isPointerTy() &&
           spaceOf(&Arg) == GlobalSpace;
  }
  bool needsCast(const Argument &Arg) const {
    return isMemory(Arg) || Arg.onlyReadsMemory();
  }
  void writeHead();
  void writeVariables(const SmallPtrSetImpl<const Value *> &Hidden);
  void writeTree(BasicBlock *Block, Context Where);
  void writeBlock(BasicBlock *Block, Context Where);
  void writeBranch(BranchInst &Branch, Context Where);
  void writeEdge(BasicBlock *From, BasicBlock *To, Context Where);
  void writeFollowers(ArrayRef<BasicBlock *> Blocks, Context Where);
  std::string label(BasicBlock *Block, bool IsBackEdge) {
    return (IsBackEdge ? "again" : "block") + std::to_string(Positions[Block]);
  }
  void placeLabel(const std::string &Label) {
    if (UsedLabels.contains(Label))
      line() << Label << ":;\n";
  }

  Kernel &K;
  Function &F;
  DominatorTree Dominators;
  LoopInfo Loops;
  ExpressionWriter &Code;
  DenseMap<BasicBlock *, unsigned> Positions;
  /// Joins, written after their dominator; and exits, written after a loop.
  DenseMap<BasicBlock *, SmallVector<BasicBlock *, 1>> Joins, Exits;
  /// For a block written inside its only way in: the blocks written with it.
  DenseMap<BasicBlock *, unsigned> Weights;
  StringSet<> UsedLabels;
  std::string Text;
  raw_string_ostream Body{Text};
  unsigned Depth = 1;
};

} // namespace

FunctionWriter::FunctionWriter(Kernel &K, Function &F, ExpressionWriter &Code)
    : K(K), F(F), Dominators(F), Loops(Dominators), Code(Code) {
  ReversePostOrderTraversal<Function *> Order(&F);
  for (BasicBlock *Block : Order) {
    Positions.try_emplace(Block, Positions.size());
    if (Block->isEntryBlock())
      continue;
    BasicBlock *Parent = Dominators.getNode(Block)->getIDom()->getBlock();
    Loop *Left = nullptr;
    for (Loop *L = Loops.getLoopFor(Parent); L && !L->contains(Block);
         L = L->getParentLoop())
      Left = L;
    auto IsForward = [&](BasicBlock *From) {
      return !Dominators.dominates(Block, From);
    };
    if (Left)
      Exits[Left->getHeader()].push_back(Block);
    else if (count_if(predecessors(Block), IsForward) > 1)
      Joins[Parent].push_back(Block);
    else
      Weights[Block] = 0;
  }
  DenseMap<BasicBlock *, unsigned> Sizes;
  for (BasicBlock *Block : reverse(Order)) {
    unsigned Size = ++Sizes[Block];
    if (Weights.contains(Block))
      Weights[Block] = Size;
    if (DomTreeNode *Parent = Dominators.getNode(Block)->getIDom())
      Sizes[Parent->getBlock()] += Size;
  }
}

void FunctionWriter::writeEdge(BasicBlock *From, BasicBlock *To,
                               Context Where) {
  for (PHINode &Phi : To->phis())
    line() << Code.value(&Phi)
           << "_next = " << Code.value(Phi.getIncomingValueForBlock(From))
           << ";\n";
  bool IsBackEdge = Dominators.dominates(To, From);
  if (!IsBackEdge && Weights.contains(To))
    return writeTree(To, Where);
  if (To == Where.Next)
    return;
  if (To == Where.Continue || To == Where.Break) {
    line() << (To == Where.Continue ? "continue;\n" : "break;\n");
    return;
  }
  line() << "goto " << UsedLabels.insert(label(To, IsBackEdge)).first->getKey()
         << ";\n";
}

void FunctionWriter::writeBranch(BranchInst &Branch, Context Where) {
  BasicBlock *From = Branch.getParent(), *First = Branch.getSuccessor(0);
  if (Branch.isUnconditional())
    return writeEdge(From, First, Where);
  BasicBlock *Second = Branch.getSuccessor(1);
  auto Weight = [&](BasicBlock *To) {
    return 2 * (Dominators.dominates(To, From) ? 0 : Weights.lookup(To)) +
           (To == Where.Next);
  };
  bool Negate = Weight(Second) < Weight(First);
  if (Negate)
    std::swap(First, Second);
  // Drivers limit the depth of brackets, so only the lighter arm always nests.
  constexpr unsigned DeepestElse = 12;
  bool HasElse = Weight(First) > 0 && Depth < DeepestElse;
  line() << "if (" << (Negate ? "!" : "") << Code.value(Branch.getCondition())
         << ") {\n";
  ++Depth;
  writeEdge(From, First,
            {HasElse ? Where.Next : nullptr, Where.Continue, Where.Break});
  if (HasElse) {
    Body.indent(2 * Depth - 2) << "} else {\n";
    writeEdge(From, Second, Where);
  }
  --Depth;
  line() << "}\n";
  if (!HasElse)
    writeEdge(From, Second, Where);
}

void FunctionWriter::writeFollowers(ArrayRef<BasicBlock *> Blocks,
                                    Context Where) {
  for (auto [N, Block] : enumerate(Blocks)) {
    placeLabel(label(Block, false));
    writeTree(Block, {N + 1 < Blocks.size() ? Blocks[N + 1] : Where.Next,
                      Where.Continue, Where.Break});
  }
}

void FunctionWriter::writeBlock(BasicBlock *Block, Context Where) {
  for (Instruction &I : *Block) {
    if (I.isTerminator() || isa<AllocaInst>(I) || Code.isInline(I))
      continue;
    line();
    if (!I.getType()->isVoidTy())
      Body << Code.value(&I) << " = ";
    Body << (isa<PHINode>(I) ? Code.value(&I) + "_next" : Code.expression(I))
         << (K.Notes.contains(&I) ? "; // " + K.Notes[&I] : ";") << "\n";
  }
  auto After = Joins.lookup(Block);
  if (auto *Branch = dyn_cast<BranchInst>(Block->getTerminator()))
    writeBranch(*Branch, {After.empty() ? Where.Next : After.front(),
                          Where.Continue, Where.Break});
  else if (F.getReturnType()->isVoidTy())
    line() << "return;\n";
  else
    line() << "return " << Code.value(Block->getTerminator()->getOperand(0))
           << ";\n";
  writeFollowers(After, Where);
}

void FunctionWriter::writeTree(BasicBlock *Block, Context Where) {
  if (!Loops.isLoopHeader(Block))
    return writeBlock(Block, Where);
  auto After = Exits.lookup(Block);
  if (isShortLoopOverOwnMaths(*Loops.getLoopFor(Block)))
    Body << "#if defined(FERRY_PTX)\n#pragma unroll\n#endif\n";
  line() << "for (;;) {\n";
  ++Depth;
  writeBlock(Block, {Block, Block, After.empty() ? Where.Next : After.front()});
  placeLabel(label(Block, true));
  --Depth;
  line() << "}\n";
  writeFollowers(After, Where);
}

/// All at the top, so that no `goto` passes a declaration.
void FunctionWriter::writeVariables(
    const SmallPtrSetImpl<const Value *> &Hidden) {
  auto Array = [&](Value &V, Type *Ty, Align Alignment) {
    bool IsLocal = spaceOf(&V) == LocalSpace;
    StringRef Space = IsLocal ? "__local " : "__private ";
    std::string Name = Code.value(&V);
    line() << Space << "uchar " << Name << "_bytes["
           << Ty->getArrayNumElements() << "] __attribute__((aligned("
           << Alignment.value() << ")));\n";
    line() << Space << "uchar* " << Name << " = " << Name << "_bytes"
           << (IsLocal ? offsetOfLocalVariables(K) : "")
           << (Hidden.contains(&V) ? " + FERRY_ZERO;\n" : ";\n");
  };
  for (GlobalVariable &G : K.M->globals())
    if (spaceOf(&G) == LocalSpace && isEntry())
      Array(G, G.getValueType(), G.getAlign().valueOrOne());
  for (Instruction &I : instructions(F)) {
    if (auto *Variable = dyn_cast<AllocaInst>(&I))
      Array(I, Variable->getAllocatedType(), Variable->getAlign());
    else if (!I.getType()->isVoidTy() && !Code.isInline(I))
      line() << openCLCType(I.getType()) << " " << Code.value(&I) << ";\n";
    if (isa<PHINode>(I))
      line() << openCLCType(I.getType()) << " " << Code.value(&I) << "_next;\n";
  }
}

void FunctionWriter::writeHead() {
  if (!isEntry())
    Body << "static __attribute__((noinline)) "
         << openCLCType(F.getReturnType()) << " " << Code.value(&F);
  else if (K.Form.group_size)
    Body << "__attribute__((reqd_work_group_size(" << K.Form.group_size
         << ", 1, 1)))\n";
  else
    Body << "#if defined(FERRY_GROUP_SIZE)\n"
            "__attribute__((reqd_work_group_size(FERRY_GROUP_SIZE)))\n#endif\n";
  StringRef Apart = "__attribute__((vec_type_hint(float4)))\n";
  if (isEntry() && keepsItemsApart(K))
    Body << Apart;
  else if (isEntry())
    Body << "#if defined(FERRY_ITEMS_APART)\n" << Apart << "#endif\n";
  if (isEntry())
    Body << "__kernel void " << rt::entry_point_name;
  Body << "(";
  ListSeparator Comma(",\n    ");
  for (Argument &Arg : F.args())
    Body << Comma << (Arg.onlyReadsMemory() ? "const " : "")
         << (isMemory(Arg) ? "__global ferry_memory*"
                           : openCLCType(Arg.getType()))
         << (Arg.hasNoAliasAttr() ? " restrict " : " ") << Code.value(&Arg)
         << (needsCast(Arg) ? "_given" : "");
  Body << (F.arg_empty() ? "void" : "") << ") {\n";
}

/// A GPU's compiler folds a variable's address into each access. The kernel
/// aligns an argument too, but in a way that hides the result.
static const char *const PlaceLocalMemory = R"(#if defined(FERRY_LOCAL_BYTES)
  __local uchar {0}_bytes[FERRY_LOCAL_BYTES] __attribute__((aligned(16)));
  {0} = {0}_bytes + FERRY_ZERO;
#elif defined(FERRY_PTX)
  {0} = (__local uchar*)(((size_t){0} + 15) & ~15ul);
#endif
)";

std::string
FunctionWriter::write(const SmallPtrSetImpl<const Value *> &Hidden) {
  writeHead();
  for (Argument &Arg : F.args())
    if (needsCast(Arg))
      line() << openCLCType(Arg.getType()) << " " << Code.value(&Arg) << " = ("
             << openCLCType(Arg.getType()) << ")" << Code.value(&Arg)
             << "_given;\n";
  writeVariables(Hidden);
  for (Argument &Arg : F.args())
    if (isEntry() && Arg.getType()->isPointerTy() &&
        spaceOf(&Arg) == LocalSpace)
      Body << formatv(PlaceLocalMemory, Code.value(&Arg));
  if (isEntry())
    line() << hideUniformityInOpenCLC();
  writeTree(&F.getEntryBlock(), {});
  Body << "}\n";
  return Text;
}

static void writeTables(Kernel &K, ExpressionWriter &Code, raw_ostream &Out) {
  for (GlobalVariable &G : K.M->globals()) {
    if (spaceOf(&G) != ConstantSpace)
      continue;
    std::vector<uint8_t> Bytes = bytesOfTable(G);
    Out << "__constant uchar " << Code.value(&G) << "[" << Bytes.size()
        << "] __attribute__((aligned(" << G.getAlign().valueOrOne().value()
        << "))) = {";
    for (auto [N, Byte] : enumerate(Bytes))
      Out << (N % 32 ? "" : "\n  ") << unsigned(Byte) << ",";
    Out << "};\n";
  }
}

void ferry::emitOpenCLC(Kernel &K) {
  ExpressionWriter Code(K);
  std::string Text;
  raw_string_ostream Out(Text);
  writeTables(K, Code, Out);
  auto Hidden = findAddressesToHide(K);
  for (Function *F : K.functions())
    Out << FunctionWriter(K, *F, Code).write(Hidden);
  K.Form.opencl_c = openCLCPrelude(K.Form.features) + Code.helpers() + Text;
}
