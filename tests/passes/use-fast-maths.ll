; RUN: ferry-opt -ferry-passes=use-fast-maths %s | FileCheck %s
define void @ferry_kernel(ptr addrspace(1) %out, double %a, double %b, double %by, double %other) {
  ; CHECK: [[ONE_OVER:%.*]] = fdiv arcp double 1.0{{.*}}, %by
  ; CHECK-NEXT: fmul arcp double %a, [[ONE_OVER]]
  ; CHECK-NEXT: fmul arcp double %b, [[ONE_OVER]]
  %first = fdiv arcp double %a, %by
  %second = fdiv arcp double %b, %by
  ; CHECK-NEXT: %exact = fdiv double %b, %by
  %exact = fdiv double %b, %by
  ; CHECK-NEXT: fdiv arcp double %a, %other
  %alone = fdiv arcp double %a, %other
  store volatile double %first, ptr addrspace(1) %out
  store volatile double %second, ptr addrspace(1) %out
  store volatile double %exact, ptr addrspace(1) %out
  store volatile double %alone, ptr addrspace(1) %out
  ret void
}
