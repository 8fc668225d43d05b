// Runs the SPIR-V encoder, and validates what comes out.

#include "emit/Emit.h"
#include "emit/RespellCalls.h"
#include "emit/SPIRVEncoder.h"
#include "workarounds/Workarounds.h"

#include <spirv-tools/libspirv.hpp>

using namespace llvm;
using namespace ferry;

static bool needsSubGroups(const Kernel &K) {
  return K.Form.features & rt::feature_sub_groups;
}

void ferry::emitSPIRV(Kernel &K) {
  Function &F = K.entry();
  respellCalls(F);
  mergeIntegerCasts(F);
  for (Function &Other : make_early_inc_range(*K.M))
    if (&Other != &F && Other.use_empty())
      Other.eraseFromParent();
  for (Instruction &I : instructions(F))
    I.dropPoisonGeneratingFlags();
  F.setCallingConv(CallingConv::SPIR_KERNEL);
  if (K.Form.group_size) {
    IRBuilder<> B(K.context());
    auto Size = [&](unsigned N) {
      return ConstantAsMetadata::get(B.getInt32(N));
    };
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
  if (!Validator.Validate(Words))
    K.internalError("the SPIR-V is invalid: " + Problem);
}
