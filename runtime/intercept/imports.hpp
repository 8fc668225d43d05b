// The slots in which the loader leaves the addresses of the functions that a module imports.
#pragma once

#include <ferry/runtime/intercept/hooks.hpp>

#include <span>
#include <sys/mman.h>
#include <unistd.h>

namespace ferry::detail {

/// It changes whenever a module is loaded or unloaded.
inline std::uint64_t edition_of(const dl_phdr_info& any_module) { return any_module.dlpi_adds + any_module.dlpi_subs; }

/// Calls `visit` with each module until it returns false. Meanwhile no module comes or goes, and no other thread is
/// in this function. `visit` must not call the loader, whose locks are taken in the other order.
template <class Visit> void for_each_module(Visit visit) {
  const auto step = [](dl_phdr_info* module, std::size_t, void* state) {
    return (*static_cast<Visit*>(state))(*module) ? 0 : 1;
  };
  dl_iterate_phdr(step, &visit);
}

inline std::uint64_t edition_of_modules() {
  std::uint64_t edition = 0;
  for_each_module([&](const dl_phdr_info& first) {
    edition = edition_of(first);
    return false;
  });
  return edition;
}

/// A module is listed before it is relocated. This waits for the `dlopen`s of other threads, by taking their lock.
inline void wait_for_loader() {
  Dl_info ignored{};
  dladdr(nullptr, &ignored);
}

struct import_slot {
  machine_word* place;
  machine_word value; ///< When the slot was found.
  const char* name = nullptr;
  const char* version = nullptr; ///< Null for any.
  bool is_unbound = false;       ///< The loader would look for the function at the first call.
  bool is_variable = false;      ///< The loader has merely initialised it, and the module may have changed it since.
  bool is_sealed = false;        ///< The loader has made its page read-only.
  /// In a program that is not position-independent, the address that stands for the function. It leads to this slot.
  machine_word stand_in = 0;
};

#ifdef __aarch64__
inline constexpr unsigned call_relocation = R_AARCH64_JUMP_SLOT, address_relocation = R_AARCH64_GLOB_DAT,
                          variable_relocation = R_AARCH64_ABS64;
#else
inline constexpr unsigned call_relocation = R_X86_64_JUMP_SLOT, address_relocation = R_X86_64_GLOB_DAT,
                          variable_relocation = R_X86_64_64;
#endif

class module_imports {
public:
  explicit module_imports(const dl_phdr_info& module) : base_(module.dlpi_addr) {
    const Elf64_Dyn* dynamic = nullptr;
    for (const Elf64_Phdr& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
      const interval bytes = interval::at(base_ + segment.p_vaddr, segment.p_memsz);
      if (segment.p_type == PT_DYNAMIC) dynamic = pointer_to<const Elf64_Dyn>(bytes.begin);
      if (segment.p_type == PT_LOAD) (segment.p_flags & PF_W ? data_ : code_).include(bytes);
      if (segment.p_type == PT_GNU_RELRO) sealed_ = {page_of(bytes.begin), page_of(bytes.end)};
    }
    for (; dynamic && dynamic->d_tag != DT_NULL; ++dynamic) note(*dynamic);
  }

  /// Calls `visit` with each slot whose name `is_wanted`.
  void for_each(auto is_wanted, auto visit) const {
    for (const relocation_table& table : {of_calls_, of_data_})
      for (std::size_t i = 0; i < table.bytes / sizeof(Elf64_Rela); ++i) {
        const Elf64_Rela& relocation = table.first[i];
        if (is_import(relocation) && is_wanted(names_ + symbol_of(relocation).st_name)) visit(slot_of(relocation));
      }
  }

  /// The bytes that stay writable.
  interval variables() const { return {sealed_.empty() ? data_.begin : sealed_.end, data_.end}; }

  static machine_word page_of(machine_word address) { return address / getpagesize() * getpagesize(); }

private:
  struct relocation_table {
    const Elf64_Rela* first = nullptr;
    std::size_t bytes = 0;
  };

  void note(const Elf64_Dyn& entry) {
    const machine_word value = entry.d_un.d_val;
    // The loader has added the base to some of the addresses.
    const machine_word address = value < base_ ? base_ + value : value;
    switch (entry.d_tag) {
    case DT_SYMTAB: symbols_ = pointer_to<const Elf64_Sym>(address); break;
    case DT_STRTAB: names_ = pointer_to<const char>(address); break;
    case DT_VERSYM: symbol_versions_ = pointer_to<const Elf64_Half>(address); break;
    case DT_VERNEED: needed_versions_ = pointer_to<const Elf64_Verneed>(address); break;
    case DT_JMPREL: of_calls_.first = pointer_to<const Elf64_Rela>(address); break;
    case DT_PLTRELSZ: of_calls_.bytes = value; break;
    case DT_RELA: of_data_.first = pointer_to<const Elf64_Rela>(address); break;
    case DT_RELASZ: of_data_.bytes = value; break;
    default: break;
    }
  }

  const Elf64_Sym& symbol_of(const Elf64_Rela& relocation) const { return symbols_[ELF64_R_SYM(relocation.r_info)]; }

  bool is_import(const Elf64_Rela& relocation) const {
    const auto type = ELF64_R_TYPE(relocation.r_info);
    const bool is_address = type == call_relocation || type == address_relocation || type == variable_relocation;
    const machine_word place = base_ + relocation.r_offset;
    return is_address && relocation.r_addend == 0 && place % sizeof(machine_word) == 0 && data_.holds(place) &&
           symbol_of(relocation).st_shndx == SHN_UNDEF;
  }

  import_slot slot_of(const Elf64_Rela& relocation) const {
    const auto type = ELF64_R_TYPE(relocation.r_info);
    const Elf64_Sym& symbol = symbol_of(relocation);
    auto* place = pointer_to<machine_word>(base_ + relocation.r_offset);
    const machine_word value = __atomic_load_n(place, __ATOMIC_RELAXED);
    return {.place = place,
            .value = value,
            .name = names_ + symbol.st_name,
            .version = version_of(ELF64_R_SYM(relocation.r_info)),
            .is_unbound = type == call_relocation && code_.holds(value) && !hook_at(value),
            .is_variable = type == variable_relocation,
            .is_sealed = sealed_.covers(interval::of({place, sizeof *place})),
            .stand_in = symbol.st_value == 0 ? 0 : base_ + symbol.st_value};
  }

  const char* version_of(std::size_t symbol) const {
    if (!symbol_versions_) return nullptr;
    for (const auto* library = needed_versions_; library; library = after<Elf64_Verneed>(library, library->vn_next))
      for (const auto* one = after<Elf64_Vernaux>(library, library->vn_aux); one;
           one = after<Elf64_Vernaux>(one, one->vna_next))
        if (one->vna_other == symbol_versions_[symbol]) return names_ + one->vna_name;
    return nullptr;
  }

  /// Follows a link in the lists of versions.
  template <class T> static const T* after(const void* record, std::size_t distance) {
    return distance == 0 ? nullptr : pointer_to<const T>(address_of(record) + distance);
  }

  machine_word base_;
  interval code_, data_, sealed_;
  const Elf64_Sym* symbols_ = nullptr;
  const char* names_ = nullptr;
  const Elf64_Half* symbol_versions_ = nullptr;
  const Elf64_Verneed* needed_versions_ = nullptr;
  relocation_table of_calls_, of_data_;
};

inline bool are_in_one_module(const void* a, const void* b) {
  Dl_info of_a{}, of_b{};
  return dladdr(a, &of_a) != 0 && dladdr(b, &of_b) != 0 && of_a.dli_fbase == of_b.dli_fbase;
}

inline machine_word look_up_in(void* scope, const char* name, const char* version) {
  // `dlvsym` passes over a definition without a version, such as a sanitizer's, which the loader would take.
  void* first = dlsym(scope, name);
  void* exact = first && version ? dlvsym(scope, name, version) : nullptr;
  return address_of(exact && exact != first && are_in_one_module(exact, first) ? exact : first);
}

/// What the loader would bind an import of the module to, or 0.
inline machine_word look_up_for(const char* module, const char* name, const char* version = nullptr) {
  // The empty name is the main program's, whose scope comes first for all.
  for (const char* owner_of_scope : {"", module})
    if (void* scope = dlopen(owner_of_scope, RTLD_LAZY | RTLD_NOLOAD)) {
      const machine_word found = look_up_in(scope, name, version);
      dlclose(scope);
      if (found != 0) return found;
    }
  return 0;
}

/// The function that a call through the slot comes to, or 0 if the slot is better left alone.
inline machine_word target_of(const import_slot& slot, const char* module) {
  if (slot.is_variable) return slot.value == look_up_for(module, slot.name, slot.version) ? slot.value : 0;
  if (!slot.is_unbound) return slot.value;
  const machine_word found = look_up_for(module, slot.name, slot.version);
  return found == slot.stand_in ? look_up_in(RTLD_NEXT, slot.name, slot.version) : found;
}

/// Call it within `for_each_module`, so that no other thread seals the page meanwhile.
inline void overwrite(const import_slot& slot, machine_word value) {
  std::byte* page = as_pointer(module_imports::page_of(address_of(slot.place)));
  if (slot.is_sealed && mprotect(page, getpagesize(), PROT_READ | PROT_WRITE) != 0) return;
  __atomic_store_n(slot.place, value, __ATOMIC_RELEASE);
  if (slot.is_sealed) mprotect(page, getpagesize(), PROT_READ);
}

} // namespace ferry::detail
