// Runs the SPIR-V encoder, and validates what comes out.

#include "emit/Emit.h"
#include "emit/RespellCalls.h"
#include "emit/SPIRVEncoder.h"
#include "support/Calls.h"
#include "workarounds/Workarounds.h"

#include <spirv-tools/libspirv.hpp>

using namespace llvm;
using namespace ferry;

static bool needsSubGroups(const Kernel &K) {
  return K.Form.features & rt::feature_sub_groups;
}

void ferry::emitSPIRV(Kernel &K) {
  if (K.Form.on_failure == rt::group_failure::items_end)
    return;
  Function &F = K.entry();
  for (Function *One : K.functions()) {
    respellCalls(*One);
    mergeIntegerCasts(*One);
    for (Instruction &I : instructions(*One)) {
      I.dropPoisonGeneratingFlags();
      // SPIR-V can only allow reordering together with all else, and the
      // OpenCL C must give the same bits.
      if (isa<FPMathOperator>(I) && !(K.Form.features & rt::feature_fast_math))
        I.copyFastMathFlags(FastMathFlags());
    }
    if (One == &F)
      continue;
    One->setAttributes({});
    One->addFnAttr(Attribute::NoInline);
    One->setCallingConv(CallingConv::SPIR_FUNC);
    for (CallInst *Site : callSitesOf(*One))
      Site->setCallingConv(CallingConv::SPIR_FUNC);
  }
  for (Function &Other : make_early_inc_range(*K.M))
    if (&Other != &F && Other.use_empty())
      Other.eraseFromParent();
  F.setCallingConv(CallingConv::SPIR_KERNEL);
  IRBuilder<> B(K.context());
  auto Size = [&](unsigned N) {
    return ConstantAsMetadata::get(B.getInt32(N));
  };
  if (keepsItemsApart(K)) {
    auto *Vector = PoisonValue::get(FixedVectorType::get(B.getFloatTy(), 4));
    F.setMetadata(
        "vec_type_hint",
        MDNode::get(K.context(), {ConstantAsMetadata::get(Vector), Size(0)}));
  }
  if (K.Form.group_size) {
    F.setMetadata(
        "reqd_work_group_size",
        MDNode::get(K.context(), {Size(K.Form.group_size), Size(1), Size(1)}));
  }

  K.PendingImage = encodeSPIRV(*K.M, needsSubGroups(K) ? "1.3" : "1.0");
}

void ferry::finishSPIRV(Kernel &K) {
  if (!K.PendingImage)
    return;
  std::string Problem;
  K.Form.spirv = std::exchange(K.PendingImage, nullptr)(Problem);
  if (K.Form.spirv.empty())
    return K.internalError("the SPIR-V encoder failed: " + Problem);
  std::vector<uint32_t> Words(K.Form.spirv.size() / 4);
  std::memcpy(Words.data(), K.Form.spirv.data(), Words.size() * 4);
  // The validator's OpenCL environments know no optional capabilities.
  spvtools::SpirvTools Validator(needsSubGroups(K) ? SPV_ENV_UNIVERSAL_1_3
                                                   : SPV_ENV_UNIVERSAL_1_1);
  Validator.SetMessageConsumer(
      [&](spv_message_level_t, const char *, const spv_position_t &,
          const char *Message) { Problem += Message; });
  // Naming each id for a message that never comes is slow.
  spvtools::ValidatorOptions Options;
  Options.SetFriendlyNames(false);
  if (!Validator.Validate(Words.data(), Words.size(), Options))
    K.internalError("the SPIR-V is invalid: " + Problem);
}
