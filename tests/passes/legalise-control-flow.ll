; RUN: ferry-opt -ferry-passes=legalise-control-flow,define-values,verify %s | FileCheck %s --implicit-check-not=switch --implicit-check-not=unreachable
; RUN: ferry-opt -ferry-passes=legalise-control-flow,define-values,verify,emit-opencl-c %s | FileCheck %s --check-prefix=C
; RUN: ferry-opt -ferry-passes=legalise-control-flow,define-values,verify,emit-spirv %s | spirv-dis - | FileCheck %s --check-prefix=SPIRV
; CHECK: irr.guard:
; C: __kernel void ferry_kernel(
; C: for (;;) {
; SPIRV: Version: 1.0
; SPIRV: OpEntryPoint Kernel {{.*}} "ferry_kernel"
define void @ferry_kernel(ptr addrspace(1) %p, i32 %start) {
  switch i32 %start, label %never [i32 0, label %first
                                   i32 5, label %second
                                   i32 9, label %second]
first:
  store i32 1, ptr addrspace(1) %p
  br label %second
second:
  %again = load volatile i32, ptr addrspace(1) %p
  %done = icmp eq i32 %again, 0
  br i1 %done, label %exit, label %first
never:
  unreachable
exit:
  ret void
}
