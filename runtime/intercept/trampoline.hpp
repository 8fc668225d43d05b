// The machine code that enters a hook. It is assembly because a call must be able to go on with no frame of Ferry's
// left, whatever its arguments.
//
// `entries_of_this_module` returns the entry of each of `hooks_of_this_module`. They follow its own code, and the
// trampoline follows them. That lays out a `hooked_call`, and calls the hook's handler.
#pragma once

#include <ferry/runtime/intercept/hooked_call.hpp>

namespace ferry::detail {

/// A function has one hook for each of its definitions, and so has each of the program's handlers of SIGSEGV.
inline constexpr std::size_t most_hooks = 640;

[[gnu::visibility("hidden")]] inline hook hooks_of_this_module[most_hooks];

#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define FERRY_DETAIL_UNWIND(directives) directives
#else
#define FERRY_DETAIL_UNWIND(directives)
#endif

#ifdef __aarch64__

/// The code of one hook: `bti c; adr x17, distance_to_hook; b trampoline`.
struct hook_entry {
  static constexpr unsigned char expected_start[] = {0x5f, 0x24, 0x03, 0xd5, 0x51, 0x00, 0x00, 0x10};

  hook* its_hook() const { return pointer_to<hook>(address_of(&distance_to_hook) + distance_to_hook); }

  unsigned char start[sizeof expected_start], jump[4];
  std::int32_t distance_to_hook; ///< From itself.
};

[[gnu::naked, gnu::noinline, gnu::visibility("hidden")]] inline const hook_entry* entries_of_this_module() {
  // clang-format off
  asm("  adr x0, 1f\n"
      "  ret\n"
      "  .p2align 4\n"
      "1:\n"
      "  .set .Lferry_hook_offset, 0\n"
      "  .rept %c[count]\n"
      "  hint 34\n"
      "  adr x17, . + 8\n"
      "  b 2f\n"
      "  .word %[hooks] + .Lferry_hook_offset - .\n"
      "  .set .Lferry_hook_offset, .Lferry_hook_offset + %c[hook_size]\n"
      "  .endr\n"
      "2:ldrsw x16, [x17]\n"
      "  add x16, x16, x17\n"
      "  stp x0, x1, [sp, -96]!\n" FERRY_DETAIL_UNWIND(".cfi_adjust_cfa_offset 96\n")
      "  stp x2, x3, [sp, 16]\n"
      "  stp x4, x5, [sp, 32]\n"
      "  stp x6, x7, [sp, 48]\n"
      "  stp x8, x16, [sp, 64]\n"
      "  stp x29, x30, [sp, 80]\n" FERRY_DETAIL_UNWIND(".cfi_rel_offset x30, 88\n")
      "  mov x0, sp\n"
      "  ldr x16, [x16, %c[handler]]\n"
      "  blr x16\n"
      "  mov x16, x0\n"
      "  ldp x29, x30, [sp, 80]\n" FERRY_DETAIL_UNWIND(".cfi_restore x30\n")
      "  ldr x8, [sp, 64]\n"
      "  ldp x6, x7, [sp, 48]\n"
      "  ldp x4, x5, [sp, 32]\n"
      "  ldp x2, x3, [sp, 16]\n"
      "  ldp x0, x1, [sp], 96\n" FERRY_DETAIL_UNWIND(".cfi_adjust_cfa_offset -96\n")
      "  cbz x16, 3f\n"
      "  br x16\n"
      "3:mov x0, x8\n"
      "  ret\n"
      :
      : [hooks] "S"(hooks_of_this_module), [count] "i"(most_hooks), [hook_size] "i"(sizeof(hook)),
        [handler] "i"(offsetof(hook, handler)));
  // clang-format on
}

#else

/// The code of one hook: `endbr64; lea hook(%rip), %r11; jmp trampoline`.
struct [[gnu::packed]] hook_entry {
  static constexpr unsigned char expected_start[] = {0xf3, 0x0f, 0x1e, 0xfa, 0x4c, 0x8d, 0x1d};

  hook* its_hook() const { return pointer_to<hook>(address_of(jump) + distance_to_hook); }

  unsigned char start[sizeof expected_start];
  std::int32_t distance_to_hook; ///< From `jump`.
  unsigned char jump[5];
};

[[gnu::naked, gnu::noinline, gnu::visibility("hidden")]] inline const hook_entry* entries_of_this_module() {
  // clang-format off
  asm(".att_syntax\n"
      "  lea 1f(%%rip), %%rax\n"
      "  ret\n"
      "  .p2align 4\n"
      "1:\n"
      "  .set .Lferry_hook_offset, 0\n"
      "  .rept %c[count]\n"
      "  endbr64\n"
      "  lea %c[hooks] + .Lferry_hook_offset(%%rip), %%r11\n"
      "  .set .Lferry_hook_offset, .Lferry_hook_offset + %c[hook_size]\n"
      "  .byte 0xe9\n" // The long form of `jmp`, so that all entries have one size.
      "  .long 2f - . - 4\n"
      "  .endr\n"
      "2:\n"
      "  .irp saved, r11, r11, rax, r9, r8, rcx, rdx, rsi, rdi\n"
      "  push %%\\saved\n" FERRY_DETAIL_UNWIND(".cfi_adjust_cfa_offset 8\n")
      "  .endr\n"
      "  mov %%rsp, %%rdi\n"
      "  call *%c[handler](%%r11)\n"
      "  mov %%rax, %%r11\n"
      "  .irp saved, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r10\n"
      "  pop %%\\saved\n" FERRY_DETAIL_UNWIND(".cfi_adjust_cfa_offset -8\n")
      "  .endr\n"
      "  test %%r11, %%r11\n"
      "  jz 3f\n"
      "  jmp *%%r11\n"
      "3:ret\n"
      :
      : [hooks] "i"(hooks_of_this_module), [count] "i"(most_hooks), [hook_size] "i"(sizeof(hook)),
        [handler] "i"(offsetof(hook, handler)));
  // clang-format on
}

#endif

#undef FERRY_DETAIL_UNWIND

} // namespace ferry::detail
