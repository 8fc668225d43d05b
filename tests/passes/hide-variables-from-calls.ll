; RUN: ferry-opt -ferry-passes=emit-opencl-c %s | FileCheck %s
; CHECK: #define FERRY_HIDDEN(address) ferry_hide(address)

define internal void @ferry_function.1(ptr %mine, ptr addrspace(1) %shared) {
  store i32 1, ptr %mine, align 4
  store i32 2, ptr addrspace(1) %shared, align 4
  ret void
}

; The caller of this one has hidden the variable already.
; CHECK: v{{[0-9]+}}(v{{[0-9]+}}, v{{[0-9]+}});
define internal void @ferry_function.2(ptr %mine, ptr addrspace(1) %shared) {
  call void @ferry_function.1(ptr %mine, ptr addrspace(1) %shared)
  ret void
}

; CHECK-LABEL: __kernel
define void @ferry_kernel(ptr addrspace(1) %out, i64 %offset, i32 %which) {
  %first = alloca [16 x i8], align 4
  %second = alloca [16 x i8], align 4

  ; CHECK: (FERRY_HIDDEN([[FIRST:v[0-9]+]]), [[OUT:v[0-9]+]]);
  call void @ferry_function.2(ptr %first, ptr addrspace(1) %out)

  ; An offset does not hide a variable, and nor does a choice.
  ; CHECK: (FERRY_HIDDEN({{.*}}[[FIRST]] + {{.*}}), [[OUT]]);
  %element = getelementptr i8, ptr %first, i64 %offset
  call void @ferry_function.1(ptr %element, ptr addrspace(1) %out)
  ; CHECK: (FERRY_HIDDEN(v{{[0-9]+}}), [[OUT]]);
  %is_first = icmp eq i32 %which, 0
  %either = select i1 %is_first, ptr %first, ptr %second
  call void @ferry_function.1(ptr %either, ptr addrspace(1) %out)

  ; The kernel's own accesses stay as they are.
  ; CHECK: *(__private any_uint*)[[FIRST]] = 3u;
  store i32 3, ptr %first, align 4
  ret void
}
