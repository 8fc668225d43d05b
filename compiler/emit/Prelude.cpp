// The OpenCL C behind each primitive. The runtime defines what the driver has:
//   FERRY_PTX          inline PTX with scoped atomics (NVIDIA, sm_70 and later)
//   FERRY_C11_ATOMICS  OpenCL C 2.0 atomics with every order and device scope
//   FERRY_SUB_GROUPS   sub-groups with shuffle and ballot
//   FERRY_FMA          a fused multiply-add in hardware
// what a variant knows:
//   FERRY_CONSTANT_n       see `knob` in runtime/abi/descriptor.hpp
// and what it gets wrong (see runtime/quirks.hpp):
//   FERRY_HIDE_ADDRESSES  those of some arrays must not look constant
//   FERRY_WIDE_AXIS    the axis that the launch has swapped with x; 0 if the
//                      group has only one item, and so needs no barriers
//   FERRY_GROUP_SIZE   the group's size, which the kernel must require
// With none of them, the program is plain OpenCL C 1.2.

#include "emit/Emit.h"
#include "support/Accesses.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace ferry;

std::string ferry::openCLCType(Type *Ty) {
  if (const auto *Vector = dyn_cast<FixedVectorType>(Ty))
    return "ulong" + utostr(Vector->getNumElements());
  if (Ty->isPointerTy()) {
    constexpr const char *Spaces[] = {"__private", "__global", "__constant",
                                      "__local"};
    return Spaces[Ty->getPointerAddressSpace()] + std::string(" uchar*");
  }
  if (!Ty->isIntegerTy())
    return Ty->isVoidTy() ? "void" : Ty->isFloatTy() ? "float" : "double";
  constexpr const char *Integers[] = {"bool",   "",     "",     "uchar",
                                      "ushort", "uint", "ulong"};
  return Integers[Log2_32(Ty->getIntegerBitWidth())];
}

std::string ferry::openCLCPrelude(unsigned Features) {
  std::string Text = "#pragma OPENCL FP_CONTRACT OFF\n";
  SmallVector<StringRef> Types{"uchar", "ushort", "uint", "ulong", "float"};
  if (Features & rt::feature_double) {
    Text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    Types.push_back("double");
  }
  if (Features & rt::feature_atomics64)
    Text += "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
            "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n";
  // The IR reads any bytes as any type. A driver may merge an aligned access
  // with those that follow it.
  for (StringRef Name : Types)
    Text += formatv("typedef {0} __attribute__((may_alias)) any_{0};\n"
                    "typedef any_{0} __attribute__((aligned(8))) any8_{0};\n"
                    "typedef any_{0} __attribute__((aligned(16))) any16_{0};\n",
                    Name);
  Text += "#if defined(FERRY_WIDE_AXIS)\n"
          "#define FERRY_AXIS(n) (n == 0 ? FERRY_WIDE_AXIS : n == "
          "FERRY_WIDE_AXIS ? 0 : n)\n"
          "#define FERRY_ALONE (FERRY_WIDE_AXIS == 0)\n"
          "#else\n#define FERRY_AXIS(n) n\n#define FERRY_ALONE 0\n#endif\n"
          // Every launch has three dimensions.
          "#if defined(FERRY_HIDE_ADDRESSES)\n#define FERRY_ZERO "
          "(get_work_dim() - 3)\n"
          "#else\n#define FERRY_ZERO 0\n#endif\n";
  return Text;
}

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

  bool Acquires = isAcquireOrStronger(Op.Order) && Op.Name != "store";
  bool Releases = isReleaseOrStronger(Op.Order) && Op.Name != "load";
  std::string Mode = formatv("{0}.{1}.{2}",
                             Acquires ? (Releases ? "acq_rel" : "acquire")
                                      : (Releases ? "release" : "relaxed"),
                             Scope, IsLocal ? "shared" : "global");
  char Register =
      Op.Name == "fadd" ? (Bits == 32 ? 'f' : 'd') : (Bits == 32 ? 'r' : 'l');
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
  std::string Text =
      Op.Name == "fadd"
          ? addByCompareAndSwap(Load, "(seen = " + Call("cmpxchg", "old, sum") +
                                          ") == old")
          : "  " + Word + " old = " +
                (Op.Name == "load"
                     ? Load
                     : Call(baseName(),
                            Op.Name == "cmpxchg" ? "a1, a2" : "a1")) +
                ";\n";
  return Fence + Text + Fence + "  return as_" + openCLCType(Ty) + "(old);\n";
}

static std::string subGroupBody(Primitive P) {
  const std::string Item =
      "(uint)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * "
      "get_local_size(0) + get_local_id(0))";
  const std::string Items =
      "(uint)(get_local_size(2) * get_local_size(1) * get_local_size(0))";
  auto Choose = [](const std::string &PTX, const std::string &Native,
                   const std::string &Alone) {
    return "#if defined(FERRY_PTX)\n  " + PTX +
           ";\n#else\n#if defined(FERRY_SUB_GROUPS)\n  if (a0) return " +
           Native + ";\n#endif\n  return " + Alone + ";\n#endif\n";
  };
  switch (P) {
  case Primitive::sub_group_size:
    return Choose("return 32", "get_max_sub_group_size()", "1");
  case Primitive::sub_group_items:
    return Choose("return min(32u, " + Items + " - (" + Item + " & ~31u))",
                  "get_sub_group_size()", "1");
  case Primitive::sub_group_id:
    return Choose("return " + Item + " / 32", "get_sub_group_id()", Item);
  case Primitive::lane_id:
    return Choose("return " + Item + " % 32", "get_sub_group_local_id()", "0");
  case Primitive::shuffle:
    return Choose("uint value;\n  asm volatile(\"shfl.sync.idx.b32 %0, %1, %2, "
                  "31, -1;\" : \"=r\"(value) : "
                  "\"r\"(a1), \"r\"(a2));\n  return value",
                  "sub_group_shuffle(a1, a2)", "a1");
  default:
    return Choose(
        "uint votes;\n  asm volatile(\"{ .reg .pred p; setp.ne.u32 p, %1, 0; "
        "vote.sync.ballot.b32 %0, p, -1; }\" : \"=r\"(votes) : "
        "\"r\"((uint)a1));\n  return votes",
        "as_ulong(sub_group_ballot(a1).xy)", "a1");
  }
}

static std::string bodyOf(const CallInst &Call) {
  if (auto Op = AtomicOperation::of(&Call))
    return AtomicWriter(Call, *Op).body();
  if (builtinOf(&Call) == "mad")
    return "#if defined(FERRY_FMA)\n  return fma(a0, a1, a2);\n#else\n"
           "  return a0 * a1 + a2;\n#endif\n";
  return subGroupBody(primitiveOf(&Call).value_or(Primitive::ballot));
}

std::string ferry::defineInOpenCLC(const CallInst &Call, StringRef Name) {
  // With `nodebug`, Oclgrind blames the line of the call.
  std::string Text = "static inline __attribute__((always_inline, nodebug)) " +
                     openCLCType(Call.getType()) + " " + Name.str() + "(";
  ListSeparator Comma;
  for (const Use &Arg : Call.args())
    Text += formatv("{0}{1} a{2}", StringRef(Comma),
                    openCLCType(Arg->getType()), Arg.getOperandNo());
  return Text + (Call.arg_empty() ? "void" : "") + ") {\n" + bodyOf(Call) +
         "}\n";
}
