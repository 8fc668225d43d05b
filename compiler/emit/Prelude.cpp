// The OpenCL C behind each primitive. The runtime defines what the driver has:
//   FERRY_PTX          inline PTX with scoped atomics (NVIDIA, sm_70 and later)
//   FERRY_C11_ATOMICS  OpenCL C 2.0 atomics with every order and device scope
//   FERRY_SUB_GROUPS   sub-groups with shuffle and ballot
//   FERRY_FMA          a fused multiply-add in hardware
// what it knows about the launch:
//   FERRY_CONSTANT_n   see runtime/abi/build_constants.hpp
//   FERRY_GROUP_SIZE   the group's size, which the kernel must require
//   FERRY_LOCAL_BYTES  the size of the local memory for every `local<T>`
//   FERRY_ITEMS_APART  that it is faster if the driver does not vectorise it
// and what the driver gets wrong:
//   FERRY_HIDE_ADDRESSES  see workarounds/HideAddresses.cpp
//   FERRY_WIDE_AXIS       see workarounds/SwapAxes.cpp
// With none of them, the program is plain OpenCL C 1.2.

#include "emit/Prelude.h"

#include "emit/OwnMaths.h"
#include "workarounds/Workarounds.h"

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
  if (Ty->isVoidTy())
    return "void";
  if (Ty->isFloatingPointTy())
    return Ty->isFloatTy() ? "float" : "double";
  assert(isPowerOf2_32(Ty->getIntegerBitWidth()) &&
         Ty->getIntegerBitWidth() <= 64);
  // By the logarithm of the width.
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
  // A driver takes a pointer argument's alignment from its type.
  Text += "#if defined(FERRY_ALIGNED)\ntypedef uint4 ferry_memory;\n#else\n"
          "typedef uchar ferry_memory;\n#endif\n";
  return (Text + axisMacros() + addressMacros()).str();
}

static std::string subGroupBody(Primitive P) {
  const std::string Item =
      "(uint)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * "
      "get_local_size(0) + get_local_id(0))";
  auto Portable = [](const std::string &Native, const std::string &Alone) {
    return "#if defined(FERRY_SUB_GROUPS)\n  if (a0) return " + Native +
           ";\n#endif\n  return " + Alone + ";\n";
  };
  // ROCm has sub-groups, but not the extensions that exchange values in them.
  auto Choose = [&](const std::string &PTX, const std::string &Wave,
                    const std::string &Native, const std::string &Alone) {
    return "#if defined(FERRY_PTX)\n  " + PTX +
           ";\n#elif defined(FERRY_WAVES)\n" + Portable(Wave, Alone) +
           "#else\n" + Portable(Native, Alone) + "#endif\n";
  };
  // With PTX, the first four go unused; see describeWarps().
  switch (P) {
  case Primitive::sub_group_size:
    return Portable("get_max_sub_group_size()", "1");
  case Primitive::sub_group_items:
    return Portable("get_sub_group_size()", "1");
  case Primitive::sub_group_id:
    return Portable("get_sub_group_id()", Item);
  case Primitive::lane_id:
    return Portable("get_sub_group_local_id()", "0");
  case Primitive::shuffle:
    return Choose("uint value;\n  asm volatile(\"shfl.sync.idx.b32 %0, %1, %2, "
                  "31, -1;\" : \"=r\"(value) : "
                  "\"r\"(a1), \"r\"(a2));\n  return value",
                  "(uint)__builtin_amdgcn_ds_bpermute((int)(a2 * 4), (int)a1)",
                  "sub_group_shuffle(a1, a2)", "a1");
  default:
    return Choose(
        "uint votes;\n  asm volatile(\"{ .reg .pred p; setp.ne.u32 p, %1, 0; "
        "vote.sync.ballot.b32 %0, p, -1; }\" : \"=r\"(votes) : "
        "\"r\"(a1));\n  return votes",
        "__builtin_amdgcn_uicmp(a1, 0u, 33 /* not equal */)",
        "as_ulong(sub_group_ballot(a1 != 0).xy)", "a1 != 0");
  }
}

/// NVIDIA's `native_` functions spend more on subnormals than on the rest.
static std::string fastBody(StringRef Name) {
  auto Apply = [](StringRef Instruction, StringRef Operand) {
    return formatv("  asm(\"{0}.approx.ftz.f32 %0, %1;\" : \"=f\"(r) : "
                   "\"f\"({1}));\n",
                   Instruction, Operand)
        .str();
  };
  std::string Ordinary = Name.str() + "(a0)", PTX;
  if (Name == "mad") {
    Ordinary = "a0 * a1 + a2";
    PTX = "  r = fma(a0, a1, a2);\n";
  } else if (Name == "divide") {
    Ordinary = "a0 / a1";
    PTX = Apply("rcp", "a1") + "  r *= a0;\n";
  } else if (Name == "pow") {
    Ordinary = "pow(a0, a1)";
    PTX = Apply("lg2", "fabs(a0)") + Apply("ex2", "r * a1") +
          "  if (a1 == 0) r = 1;\n"
          "  if (a0 < 0) r = trunc(a1) != a1 ? NAN : trunc(a1 / 2) != a1 / 2 "
          "? -r : r;\n";
  } else if (Name.consume_front("exp")) {
    PTX = Apply("ex2", Name == "2"    ? "a0"
                       : Name == "10" ? "a0 * 3.32192809f"
                                      : "a0 * 1.44269504f");
  } else if (Name.consume_front("log")) {
    PTX = Apply("lg2", "a0") + (Name == "2"    ? ""
                                : Name == "10" ? "  r *= 0.301029996f;\n"
                                               : "  r *= 0.693147181f;\n");
  } else {
    PTX = Apply(Name, "a0");
  }
  return "#if defined(FERRY_PTX)\n" + PTX + "#else\n  r = " + Ordinary +
         ";\n#endif\n  return r;\n";
}

/// CUDA leaves a lane outside the mask undefined, but programs count on 0.
static std::string shuffleBody(rt::thread_operation Operation) {
  constexpr struct {
    const char *Mode, *Source;
  } Kinds[] = {{"idx", "first + (step & (a3 - 1))"},
               {"up", "lane >= first + step ? lane - step : lane"},
               {"down", "lane + step < first + a3 ? lane + step : lane"},
               {"bfly", "(lane ^ step) < first + a3 ? lane ^ step : lane"}};
  const auto &Kind = Kinds[size_t(Operation)];
  return formatv(R"(  uint r, lane;
  asm volatile("shfl.sync.{0}.b32 %0, %1, %2, %3, %4;" : "=r"(r)
               : "r"(a1), "r"(a2), "r"((32 - a3) << 8 | {2}), "r"(a0));
  if (a0 == ~0u) return r;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  uint first = lane & -a3, step = a2 % 32;
  return a0 >> ({1}) & 1 ? r : 0;
)",
                 Kind.Mode, Kind.Source,
                 Operation == rt::thread_operation::shuffle_up ? 0 : 31);
}

/// Only a form for NVIDIA's GPUs has these. The arguments are a mask, a value,
/// an operand and a width.
static std::string threadBody(rt::thread_operation Operation) {
  using enum rt::thread_operation;
  auto Run = [](const Twine &Instruction, const Twine &Inputs) {
    return ("  uint r;\n  asm volatile(\"" + Instruction +
            "\" : \"=r\"(r) : " + Inputs + ");\n  return r;\n")
        .str();
  };
  const StringRef ValueAndMask = "\"r\"(a1), \"r\"(a0)";
  switch (Operation) {
  case ballot:
    return Run("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, "
               "p, %2; }",
               ValueAndMask);
  case match:
    return Run("match.any.sync.b32 %0, %1, %2;", ValueAndMask);
  case sync_warp:
    return "  asm volatile(\"bar.warp.sync %0;\" :: \"r\"(a0) : \"memory\");\n"
           "  return 0;\n";
  case active_mask:
    return Run("activemask.b32 %0;", "");
  case count:
    return Run("{ .reg .pred p; setp.ne.u32 p, %1, 0; barrier.red.popc.u32 %0, "
               "0, p; }",
               "\"r\"(a1) : \"memory\"");
  case clock:
    return "  ulong r;\n  asm volatile(\"mov.u64 %0, %%clock64;\" : "
           "\"=l\"(r) :: \"memory\");\n  return r;\n";
  default:
    return shuffleBody(Operation);
  }
}

static std::string bodyOf(const CallInst &Call) {
  if (auto Operation = threadOperationOf(&Call))
    return threadBody(*Operation);
  if (primitiveOf(&Call) == Primitive::counting_barrier)
    return "  uint count;\n  asm volatile(\"{ .reg .pred p; setp.eq.u32 p, 0, "
           "0; barrier.red.popc.u32 %0, 0, p; }\" : \"=r\"(count) :: "
           "\"memory\");\n  return count;\n";
  if (StringRef Name = builtinOf(&Call); Name.consume_front(FastBuiltinPrefix))
    return "  " + openCLCType(Call.getType()) + " r;\n" + fastBody(Name);
  if (auto Op = AtomicOperation::of(&Call))
    return atomicBody(Call, *Op);
  if (hasOwnBody(Call))
    return ownBody(Call);
  if (builtinOf(&Call) == "mad")
    return "#if defined(FERRY_FMA)\n  return fma(a0, a1, a2);\n#else\n"
           "  return a0 * a1 + a2;\n#endif\n";
  if (builtinOf(&Call) == "from_half")
    return "  return vload_half(0, (const __private half*)&a0);\n";
  if (builtinOf(&Call) == "to_half")
    return "  ushort bits;\n  vstore_half_rte(a0, 0, (__private half*)&bits);\n"
           "  return bits;\n";
  assert(isSubGroupCall(&Call));
  return subGroupBody(primitiveOf(&Call).value_or(Primitive::ballot));
}

std::string ferry::defineInOpenCLC(const CallInst &Call, StringRef Name) {
  // With `nodebug`, Oclgrind blames the line of the call.
  std::string Text = "static inline __attribute__((always_inline, nodebug)) " +
                     openCLCType(Call.getType()) + " " + Name.str() + "(";
  if (hasOwnBody(Call))
    Text.insert(0, driversFunction(Call));
  ListSeparator Comma;
  for (const Use &Arg : Call.args())
    Text += formatv(
        "{0}{1} a{2}", StringRef(Comma),
        Arg->getType()->isIntegerTy(1) ? "uint" : openCLCType(Arg->getType()),
        Arg.getOperandNo());
  return Text + (Call.arg_empty() ? "void" : "") + ") {\n" + bodyOf(Call) +
         "}\n";
}
