; RUN: ferry-opt -ferry-passes=lower-atomics,expand-intrinsics %s | FileCheck %s --implicit-check-not=atomicrmw
; RUN: ferry-opt -ferry-passes=lower-atomics,expand-intrinsics,legalise-memory,legalise-control-flow,define-values,verify,emit-opencl-c %s | FileCheck %s --check-prefix=C
define void @ferry_kernel(ptr addrspace(1) %global, ptr addrspace(3) %local) {
  ; CHECK: call float @ferry.atomic.fadd.monotonic.device.
  ; C: atom.relaxed.gpu.global.add.f32
  %a = atomicrmw fadd ptr addrspace(1) %global, float 1.0 monotonic
  ; A byte changes through the word around it.
  ; CHECK: and i64 {{.*}}, 3
  ; CHECK: call i32 @ferry.atomic.cmpxchg.acq_rel.group.
  ; C: atom.acq_rel.cta.shared.cas.b32
  %b = atomicrmw add ptr addrspace(3) %local, i8 1 acq_rel
  ; CHECK: call void @ferry.atomic.fence.seq_cst.device.
  ; C: fence.sc.gpu
  fence seq_cst
  ret void
}
