// Each atomic operation in OpenCL C, three times: as inline PTX, with the
// atomics of version 2.0, and with those of 1.2. See Prelude.cpp for the
// macros.

#include "emit/Prelude.h"
#include "support/Accesses.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace ferry;

namespace {

/// Writes the body of one atomic operation, whose arguments are a0, a1 and a2.
class AtomicWriter {
public:
  AtomicWriter(const CallInst &Call, AtomicOperation Op) : Op(Op) {
    if (Op.Name == "fence")
      return;
    Ty = Op.Name == "store" ? Call.getArgOperand(1)->getType() : Call.getType();
    IsLocal = spaceOf(Call.getArgOperand(0)) == LocalSpace;
    Bits = Ty->getScalarSizeInBits();
    Word = Bits == 32 ? "int" : "long";
    if (Op.Name != "min" && Op.Name != "max")
      Word = "u" + Word;
  }

  std::string body() const {
    return "#if defined(FERRY_PTX)\n" + ptx() +
           "#elif defined(FERRY_C11_ATOMICS)\n" + standard() + "#else\n" +
           legacy() + "#endif\n";
  }

private:
  std::string ptx() const;
  std::string standard() const;
  std::string legacy() const;
  std::string addByCompareAndSwap(const std::string &Load,
                                  const std::string &Swap) const;
  std::string pointer(const std::string &To) const {
    return formatv("(volatile {0} {1}*)a0", IsLocal ? "__local" : "__global",
                   To);
  }
  StringRef baseName() const { return Op.Name.ltrim('u'); }

  AtomicOperation Op;
  Type *Ty = nullptr;
  bool IsLocal = false;
  unsigned Bits = 0;
  std::string Word;
};

} // namespace

std::string AtomicWriter::ptx() const {
  StringRef Scope = Op.GroupScope ? "cta" : "gpu";
  bool IsSequential = Op.Order == AtomicOrdering::SequentiallyConsistent;
  std::string Text;
  if (IsSequential || Op.Name == "fence")
    Text = formatv("  asm volatile(\"fence.{0}.{1};\" ::: \"memory\");\n",
                   IsSequential ? "sc" : "acq_rel", Scope);
  if (Op.Name == "fence")
    return Text;

  StringRef Order = "relaxed";
  if (Op.acquires())
    Order = Op.releases() ? "acq_rel" : "acquire";
  else if (Op.releases())
    Order = "release";
  std::string Mode =
      formatv("{0}.{1}.{2}", Order, Scope, IsLocal ? "shared" : "global");
  // The constraint for an operand of inline PTX.
  char Register = Bits == 32 ? 'r' : 'l';
  if (Op.Name == "fadd")
    Register = Bits == 32 ? 'f' : 'd';
  if (Op.Name == "store")
    return Text +
           formatv(
               "  asm volatile(\"st.{0}.b{1} [%0], %1;\" :: \"l\"((ulong)a0), "
               "\"{2}\"(a1) : \"memory\");\n",
               Mode, Bits, Register)
               .str();

  std::string Instruction = "ld." + Mode + ".b", Operands, Inputs;
  if (Op.Name != "load") {
    Instruction = "atom." + Mode + "." +
                  StringSwitch<std::string>(Op.Name)
                      .Case("xchg", "exch.b")
                      .Case("cmpxchg", "cas.b")
                      .Case("fadd", "add.f")
                      .Case("min", Op.Name.str() + ".s")
                      .Case("max", Op.Name.str() + ".s")
                      .Case("add", "add.u")
                      .Case("inc", "inc.u")
                      .Case("dec", "dec.u")
                      .StartsWith("um", baseName().str() + ".u")
                      .Default(Op.Name.str() + ".b");
    for (unsigned N = 1; N <= (Op.Name == "cmpxchg" ? 2 : 1); ++N) {
      Operands += formatv(", %{0}", N + 1);
      Inputs += formatv(", \"{0}\"(a{1})", Register, N);
    }
  }
  return Text + formatv("  {0} old;\n  asm volatile(\"{1}{2} %0, [%1]{3};\" : "
                        "\"={4}\"(old) : "
                        "\"l\"((ulong)a0){5} : \"memory\");\n  return old;\n",
                        openCLCType(Ty), Instruction, Bits, Operands, Register,
                        Inputs)
                    .str();
}

/// Swap must leave `seen` with the value that it found, and say if it was
/// `old`.
std::string AtomicWriter::addByCompareAndSwap(const std::string &Load,
                                              const std::string &Swap) const {
  return formatv("  {0} old, seen = {2}, sum;\n"
                 "  do {{\n    old = seen;\n    sum = as_{0}(as_{1}(old) + "
                 "a1);\n  } while (!({3}));\n",
                 Word, openCLCType(Ty), Load, Swap);
}

std::string AtomicWriter::standard() const {
  std::string Order =
      std::string("memory_order_") + (Op.Order == AtomicOrdering::Monotonic
                                          ? "relaxed"
                                          : toIRString(Op.Order));
  std::string Scope =
      Op.GroupScope ? "memory_scope_work_group" : "memory_scope_device";
  if (Op.Name == "fence")
    return formatv("  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE | "
                   "CLK_LOCAL_MEM_FENCE, {0}, {1});\n",
                   Order, Scope);
  std::string At = pointer("atomic_" + Word);
  auto Swap = [&](StringRef Seen, StringRef Desired) {
    // The order of a failure may be no stronger than that of a success.
    StringRef Failure = Op.Order == AtomicOrdering::SequentiallyConsistent
                            ? "seq_cst"
                        : isAcquireOrStronger(Op.Order) ? "acquire"
                                                        : "relaxed";
    return formatv("atomic_compare_exchange_strong_explicit({0}, &{1}, {2}, "
                   "{3}, memory_order_{4}, {5})",
                   At, Seen, Desired, Order, Failure, Scope)
        .str();
  };
  if (Op.Name == "load")
    return formatv("  return atomic_load_explicit({0}, {1}, {2});\n", At, Order,
                   Scope);
  if (Op.Name == "store")
    return formatv("  atomic_store_explicit({0}, a1, {1}, {2});\n", At, Order,
                   Scope);
  if (Op.Name == "cmpxchg")
    return "  " + Swap("a1", "a2") + ";\n  return a1;\n";
  if (Op.Name == "fadd")
    return addByCompareAndSwap(
               formatv("atomic_load_explicit({0}, memory_order_relaxed, {1})",
                       At, Scope),
               Swap("seen", "sum")) +
           "  return as_" + openCLCType(Ty) + "(old);\n";
  return formatv("  return atomic_{0}_explicit({1}, ({2})a1, {3}, {4});\n",
                 Op.Name == "xchg" ? "exchange" : "fetch_" + baseName().str(),
                 At, Word, Order, Scope);
}

/// OpenCL C 1.2 has read-modify-write operations only, and one kind of fence.
std::string AtomicWriter::legacy() const {
  std::string Fence =
      Op.Order == AtomicOrdering::Monotonic
          ? ""
          : "  mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);\n";
  if (Op.Name == "fence")
    return Fence;
  auto Call = [&](StringRef Name, StringRef Operands) {
    return formatv("{0}_{1}({2}, ({3}){4})", Bits == 32 ? "atomic" : "atom",
                   Name, pointer(Word), Word, Operands)
        .str();
  };
  // Not an addition of 0, which an optimiser may turn into a plain load.
  std::string Load = Call("cmpxchg", "0, (" + Word + ")0");
  if (Op.Name == "store")
    return Fence + "  " + Call("xchg", "a1") + ";\n" + Fence;
  std::string Text;
  if (Op.Name == "fadd") {
    std::string Swap = Call("cmpxchg", "old, sum");
    Text = addByCompareAndSwap(Load, "(seen = " + Swap + ") == old");
  } else {
    StringRef Operands = Op.Name == "cmpxchg" ? "a1, a2" : "a1";
    std::string Old = Op.Name == "load" ? Load : Call(baseName(), Operands);
    Text = "  " + Word + " old = " + Old + ";\n";
  }
  return Fence + Text + Fence + "  return as_" + openCLCType(Ty) + "(old);\n";
}

std::string ferry::atomicBody(const CallInst &Call, AtomicOperation Op) {
  return AtomicWriter(Call, Op).body();
}
