// What the hooks must know about the process's MPI library, whose header the runtime does not have.
#pragma once

#include <ferry/runtime/intercept/imports.hpp>
#include <ferry/runtime/intercept/operands.hpp>

namespace ferry::detail {

/// Open MPI's handles are pointers. Those of MPICH and its descendants are `int`s.
class mpi_library {
public:
  /// Call it with a module that imports MPI, before that gets hooks.
  void find_for(const char* module) {
    handles_are_pointers_ = look_up_for(module, "ompi_mpi_comm_world") != 0;
    get_extent_ = look_up_for(module, "PMPI_Type_get_extent");
    get_true_extent_ = look_up_for(module, "PMPI_Type_get_true_extent");
  }

  machine_word handle_at(const void* handles, std::size_t i) const {
    if (handles_are_pointers_) return static_cast<const machine_word*>(handles)[i];
    return static_cast<const unsigned*>(handles)[i];
  }

  /// The bytes of a buffer that need a loan.
  interval bytes_of(const operand& buffer, const hooked_call& call) const {
    const machine_word address = call[buffer.pointer];
    // Other arguments may be invalid where the buffer is MPI_IN_PLACE, or is not significant.
    if (!needs_loan(address)) return {};
    if (buffer.shape != operand_shape::mpi_array) return bytes_to_borrow(address, size_of(buffer, call));
    const int count = call.integer(buffer.count);
    if (count <= 0) return {};
    layout element, data;
    if (!element.ask(get_extent_, call[buffer.unit]) || !data.ask(get_true_extent_, call[buffer.unit]))
      return bytes_to_borrow(address, to_end_of_block);
    const std::intptr_t first_to_last = element.extent * (count - 1);
    return bytes_to_borrow(address + data.start + std::min<std::intptr_t>(first_to_last, 0),
                           std::abs(first_to_last) + data.extent);
  }

private:
  struct layout {
    std::intptr_t start = 0, extent = 0;

    bool ask(machine_word function, machine_word datatype) {
      return function != 0 && static_cast<int>(call_address(function, datatype, &start, &extent)) == 0;
    }
  };

  std::atomic<bool> handles_are_pointers_{false};
  std::atomic<machine_word> get_extent_{0}, get_true_extent_{0};
};

FERRY_DETAIL_SHARED inline mpi_library process_mpi;

} // namespace ferry::detail
