; RUN: ferry-opt -ferry-passes=verify,emit-opencl-c %s | sed -n '/__kernel/,$p' | FileCheck %s
define void @ferry_kernel(ptr addrspace(1) %p, i32 %a, i32 %b, float %x) {
  ; Each step keeps its own width.
  ; CHECK: *(__global any_uint*)v0 = ((uint)((uint)((uchar)((uint)((uchar)((uchar)v1)) + (uint)(uchar)200))));
  %narrow = trunc i32 %a to i8
  %wrapped = add i8 %narrow, 200
  %wide = zext i8 %wrapped to i32
  store i32 %wide, ptr addrspace(1) %p, align 4

  ; A value with two uses, and one from before an access, have variables.
  ; CHECK-NEXT: [[TWICE:v[0-9]+]] = v1 ^ v2;
  ; CHECK-NEXT: [[EARLY:v[0-9]+]] = [[TWICE]] * [[TWICE]];
  ; CHECK-NEXT: = 0u;
  ; CHECK-NEXT: = [[EARLY]];
  %twice = xor i32 %a, %b
  %early = mul i32 %twice, %twice
  store i32 0, ptr addrspace(1) %p, align 4
  store i32 %early, ptr addrspace(1) %p, align 4

  ; So has an arm of a select.
  ; CHECK-NEXT: [[ARM:v[0-9]+]] = v1 + 1u;
  ; CHECK-NEXT: = ((bool)(v1 < v2)) ? [[ARM]] : v2;
  %arm = add i32 %a, 1
  %is_less = icmp ult i32 %a, %b
  %chosen = select i1 %is_less, i32 %arm, i32 %b
  store i32 %chosen, ptr addrspace(1) %p, align 4

  ; And a shift by a variable, which an exported kernel must mask.
  ; CHECK: v{{[0-9]+}} = v1 << v2;
  %shifted = shl i32 %a, %b
  store i32 %shifted, ptr addrspace(1) %p, align 4

  ; A product and a sum of floats never share a statement.
  ; CHECK: [[PRODUCT:v[0-9]+]] = v3 * v3;
  ; CHECK-NEXT: = [[PRODUCT]] + v3;
  %product = fmul float %x, %x
  %sum = fadd float %product, %x
  store float %sum, ptr addrspace(1) %p, align 4
  ret void
}
