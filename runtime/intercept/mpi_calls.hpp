// The calls of MPI that take buffers. Their bytes may be moved by a network card or by another process, and neither
// can fault. Arrays of counts, statuses and the like need no loan, as the library reads them itself.
#pragma once

#include <ferry/runtime/intercept/mpi_library.hpp>
#include <ferry/runtime/intercept/mpi_requests.hpp>

#include <vector>

namespace ferry::detail {

/// Returns MPI's error code, which is 0 for success.
inline int call_mpi(const hooked_call& call) {
  constexpr std::size_t most_arguments = 13;
  return static_cast<int>(call.call_target<most_arguments>());
}

inline mpi_buffers buffers_of(const hooked_call& call) {
  mpi_buffers buffers;
  for (std::size_t i = 0; i < buffers.both.size(); ++i)
    if (const operand& one = operands_of(call)[i];
        one.shape != operand_shape::none && one.shape != operand_shape::mpi_request)
      buffers.both[i] = {process_mpi.bytes_of(one, call), one.kind};
  return buffers;
}

inline machine_word on_mpi_blocking(hooked_call& call) {
  call_loans loans;
  for (const mpi_buffer& one : buffers_of(call).both) loans.add(one.bytes, one.kind);
  return loans.all().empty() ? call.go_on() : call.answer(call_mpi(call));
}

/// The handle that the call has made.
inline machine_word new_request_of(const hooked_call& call) {
  const operand_list& all = operands_of(call);
  const operand& request = all[1].shape == operand_shape::mpi_request ? all[1] : all[2];
  assert(request.shape == operand_shape::mpi_request);
  return process_mpi.handle_at(call.pointer<void>(request.pointer), 0);
}

inline machine_word on_mpi_nonblocking(hooked_call& call) {
  const mpi_buffers buffers = buffers_of(call);
  if (buffers.empty()) return call.go_on();
  buffers.lend_all();
  const int error = call_mpi(call);
  if (error == 0)
    mpi_request_table::instance().add(new_request_of(call), buffers, false);
  else
    buffers.take_all_back();
  return call.answer(error);
}

inline machine_word on_mpi_persistent(hooked_call& call) {
  const mpi_buffers buffers = buffers_of(call);
  if (buffers.empty()) return call.go_on();
  // The library may register them with a network card now.
  buffers.lend_all();
  const int error = call_mpi(call);
  buffers.take_all_back();
  if (error == 0) mpi_request_table::instance().add(new_request_of(call), buffers, true);
  return call.answer(error);
}

/// For operations whose end no hook sees.
inline machine_word on_mpi_lasting(hooked_call& call) {
  for (const mpi_buffer& one : buffers_of(call).both) keep_bytes_at_home(one.bytes);
  return call.go_on();
}

inline machine_word on_mpi_win_allocate(hooked_call& call) {
  constexpr std::size_t size = 0, base = 4;
  const int error = call_mpi(call);
  if (error == 0) keep_bytes_at_home(bytes_to_borrow(*call.pointer<machine_word>(base), call[size]));
  return call.answer(error);
}

/// The requests that a call is about: one, or a count and an array.
struct mpi_request_arguments {
  const void* handles;
  int count;

  mpi_request_arguments(const hooked_call& call, bool is_array)
      : handles(call.pointer<void>(is_array ? 1 : 0)), count(!handles   ? 0
                                                             : is_array ? call.integer(0)
                                                                        : 1) {}
  machine_word operator[](int i) const { return process_mpi.handle_at(handles, i); }
};

template <bool IsArray> machine_word on_mpi_start(hooked_call& call) {
  const mpi_request_arguments requests(call, IsArray);
  for (int i = 0; i < requests.count; ++i) mpi_request_table::instance().start(requests[i]);
  return call.go_on();
}

inline machine_word on_mpi_request_free(hooked_call& call) {
  if (const mpi_request_arguments request(call, false); request.count == 1)
    mpi_request_table::instance().abandon(request[0]);
  return call.go_on();
}

/// How a call says which requests it has completed.
enum class mpi_completion : std::uint8_t { wait, test, wait_all, test_all, any, some };

/// Calls `visit` with the index of each. The call must have succeeded.
inline void for_each_completed(const hooked_call& call, mpi_completion form, int count, auto visit) {
  const auto output = [&](std::size_t argument) { return *call.pointer<int>(argument); };
  if (form == mpi_completion::any) {
    if (output(2) >= 0) visit(output(2)); // MPI_UNDEFINED is negative.
  } else if (form == mpi_completion::some) {
    for (int i = 0; i < output(2); ++i) visit(call.pointer<int>(3)[i]);
  } else {
    const bool is_pending =
        (form == mpi_completion::test && output(1) == 0) || (form == mpi_completion::test_all && output(2) == 0);
    for (int i = 0; i < count && !is_pending; ++i) visit(i);
  }
}

inline machine_word complete_mpi_requests(hooked_call& call, mpi_completion form) {
  mpi_request_table& table = mpi_request_table::instance();
  if (table.empty()) return call.go_on();
  const mpi_request_arguments requests(call, form >= mpi_completion::wait_all);
  std::vector<machine_word> handles;
  {
    const runtime_scope own_allocations;
    handles = std::vector<machine_word>(std::max(requests.count, 0));
  }
  for (int i = 0; i < requests.count; ++i) handles[i] = requests[i];
  const mpi_request_table::ticket before = table.next_ticket();

  const int error = static_cast<int>(call.call_target());
  const auto complete = [&](int i) { table.complete(handles[i], before); };
  if (error == 0) for_each_completed(call, form, requests.count, complete);
  // After an error, only a handle that has become MPI_REQUEST_NULL shows that a request has ended.
  for (int i = 0; i < requests.count && error != 0; ++i)
    if (requests[i] != handles[i]) complete(i);
  return call.answer(error);
}

template <mpi_completion Form> machine_word on_mpi_completion(hooked_call& call) {
  return complete_mpi_requests(call, Form);
}

namespace operands {

constexpr operand sent(int buffer, int count, int datatype) {
  return shaped(operand_shape::mpi_array, buffer, count, datatype);
}
constexpr operand received(int buffer, int count, int datatype) { return written(sent(buffer, count, datatype)); }
/// Most buffers are followed by their count and their datatype.
constexpr operand sent(int buffer) { return sent(buffer, buffer + 1, buffer + 2); }
constexpr operand received(int buffer) { return written(sent(buffer)); }
constexpr operand request(int pointer) { return shaped(operand_shape::mpi_request, pointer); }

/// Where a buffer has a part for each rank, the rest of its block is lent.
inline constexpr call_family mpi_calls[] = {
    {"MPI_Send MPI_Bsend MPI_Ssend MPI_Rsend", on_mpi_blocking, {sent(0)}},
    {"MPI_Recv MPI_Mrecv MPI_Sendrecv_replace MPI_Bcast", on_mpi_blocking, {received(0)}},
    {"MPI_Sendrecv", on_mpi_blocking, {sent(0), received(5)}},
    {"MPI_Reduce MPI_Allreduce MPI_Scan MPI_Exscan", on_mpi_blocking, {sent(0, 2, 3), received(1, 2, 3)}},
    {"MPI_Reduce_scatter MPI_Reduce_scatter_block", on_mpi_blocking, {rest(0), written(rest(1))}},
    {"MPI_Gather MPI_Gatherv MPI_Allgather MPI_Allgatherv MPI_Neighbor_allgather MPI_Neighbor_allgatherv",
     on_mpi_blocking,
     {sent(0), written(rest(3))}},
    {"MPI_Scatter", on_mpi_blocking, {rest(0), received(3)}},
    {"MPI_Scatterv", on_mpi_blocking, {rest(0), received(4)}},
    {"MPI_Alltoall MPI_Neighbor_alltoall", on_mpi_blocking, {rest(0), written(rest(3))}},
    {"MPI_Alltoallv MPI_Alltoallw MPI_Neighbor_alltoallv MPI_Neighbor_alltoallw",
     on_mpi_blocking,
     {rest(0), written(rest(4))}},

    {"MPI_Isend MPI_Ibsend MPI_Issend MPI_Irsend", on_mpi_nonblocking, {sent(0), request(6)}},
    {"MPI_Irecv", on_mpi_nonblocking, {received(0), request(6)}},
    {"MPI_Imrecv", on_mpi_nonblocking, {received(0), request(4)}},
    {"MPI_Isendrecv", on_mpi_nonblocking, {sent(0), received(5), request(11)}},
    {"MPI_Isendrecv_replace", on_mpi_nonblocking, {received(0), request(8)}},
    {"MPI_Ibcast", on_mpi_nonblocking, {received(0), request(5)}},
    {"MPI_Ireduce", on_mpi_nonblocking, {sent(0, 2, 3), received(1, 2, 3), request(7)}},
    {"MPI_Iallreduce MPI_Iscan MPI_Iexscan", on_mpi_nonblocking, {sent(0, 2, 3), received(1, 2, 3), request(6)}},
    {"MPI_Ireduce_scatter MPI_Ireduce_scatter_block", on_mpi_nonblocking, {rest(0), written(rest(1)), request(6)}},
    {"MPI_Iallgather MPI_Ineighbor_allgather", on_mpi_nonblocking, {sent(0), written(rest(3)), request(7)}},
    {"MPI_Igather MPI_Iallgatherv MPI_Ineighbor_allgatherv",
     on_mpi_nonblocking,
     {sent(0), written(rest(3)), request(8)}},
    {"MPI_Igatherv", on_mpi_nonblocking, {sent(0), written(rest(3)), request(9)}},
    {"MPI_Iscatter", on_mpi_nonblocking, {rest(0), received(3), request(8)}},
    {"MPI_Iscatterv", on_mpi_nonblocking, {rest(0), received(4), request(9)}},
    {"MPI_Ialltoall MPI_Ineighbor_alltoall", on_mpi_nonblocking, {rest(0), written(rest(3)), request(7)}},
    {"MPI_Ialltoallv MPI_Ialltoallw MPI_Ineighbor_alltoallv MPI_Ineighbor_alltoallw",
     on_mpi_nonblocking,
     {rest(0), written(rest(4)), request(9)}},

    {"MPI_Send_init MPI_Bsend_init MPI_Ssend_init MPI_Rsend_init", on_mpi_persistent, {sent(0), request(6)}},
    {"MPI_Recv_init MPI_Bcast_init", on_mpi_persistent, {received(0), request(6)}},
    {"MPI_Reduce_init", on_mpi_persistent, {sent(0, 2, 3), received(1, 2, 3), request(8)}},
    {"MPI_Allreduce_init", on_mpi_persistent, {sent(0, 2, 3), received(1, 2, 3), request(7)}},
    {"MPI_Allgather_init", on_mpi_persistent, {sent(0), written(rest(3)), request(8)}},
    {"MPI_Alltoall_init MPI_Neighbor_alltoall_init", on_mpi_persistent, {rest(0), written(rest(3)), request(8)}},
    {"MPI_Alltoallv_init MPI_Neighbor_alltoallv_init", on_mpi_persistent, {rest(0), written(rest(4)), request(10)}},
    {"MPI_Start", on_mpi_start<false>},
    {"MPI_Startall", on_mpi_start<true>},

    {"MPI_Wait", on_mpi_completion<mpi_completion::wait>},
    {"MPI_Test", on_mpi_completion<mpi_completion::test>},
    {"MPI_Waitall", on_mpi_completion<mpi_completion::wait_all>},
    {"MPI_Testall", on_mpi_completion<mpi_completion::test_all>},
    {"MPI_Waitany MPI_Testany", on_mpi_completion<mpi_completion::any>},
    {"MPI_Waitsome MPI_Testsome", on_mpi_completion<mpi_completion::some>},
    {"MPI_Request_free", on_mpi_request_free},

    {"MPI_Buffer_attach", on_mpi_lasting, {array(0, 1, 1)}},
    {"MPI_Win_create", on_mpi_lasting, {bytes(0, 1)}},
    {"MPI_Win_attach", on_mpi_lasting, {bytes(1, 2)}},
    {"MPI_Win_allocate MPI_Win_allocate_shared", on_mpi_win_allocate},
    {"MPI_Put MPI_Get MPI_Accumulate MPI_Rput MPI_Rget MPI_Raccumulate", on_mpi_lasting, {sent(0)}},
    {"MPI_Get_accumulate MPI_Rget_accumulate", on_mpi_lasting, {sent(0), received(3)}},
    {"MPI_Fetch_and_op", on_mpi_lasting, {record(0), record(1)}},
    {"MPI_Compare_and_swap", on_mpi_lasting, {record(0), record(2)}},
    {"MPI_Psend_init MPI_Precv_init", on_mpi_lasting, {rest(0)}},

    {"MPI_File_write MPI_File_write_all MPI_File_write_shared MPI_File_write_ordered", on_mpi_blocking, {sent(1)}},
    {"MPI_File_read MPI_File_read_all MPI_File_read_shared MPI_File_read_ordered", on_mpi_blocking, {received(1)}},
    {"MPI_File_write_at MPI_File_write_at_all", on_mpi_blocking, {sent(2)}},
    {"MPI_File_read_at MPI_File_read_at_all", on_mpi_blocking, {received(2)}},
    {"MPI_File_iwrite MPI_File_iwrite_all MPI_File_iwrite_shared", on_mpi_nonblocking, {sent(1), request(4)}},
    {"MPI_File_iread MPI_File_iread_all MPI_File_iread_shared", on_mpi_nonblocking, {received(1), request(4)}},
    {"MPI_File_iwrite_at MPI_File_iwrite_at_all", on_mpi_nonblocking, {sent(2), request(5)}},
    {"MPI_File_iread_at MPI_File_iread_at_all", on_mpi_nonblocking, {received(2), request(5)}},
    {"MPI_File_write_all_begin MPI_File_write_ordered_begin MPI_File_read_all_begin MPI_File_read_ordered_begin",
     on_mpi_lasting,
     {sent(1)}},
    {"MPI_File_write_at_all_begin MPI_File_read_at_all_begin", on_mpi_lasting, {sent(2)}},
};

} // namespace operands
} // namespace ferry::detail
