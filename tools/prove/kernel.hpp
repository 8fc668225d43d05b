// One form of a kernel as IR, with what the prover needs to know about its inputs and its accesses.
#pragma once

#include "captures.hpp"

#include <ferry/runtime/abi/primitives.hpp>

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <map>
#include <set>
#include <stdexcept>

namespace ferry::prove {

/// Ends the work on one kernel. The text is the reason.
struct undecided : std::runtime_error {
  using runtime_error::runtime_error;
};

inline constexpr unsigned axes = 3;
template <class T> using by_axis = std::array<T, axes>;

/// A value that the kernel does not compute.
struct input {
  enum kind_type : std::uint8_t {
    constant, ///< `number` is its value.
    scalar,   ///< `number` counts in `kernel::scalars`.
    // `number` is an axis. A flat launch counts as groups of one item.
    global_id,
    local_id,
    group_id,
    group_size,
    group_count,
    // `number` is 1 for the user's sub-groups, and 0 for Ferry's own, which a driver may do without.
    sub_group_size,
    sub_group_items,
    sub_group_id,
    lane_id,
  } kind;
  std::uint64_t number = 0;
};

/// Memory that overlaps no other. Each has a made-up address, so that a pointer is just a number.
struct region {
  std::string name;
  bool is_local = false;
  bool is_unknown = false; ///< It is reached through a stored pointer, so it may be any other.
  bool is_written = false;
  bool is_capture = false; ///< Only the launch can keep it from overlapping others.
};

/// A load, a store or an atomic operation on memory that items share.
struct access {
  const llvm::Value* pointer = nullptr;
  const llvm::Value* stored = nullptr; ///< By a plain store.
  unsigned bytes = 0;
  bool writes = false;
  bool is_atomic = false;
  bool is_only_for_group = false; ///< It is atomic only among the items of one group.
  bool is_volatile = false;
  std::set<unsigned> regions{}; ///< It lies in one of these.
};

/// What a call does, if it is no input and no access.
enum class call_kind : std::uint8_t {
  pure,     ///< Its result depends on its arguments alone.
  exchange, ///< Its result may be anything, and it touches no memory of the user's.
  barrier,
  check,   ///< The item fails, and so ends, unless the argument is true.
  failure, ///< The item fails here.
};

class kernel {
public:
  /// Throws `undecided` if the kernel does something that the prover has no model of.
  explicit kernel(const detail::descriptor& description);

  bool is_flat() const { return kind == detail::launch_kind::flat; }
  bool asks(input::kind_type what, unsigned number) const;
  /// Whether all that it asks about sub-groups is if they are warps, as a group's reduction does.
  bool only_tests_for_warps() const;
  /// Of an instruction or a block.
  std::size_t number_of(const llvm::Value* value) const { return numbers_.at(value); }
  const input* input_of(const llvm::Value* value) const;
  const access* access_of(const llvm::Value* value) const;
  std::optional<call_kind> call_of(const llvm::Value* value) const;
  bool is_barrier(const llvm::Instruction& one) const { return call_of(&one) == call_kind::barrier; }
  bool has_barrier(const llvm::BasicBlock& block) const;
  bool has_barrier(const llvm::Loop& loop) const;

  bool is_local(const access& one) const { return regions[*one.regions.begin()].is_local; }
  bool is_unknown(const access& one) const;
  bool is_never_written(const access& one) const;
  /// Whether the two race if different items make them, in no order, on the same bytes.
  bool may_conflict(const access& first, const access& second) const;
  /// Whether a lock, or the lanes of a warp meeting, may keep the two apart. The prover has no model of those.
  bool may_be_ordered(const llvm::Instruction& first, const llvm::Instruction& second) const;
  /// Whether a load or an atomic operation has a part in the value.
  bool comes_from_data(const llvm::Value* value) const;
  bool comes_from_exchange(const llvm::Value* value) const;
  std::vector<std::string> captures_read_by_launch() const { return prove::captures_read_by_launch(form_); }

  /// Whether the value depends on where some memory lies, which the made-up addresses do not tell.
  bool depends_on_placement(const llvm::Instruction& one) const;

  /// The user's file and line of an access or a barrier.
  std::string line_of(const llvm::Instruction& one) const;
  std::string memory_of(const access& one) const;

  static constexpr unsigned region_bits = 44;
  static std::uint64_t address_of(unsigned region) { return std::uint64_t{region + 1} << region_bits; }

private:
  void find_parameters();
  void find_calls();
  void end_failing_items();
  void find_accesses();
  void find_loaded_scalars();
  unsigned add_region(std::string name, bool is_local, bool is_unknown = false);
  void add_scalar(const llvm::Value* value, scalar one);
  std::set<unsigned> regions_of(const llvm::Value* pointer);
  bool points_to(const llvm::Value* pointer, detail::parameter_kind what) const;
  bool records_failure(const llvm::Instruction& one) const;
  std::string note_of(const llvm::Instruction& one) const;

  const detail::descriptor& description_;
  const detail::form& form_;
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
  std::vector<std::string> notes_;
  std::map<const llvm::Value*, const detail::parameter*> parameters_;
  std::map<const llvm::Value*, input> inputs_;
  std::map<const llvm::Value*, access> accesses_;
  std::map<const llvm::Value*, call_kind> calls_;
  std::map<const llvm::Value*, unsigned> region_numbers_;
  std::map<const llvm::Value*, std::size_t> numbers_;
  std::set<unsigned> local_arrays_;
  bool lanes_meet_ = false;

public:
  const detail::launch_kind kind;
  const unsigned dimensions;
  const bool is_cuda;
  llvm::Function* entry = nullptr;
  llvm::DominatorTree dominators;
  llvm::PostDominatorTree post_dominators;
  llvm::LoopInfo loops;
  std::vector<const llvm::BasicBlock*> blocks; ///< Each comes after those that lead to it, but for a loop's latch.
  std::vector<scalar> scalars;
  std::vector<region> regions;
};

/// `value`, and all that it is computed from, down to the loads and calls.
std::vector<const llvm::Value*> sources_of(const llvm::Value* value);

} // namespace ferry::prove
