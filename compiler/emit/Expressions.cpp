#include "emit/Expressions.h"

#include "emit/OwnMaths.h"
#include "emit/Prelude.h"
#include "workarounds/Workarounds.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace ferry;

static std::string typeOf(const Value *V) { return openCLCType(V->getType()); }
static std::string signedTypeOf(const Value *V) { return typeOf(V).substr(1); }

static std::string literal(const ConstantFP &C) {
  const APFloat &Number = C.getValueAPF();
  bool IsFloat = C.getType()->isFloatTy();
  if (!Number.isFinite())
    return formatv("as_{0}({1:x}{2})", typeOf(&C),
                   Number.bitcastToAPInt().getZExtValue(),
                   IsFloat ? "u" : "ul");
  char Digits[64];
  Number.convertToHexString(Digits, 0, false, APFloat::rmNearestTiesToEven);
  return formatv("({0}{1})", StringRef(Digits), IsFloat ? "f" : "");
}

std::string ExpressionWriter::value(const Value *V) {
  if (const auto *C = dyn_cast<ConstantInt>(V)) {
    std::string Digits = std::to_string(C->getZExtValue());
    return C->getBitWidth() < 32
               ? "(" + typeOf(V) + ")" + Digits
               : Digits + (C->getBitWidth() == 32 ? "u" : "ul");
  }
  if (const auto *C = dyn_cast<ConstantFP>(V))
    return literal(*C);
  if (isa<ConstantPointerNull>(V))
    return "(" + typeOf(V) + ")0";
  // The cast converts as an assignment would.
  if (const auto *I = dyn_cast<Instruction>(V); I && isInline(*I))
    return "((" + typeOf(V) + ")(" + expression(*I) + "))";
  return "v" +
         std::to_string(Numbers.try_emplace(V, Numbers.size()).first->second);
}

std::string ExpressionWriter::asSigned(const Value *V) {
  if (V->getType()->isIntegerTy(1))
    return "(-(int)" + value(V) + ")";
  return "(" + signedTypeOf(V) + ")" + value(V);
}

bool ferry::isExactSum(const Value *V) {
  const auto *Op = dyn_cast<BinaryOperator>(V);
  return Op && (match(Op, m_DisjointOr(m_Value(), m_Value())) ||
                (isa<OverflowingBinaryOperator>(Op) && Op->hasNoSignedWrap()));
}

/// Whether I serves only to make the addresses of accesses.
static bool onlyAddresses(const Instruction &I, unsigned Depth = 8) {
  return Depth && all_of(I.users(), [&](const User *By) {
           if (isa<LoadInst, StoreInst>(By))
             return getLoadStorePointerOperand(By) == &I;
           return isa<OverflowingBinaryOperator, SExtInst, ZExtInst,
                      PossiblyDisjointInst, GetElementPtrInst>(By) &&
                  onlyAddresses(*cast<Instruction>(By), Depth - 1);
         });
}

/// A driver can fold a signed sum into an address. C's overflow is worse than
/// the IR's poison, so this holds only where no result can depend on either.
static bool isSignedIndex(const BinaryOperator &Op) {
  return isExactSum(&Op) && Op.getType()->isIntegerTy(32) &&
         (programUndefinedIfPoison(&Op) || onlyAddresses(Op));
}

std::string ExpressionWriter::binary(const BinaryOperator &Op) {
  static const DenseMap<unsigned, StringRef> Signs = {
      {Instruction::Add, "+"},   {Instruction::FAdd, "+"},
      {Instruction::Sub, "-"},   {Instruction::FSub, "-"},
      {Instruction::Mul, "*"},   {Instruction::FMul, "*"},
      {Instruction::UDiv, "/"},  {Instruction::SDiv, "/"},
      {Instruction::FDiv, "/"},  {Instruction::URem, "%"},
      {Instruction::SRem, "%"},  {Instruction::Shl, "<<"},
      {Instruction::LShr, ">>"}, {Instruction::AShr, ">>"},
      {Instruction::And, "&"},   {Instruction::Or, "|"},
      {Instruction::Xor, "^"}};
  unsigned Opcode = Op.getOpcode(), Width = Op.getType()->getScalarSizeInBits();
  bool IsSigned = is_contained(
      {Instruction::SDiv, Instruction::SRem, Instruction::AShr}, Opcode);
  if (isSignedIndex(Op)) {
    const APInt *Shift = nullptr;
    if (match(&Op, m_Shl(m_Value(), m_APInt(Shift))) && Shift->ult(31))
      return formatv("{0} * {1}", asSigned(Op.getOperand(0)),
                     1 << Shift->getZExtValue());
    IsSigned = Opcode != Instruction::Shl;
    Opcode = Opcode == Instruction::Or ? Instruction::Add : Opcode;
  }
  auto Operand = [&](unsigned N) {
    const Value *V = Op.getOperand(N);
    // C would promote a narrow operand to `int`, where a product can overflow.
    return IsSigned ? asSigned(V) : Width < 32 ? "(uint)" + value(V) : value(V);
  };
  std::string Left = Operand(0);
  std::string Text =
      formatv("{0} {1} {2}", Left, Signs.lookup(Opcode), Operand(1));
  return Width == 1 && !Op.isBitwiseLogicOp() ? "(" + Text + ") & 1" : Text;
}

std::string ExpressionWriter::comparison(const CmpInst &Compare) {
  auto Operand = [&](unsigned N) {
    return Compare.isSigned() ? asSigned(Compare.getOperand(N))
                              : value(Compare.getOperand(N));
  };
  std::string Left = Operand(0), Right = Operand(1);
  CmpInst::Predicate Predicate = Compare.getPredicate();
  // An unordered comparison is the opposite of an ordered one.
  bool Negate = Compare.isFPPredicate() && Predicate >= CmpInst::FCMP_UNO;
  StringRef Name = CmpInst::getPredicateName(
      Negate ? Compare.getInversePredicate() : Predicate);
  std::string Text = "false";
  if (Name == "one")
    Text = formatv("{0} < {1} || {0} > {1}", Left, Right);
  else if (Name == "ord")
    Text = formatv("{0} == {0} && {1} == {1}", Left, Right);
  for (auto [Suffix, Sign] : {std::pair{"eq", "=="},
                              {"ne", "!="},
                              {"lt", "<"},
                              {"le", "<="},
                              {"gt", ">"},
                              {"ge", ">="}})
    if (Name.ends_with(Suffix) && Name != "one")
      Text = formatv("{0} {1} {2}", Left, Sign, Right);
  return Negate ? "!(" + Text + ")" : Text;
}

std::string ExpressionWriter::conversion(const CastInst &Cast) {
  const Value *From = Cast.getOperand(0);
  std::string To = "(" + typeOf(&Cast) + ")";
  if (Cast.getType()->isIntegerTy(1))
    return "(long)" + value(From) + " & 1";
  switch (Cast.getOpcode()) {
  case Instruction::BitCast:
    return "as_" + typeOf(&Cast) + "(" + value(From) + ")";
  case Instruction::SExt:
  case Instruction::SIToFP:
    return To + asSigned(From);
  case Instruction::ZExt:
    // Only a signed sum passes through its extension.
    return To + (Cast.hasNonNeg() && From->getType()->isIntegerTy(32)
                     ? asSigned(From)
                     : value(From));
  case Instruction::FPToSI:
    return To + "(" + signedTypeOf(&Cast) + ")" + value(From);
  case Instruction::PtrToInt:
  case Instruction::IntToPtr:
    return To + "(size_t)" + value(From);
  default:
    return To + value(From);
  }
}

std::string ExpressionWriter::callOfKeptFunction(const CallInst &Call) {
  SmallVector<std::string> Arguments;
  for (const Value *Arg : Call.args()) {
    bool IsHidden = mustHideFromCall(Call, *Arg);
    if (IsHidden && Defined.insert("FERRY_HIDDEN").second)
      Helpers += hiddenFromCallMacro();
    Arguments.push_back(IsHidden ? "FERRY_HIDDEN(" + value(Arg) + ")"
                                 : value(Arg));
  }
  return value(Call.getCalledFunction()) + "(" + join(Arguments, ", ") + ")";
}

std::string ExpressionWriter::call(const CallInst &Call) {
  if (hasBody(Call))
    return callOfKeptFunction(Call);
  if (calleeName(&Call) == BuildConstantName) {
    uint64_t Id = cast<ConstantInt>(Call.getArgOperand(0))->getZExtValue();
    std::string Macro = "FERRY_CONSTANT_" + std::to_string(Id);
    if (Defined.insert(Macro).second)
      Helpers += formatv("#ifndef {0}\n#define {0} {1:x}ul\n#endif\n", Macro,
                         rt::default_of_constant(Id));
    return Macro;
  }
  std::string Name = builtinOf(&Call).str(), Arguments;
  ListSeparator Comma;
  for (const Value *Arg : Call.args()) {
    // A vote is any word, and inline PTX would first make a bit of a `bool`.
    if (const auto *Test = dyn_cast<ICmpInst>(Arg);
        Test && primitiveOf(&Call) == Primitive::ballot &&
        Test->getPredicate() == CmpInst::ICMP_NE &&
        Test->getOperand(0)->getType()->isIntegerTy(32) &&
        match(Test->getOperand(1), m_Zero()))
      Arg = Test->getOperand(0);
    bool IsExponent =
        (Name == "ldexp" || Name == "pown") && Arg->getType()->isIntegerTy();
    Arguments +=
        StringRef(Comma).str() + (IsExponent ? asSigned(Arg) : value(Arg));
  }
  auto P = primitiveOf(&Call);
  if (P == Primitive::barrier)
    return "if (!FERRY_ALONE) barrier(CLK_LOCAL_MEM_FENCE | "
           "CLK_GLOBAL_MEM_FENCE)";
  if (P && *P < Primitive::barrier) {
    Name = P == Primitive::group_count
               ? "get_num_groups"
               : "get_" + calleeName(&Call).split("device_").second.str();
    Arguments = "FERRY_AXIS(" + Arguments + ")";
  } else if (Name.empty() || Name == "mad" || Name.ends_with("_half") ||
             Name.starts_with(FastBuiltinPrefix) || hasOwnBody(Call)) {
    Name = calleeName(&Call).str();
    std::ranges::replace(Name, '.', '_');
    if (Defined.insert(Name).second)
      Helpers += defineInOpenCLC(Call, Name);
  }
  return Name + "(" + Arguments + ")";
}

std::string ExpressionWriter::place(const Instruction &Access) {
  auto *Plain = const_cast<Instruction *>(&Access);
  const Value *Pointer = getLoadStorePointerOperand(Plain);
  uint64_t Alignment =
      std::min<uint64_t>(getLoadStoreAlignment(Plain).value(), 16);
  bool IsWide = Alignment >= 8 &&
                Alignment * 8 > getLoadStoreType(Plain)->getScalarSizeInBits();
  return formatv("*({0}{1} any{4}_{2}*){3}",
                 Access.isVolatile() ? "volatile " : "",
                 StringRef(typeOf(Pointer)).split(' ').first,
                 openCLCType(getLoadStoreType(Plain)), value(Pointer),
                 IsWide ? std::to_string(Alignment) : "");
}

/// NVIDIA's compiler steps a pointer through a loop only if it sees an index
/// and the size of an element.
std::string ExpressionWriter::element(const GetElementPtrInst &Element) {
  std::string Base = value(Element.getPointerOperand());
  const Value *Offset = Element.getOperand(1), *Index = nullptr;
  const APInt *Factor = nullptr;
  uint64_t Size = 0;
  if (match(Offset, m_NSWMul(m_Value(Index), m_APInt(Factor))))
    Size = Factor->getLimitedValue();
  else if (match(Offset, m_NSWShl(m_Value(Index), m_APInt(Factor))))
    Size = uint64_t(1) << Factor->getLimitedValue(32);
  constexpr uint64_t LargestElement = 1 << 16;
  if (Size < 2 || Size > LargestElement)
    return Base + " + (long)" + value(Offset);
  return formatv("({0})(({1}(*)[{2}]){3} + (long){4})", typeOf(&Element),
                 StringRef(typeOf(&Element)).drop_back(), Size, Base,
                 value(Index));
}

std::string ExpressionWriter::expression(const Instruction &I) {
  if (const auto *Op = dyn_cast<BinaryOperator>(&I))
    return binary(*Op);
  if (const auto *Compare = dyn_cast<CmpInst>(&I))
    return comparison(*Compare);
  if (const auto *Cast = dyn_cast<CastInst>(&I))
    return conversion(*Cast);
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return call(*Call);
  auto Operands = map_to_vector(I.operand_values(),
                                [&](const Value *V) { return value(V); });
  switch (I.getOpcode()) {
  case Instruction::Load:
    return place(I);
  case Instruction::Store:
    return place(I) + " = " + Operands[0];
  case Instruction::GetElementPtr:
    return element(cast<GetElementPtrInst>(I));
  case Instruction::Select:
    return Operands[0] + " ? " + Operands[1] + " : " + Operands[2];
  case Instruction::ExtractElement:
    return Operands[0] + ".s" +
           utostr(cast<ConstantInt>(I.getOperand(1))->getZExtValue());
  case Instruction::FNeg:
    return "-" + Operands[0];
  default:
    llvm_unreachable("the verifier admits no other instruction");
  }
}
