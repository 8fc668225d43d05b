// The words in which the tables say which arguments of a function are memory.
#pragma once

#include <ferry/runtime/intercept/call_loans.hpp>

#include <array>

namespace ferry::detail {

/// How far the memory behind a pointer reaches.
enum class operand_shape : std::uint8_t {
  none,
  fixed,       ///< `unit` bytes.
  rest,        ///< To the end of its block.
  bytes,       ///< As many as a `size_t` argument says.
  array,       ///< An `int` argument counts elements of `unit` bytes.
  items,       ///< The two arguments after it are a size and a count, as for `fread`.
  text,        ///< To its null character.
  texts,       ///< A list of those, as for `execv`.
  iovecs,      ///< An array of `iovec`, with its count after it.
  message,     ///< A `msghdr`.
  messages,    ///< An array of `mmsghdr`, with its count after it.
  mpi_array,   ///< An `int` argument counts elements of the MPI datatype in argument `unit`.
  mpi_request, ///< Where MPI leaves the handle of the operation that it has begun.
};

/// One pointer among a call's arguments, which are numbered from 0.
struct operand {
  operand_shape shape = operand_shape::none;
  loan_kind kind = loan_kind::read;
  std::uint8_t pointer = 0, count = 0;
  std::uint16_t unit = 0;
};

using operand_list = std::array<operand, 5>;

/// A row of a table.
struct call_family {
  const char* names; ///< With a space between them.
  hook_handler handler;
  operand_list operands{};
};

/// The operands of the family that the call belongs to.
inline const operand_list& operands_of(const hooked_call& call) {
  return pointer_to<const call_family>(call.entered().details[0])->operands;
}

namespace operands {

/// The functions below make operands that are read.
constexpr operand written(operand memory) {
  memory.kind = loan_kind::write;
  return memory;
}

constexpr operand shaped(operand_shape shape, int pointer, int count = 0, std::size_t unit = 0) {
  return {shape, loan_kind::read, static_cast<std::uint8_t>(pointer), static_cast<std::uint8_t>(count),
          static_cast<std::uint16_t>(unit)};
}

/// Any of the system's structures: none is larger, and a loan ends with its block.
constexpr operand record(int pointer) { return shaped(operand_shape::fixed, pointer, 0, 512); }
constexpr operand fixed(int pointer, std::size_t size) { return shaped(operand_shape::fixed, pointer, 0, size); }
constexpr operand rest(int pointer) { return shaped(operand_shape::rest, pointer); }
constexpr operand bytes(int pointer, int size) { return shaped(operand_shape::bytes, pointer, size); }
constexpr operand array(int pointer, int count, std::size_t unit) {
  return shaped(operand_shape::array, pointer, count, unit);
}
constexpr operand items(int pointer, int size) { return shaped(operand_shape::items, pointer, size); }
constexpr operand text(int pointer) { return shaped(operand_shape::text, pointer); }
constexpr operand texts(int pointer) { return shaped(operand_shape::texts, pointer); }
constexpr operand iovecs(int pointer) { return shaped(operand_shape::iovecs, pointer, pointer + 1); }
constexpr operand message(int pointer) { return shaped(operand_shape::message, pointer); }
constexpr operand messages(int pointer) { return shaped(operand_shape::messages, pointer, pointer + 1); }

} // namespace operands

/// The size of an operand that is one run of bytes. `first` is the argument that the operand calls 0.
inline std::size_t size_of(const operand& memory, const hooked_call& call, std::size_t first = 0) {
  const machine_word count = call[first + memory.count];
  switch (memory.shape) {
  case operand_shape::fixed: return memory.unit;
  case operand_shape::bytes: return count;
  case operand_shape::array: return std::size_t{static_cast<unsigned>(count)} * memory.unit;
  case operand_shape::items: return count * call[first + memory.count + 1];
  default: return to_end_of_block;
  }
}

inline void borrow(call_loans& loans, const operand& memory, const hooked_call& call, std::size_t first = 0) {
  const machine_word address = call[first + memory.pointer];
  const auto count = static_cast<unsigned>(call[first + memory.count]);
  switch (memory.shape) {
  case operand_shape::none: return;
  case operand_shape::text: return loans.add_text(pointer_to<char>(address));
  case operand_shape::texts: return loans.add_texts(pointer_to<const char*>(address));
  case operand_shape::iovecs: return loans.add_iovecs(pointer_to<iovec>(address), count, memory.kind);
  case operand_shape::message: return loans.add_message(pointer_to<msghdr>(address), memory.kind);
  case operand_shape::messages: return loans.add_messages(pointer_to<mmsghdr>(address), count, memory.kind);
  default: return loans.add(as_pointer(address), size_of(memory, call, first), memory.kind);
  }
}

inline bool leads_to_more_memory(operand_shape shape) {
  return shape >= operand_shape::texts && shape <= operand_shape::messages;
}

template <std::size_t ArgumentCount> machine_word lends_among(hooked_call& call) {
  call_loans loans;
  for (const operand& memory : operands_of(call)) {
    if (memory.shape == operand_shape::none) break;
    if (leads_to_more_memory(memory.shape) || may_be_protected(call[memory.pointer])) borrow(loans, memory, call);
  }
  return loans.all().empty() ? call.go_on() : call.answer(call.call_target<ArgumentCount>());
}

/// The handler of most calls: their operands are on loan until they return.
inline machine_word lends(hooked_call& call) { return lends_among<hooked_call::arguments_in_registers>(call); }

/// The handler of calls after which the system goes on using their operands.
inline machine_word keeps(hooked_call& call) {
  for (const operand& memory : operands_of(call))
    if (memory.shape != operand_shape::none)
      keep_bytes_at_home(bytes_to_borrow(call[memory.pointer], size_of(memory, call)));
  return call.go_on();
}

} // namespace ferry::detail
