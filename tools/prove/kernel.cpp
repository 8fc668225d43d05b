#include "kernel.hpp"

#include "reading.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

namespace ferry::prove {

using detail::parameter_kind;

namespace {

/// Without the parameters of one of OpenCL's own functions.
std::string callee_of(const llvm::Value* value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(value);
  const std::string name = call ? llvm::demangle(call->getCalledOperand()->getName()) : "";
  return name.substr(0, name.find('('));
}

std::vector<const llvm::Value*> bases_of(const llvm::Value* pointer) {
  llvm::SmallVector<const llvm::Value*> bases;
  llvm::getUnderlyingObjects(pointer, bases, nullptr, 0);
  return {bases.begin(), bases.end()};
}

std::optional<access> access_in(const llvm::Instruction& one) {
  const auto bytes = [&](const llvm::Value* value) {
    return static_cast<unsigned>(one.getDataLayout().getTypeStoreSize(value->getType()));
  };
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&one))
    return access{.pointer = load->getPointerOperand(), .bytes = bytes(load), .is_volatile = load->isVolatile()};
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&one))
    return access{.pointer = store->getPointerOperand(),
                  .stored = store->getValueOperand(),
                  .bytes = bytes(store->getValueOperand()),
                  .writes = true,
                  .is_volatile = store->isVolatile()};
  const std::string name = callee_of(&one);
  if (!name.starts_with("ferry_atomic_") || name.starts_with("ferry_atomic_fence")) return {};
  return access{.pointer = one.getOperand(0),
                .bytes = bytes(one.getType()->isVoidTy() ? one.getOperand(1) : &one),
                .writes = !name.starts_with("ferry_atomic_load"),
                .is_atomic = true,
                .is_only_for_group = name.find("_group_") != name.npos};
}

template <class Map> const typename Map::mapped_type* look_up(const Map& map, const llvm::Value* value) {
  const auto found = map.find(value);
  return found == map.end() ? nullptr : &found->second;
}

// The address spaces of Clang's target for SPIR.
constexpr unsigned private_space = 0, constant_space = 2, local_space = 3;

} // namespace

std::vector<const llvm::Value*> sources_of(const llvm::Value* value) {
  llvm::SetVector<const llvm::Value*> found;
  found.insert(value);
  for (std::size_t next = 0; next < found.size(); ++next)
    if (const auto* one = llvm::dyn_cast<llvm::Instruction>(found[next]); one && !access_in(*one))
      for (const llvm::Value* operand : one->operand_values()) found.insert(operand);
  return {found.begin(), found.end()};
}

kernel::kernel(const detail::descriptor& description)
    : description_(description), form_(form_to_prove(description)),
      kind(static_cast<detail::launch_kind>(description.kind)),
      dimensions(std::min<unsigned>(description.dimensions, axes)), is_cuda(description.is_cuda) {
  if (kind == detail::launch_kind::persistent) throw undecided("the prover has no model of a persistent launch");
  if (std::ranges::any_of(form_.parameters, &detail::parameter::spilled))
    throw undecided("it captures more numbers than fit in a kernel's arguments");
  read_form read = read_opencl_c(form_, context_);
  module_ = std::move(read.module);
  notes_ = std::move(read.notes);
  entry = module_->getFunction(detail::entry_point_name);
  if (!entry || entry->isDeclaration()) throw undecided("its code has no entry point");

  find_parameters();
  end_failing_items();
  run_passes(*module_, "function(loop-simplify,lcssa)");
  // Those two steps have removed instructions.
  find_parameters();
  find_calls();
  find_accesses();
  find_loaded_scalars();

  dominators.recalculate(*entry);
  post_dominators.recalculate(*entry);
  loops.analyze(dominators);
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(entry)) {
    blocks.push_back(block);
    numbers_.emplace(block, numbers_.size());
    for (const llvm::Instruction& one : *block) numbers_.emplace(&one, numbers_.size());
  }
}

/// The scalars come first, packed into vectors; see PackArguments.cpp.
void kernel::find_parameters() {
  parameters_.clear();
  const std::size_t scalar_count = std::ranges::count_if(form_.parameters, detail::is_scalar, &detail::parameter::kind);
  std::size_t next_pointer = scalar_count;
  for (const llvm::Argument& argument : entry->args()) {
    if (argument.getType()->isPointerTy()) {
      parameters_[&argument] = &form_.parameters.at(next_pointer++);
      continue;
    }
    for (const llvm::User* word : argument.users()) {
      if (!llvm::isa<llvm::ExtractElementInst>(word)) throw undecided("it uses its arguments in an unknown way");
      const std::uint64_t place = llvm::cast<llvm::ConstantInt>(word->getOperand(1))->getZExtValue();
      parameters_[word] = &form_.parameters.at(argument.getArgNo() * detail::scalars_in_argument + place);
    }
  }
}

bool kernel::points_to(const llvm::Value* pointer, parameter_kind what) const {
  return std::ranges::all_of(bases_of(pointer), [&](const llvm::Value* base) {
    return parameters_.contains(base) && parameters_.at(base)->kind == what;
  });
}

bool kernel::records_failure(const llvm::Instruction& one) const {
  const std::optional<access> made = access_in(one);
  return made && made->writes && points_to(made->pointer, parameter_kind::failure);
}

/// A branch to the code that records a failure and returns becomes a check. What follows it then seems to be reached
/// by all items, which is right for barriers: if one item fails, its group leaves at the next.
void kernel::end_failing_items() {
  const auto records = [&](const llvm::Instruction& one) { return records_failure(one); };
  const auto is_quiet = [&](const llvm::BasicBlock* block) {
    return std::ranges::all_of(*block, [&](const llvm::Instruction& one) {
      return records(one) || callee_of(&one).starts_with("get_") || !one.mayReadOrWriteMemory();
    });
  };
  const auto only_fails = [&](const llvm::BasicBlock* start) {
    if (!llvm::all_of(llvm::depth_first(start), is_quiet)) return false;
    for (const llvm::BasicBlock* block : llvm::depth_first(start)) {
      if (std::ranges::any_of(*block, records)) return true;
      if (!block->getSingleSuccessor()) break;
    }
    return false;
  };
  llvm::Function* const check = llvm::cast<llvm::Function>(
      module_->getOrInsertFunction("ferry_check", llvm::Type::getVoidTy(context_), llvm::Type::getInt1Ty(context_))
          .getCallee());
  for (llvm::BasicBlock& block : *entry) llvm::ConstantFoldTerminator(&block);
  for (llvm::BasicBlock& block : *entry) {
    auto* const branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
    if (!branch || branch->isUnconditional()) continue;
    const bool fails_if_true = only_fails(branch->getSuccessor(0));
    if (fails_if_true == only_fails(branch->getSuccessor(1))) continue;
    llvm::Value* passes = branch->getCondition();
    if (fails_if_true) passes = llvm::BinaryOperator::CreateNot(passes, "", branch->getIterator());
    llvm::CallInst::Create(check, {passes}, "", branch->getIterator());
    branch->setCondition(llvm::ConstantInt::getBool(context_, !fails_if_true));
  }
  llvm::removeUnreachableBlocks(*entry);
}

unsigned kernel::add_region(std::string name, bool is_local, bool is_unknown) {
  regions.push_back({std::move(name), is_local, is_unknown});
  return regions.size() - 1;
}

void kernel::add_scalar(const llvm::Value* value, scalar one) {
  for (const detail::form& code : description_.forms)
    for (const scalar& named : traced_scalars(code))
      if (named.place == one.place && (one.name.empty() || &code == &form_)) one = named;
  if (one.name.empty()) one.name = "value " + std::to_string(scalars.size());
  const std::size_t number = std::ranges::find(scalars, one.place, &scalar::place) - scalars.begin();
  if (number == scalars.size()) scalars.push_back(std::move(one));
  inputs_[value] = {input::scalar, number};
}

void kernel::find_calls() {
  static const std::map<std::string, input::kind_type, std::less<>> queries{
      {"get_global_id", input::global_id},
      {"get_local_id", input::local_id},
      {"get_group_id", input::group_id},
      {"get_local_size", input::group_size},
      {"get_num_groups", input::group_count},
      {"ferry_device_sub_group_size", input::sub_group_size},
      {"ferry_device_sub_group_items", input::sub_group_items},
      {"ferry_device_sub_group_id", input::sub_group_id},
      {"ferry_device_lane_id", input::lane_id}};
  for (const llvm::Instruction& one : llvm::instructions(*entry)) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&one);
    if (call && records_failure(one)) calls_[call] = call_kind::failure;
    if (!call || access_in(one)) continue;
    const std::string name = callee_of(call);
    const bool takes_pointer =
        llvm::any_of(call->args(), [](const llvm::Value* argument) { return argument->getType()->isPointerTy(); });
    if (const auto query = queries.find(name); query != queries.end()) {
      const auto* number = llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(0));
      if (!number || number->uge(axes)) throw undecided("it chooses an axis as it runs");
      inputs_[call] = {query->second, number->getZExtValue()};
    } else if (name == "barrier" || name == "ferry_device_counting_barrier" || name == "ferry_thread_count") {
      calls_[call] = call_kind::barrier;
    } else if (name == "ferry_check") {
      calls_[call] = call_kind::check;
    } else if (name.starts_with("ferry_thread_") || name == "ferry_device_shuffle" || name == "ferry_device_ballot" ||
               name.starts_with("ferry_atomic_fence") || call->isLifetimeStartOrEnd()) {
      calls_[call] = call_kind::exchange;
      lanes_meet_ |= name == "ferry_thread_sync_warp";
    } else if (!takes_pointer &&
               (name.starts_with("ferry_builtin_") || (call->doesNotAccessMemory() && !name.starts_with("get_")))) {
      calls_[call] = call_kind::pure;
    } else {
      throw undecided("the prover has no model of '" + name + "'");
    }
  }
}

std::set<unsigned> kernel::regions_of(const llvm::Value* pointer) {
  const bool is_local = pointer->getType()->getPointerAddressSpace() == local_space;
  std::set<unsigned> found;
  for (const llvm::Value* base : bases_of(pointer)) {
    if (region_numbers_.contains(base)) {
      found.insert(region_numbers_[base]);
    } else if (points_to(base, parameter_kind::local_memory)) {
      // All `local<T>` share one argument, and only their offsets tell them apart.
      std::set<unsigned> arrays;
      for (const llvm::Value* source : sources_of(pointer))
        if (region_numbers_.contains(source) && local_arrays_.contains(region_numbers_[source]))
          arrays.insert(region_numbers_[source]);
      if (arrays.empty()) arrays.insert(add_region("local memory", true, true));
      found.merge(arrays);
    } else {
      const bool is_heap = points_to(base, parameter_kind::heap);
      found.insert(region_numbers_[base] =
                       add_region(is_heap ? "the kernel's heap" : "a stored pointer's target", is_local, true));
    }
  }
  return found;
}

void kernel::find_accesses() {
  // In the order of the code, so that no number depends on an address in this process.
  std::vector<const llvm::Value*> values;
  for (const llvm::Argument& argument : entry->args()) values.push_back(&argument);
  for (const llvm::Instruction& one : llvm::instructions(*entry)) values.push_back(&one);

  std::map<std::int32_t, unsigned> of_capture;
  for (const llvm::Value* value : values) {
    if (!parameters_.contains(value)) continue;
    const detail::parameter& p = *parameters_[value];
    const bool is_of_capture = p.kind == parameter_kind::memory || p.kind == parameter_kind::offset;
    const std::int32_t owner = is_of_capture ? first_pointer_of_range(form_, p.index) : detail::none;
    const auto set_region = [&](bool is_local) {
      if (!of_capture.contains(owner))
        of_capture[owner] =
            add_region(is_of_capture ? name_of_capture(form_, owner) : "a variable of the group", is_local);
      inputs_[value] = {input::constant, address_of(region_numbers_[value] = of_capture[owner])};
    };
    // Where a range's other pointers lie in it is unknown.
    const bool is_unknown = p.kind == parameter_kind::address || p.kind == parameter_kind::symbol ||
                            p.kind == parameter_kind::heap_value ||
                            (p.kind == parameter_kind::offset && owner != p.index);
    inputs_[value] = {input::constant, 0};
    if (p.kind == parameter_kind::value) {
      add_scalar(value, describe_scalar("", place_in(form_, p.index, p.offset, p.size), p.size, p.type));
    } else if (is_unknown) {
      const std::string name = "address " + std::to_string(&p - form_.parameters.data());
      add_scalar(value, {name, name, 64, false, false});
    } else if (p.kind == parameter_kind::launch_value && p.index / axes == detail::launch_total / axes) {
      inputs_[value] = {input::group_count, static_cast<unsigned>(p.index) - detail::launch_total};
    } else if (p.kind == parameter_kind::memory) {
      set_region(false);
      regions[of_capture[owner]].is_capture = true;
    } else if (p.kind == parameter_kind::scratch) {
      set_region(false);
    } else if (p.kind == parameter_kind::offset && form_.captures.at(p.index).kind == detail::capture_kind::local) {
      set_region(true);
      regions[of_capture[owner]].is_capture = true;
      local_arrays_.insert(of_capture[owner]);
    }
  }
  for (const llvm::GlobalVariable& variable : module_->globals()) {
    const bool is_local = variable.getAddressSpace() == local_space;
    region_numbers_[&variable] = add_region(is_local ? "a variable of the group" : "a constant", is_local);
    inputs_[&variable] = {input::constant, address_of(region_numbers_[&variable])};
  }

  for (const llvm::Instruction& one : llvm::instructions(*entry)) {
    std::optional<access> made = access_in(one);
    if (!made || made->pointer->getType()->getPointerAddressSpace() == private_space) continue;
    const auto is_in = [&](parameter_kind what) { return points_to(made->pointer, what); };
    const bool is_ferrys_own =
        is_in(parameter_kind::failure) || is_in(parameter_kind::output) || is_in(parameter_kind::address_table);
    if (is_ferrys_own) continue;
    made->regions = regions_of(made->pointer);
    if (made->pointer->getType()->getPointerAddressSpace() == constant_space && is_unknown(*made)) continue;
    for (const unsigned number : made->regions) regions[number].is_written |= made->writes;
    accesses_.emplace(&one, std::move(*made));
  }
}

/// A form that allows overlap loads the numbers that lie behind references.
void kernel::find_loaded_scalars() {
  for (const llvm::Instruction& one : llvm::instructions(*entry)) {
    const access* made = access_of(&one);
    if (!made || !one.getType()->isIntegerTy() || made->is_atomic || made->is_volatile || !is_never_written(*made))
      continue;
    llvm::APInt offset(64, 0);
    const llvm::Value* start = made->pointer->stripAndAccumulateConstantOffsets(one.getDataLayout(), offset, true);
    const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(start);
    if (!step || !parameters_.contains(step->getOperand(0)) || !parameters_.contains(step->getOperand(1))) continue;
    const detail::parameter &memory = *parameters_[step->getOperand(0)], &shift = *parameters_[step->getOperand(1)];
    if (memory.kind != parameter_kind::memory || shift.kind != parameter_kind::offset ||
        form_.captures.at(memory.index).kind != detail::capture_kind::object)
      continue;
    add_scalar(
        &one, describe_scalar("", place_in(form_, memory.index, offset.getSExtValue(), made->bytes), made->bytes, 'i'));
    accesses_.erase(&one);
  }
}

bool kernel::comes_from_exchange(const llvm::Value* value) const {
  return std::ranges::any_of(sources_of(value),
                             [&](const llvm::Value* source) { return call_of(source) == call_kind::exchange; });
}

bool kernel::asks(input::kind_type what, unsigned number) const {
  return std::ranges::any_of(inputs_,
                             [&](const auto& one) { return one.second.kind == what && one.second.number == number; });
}

bool kernel::only_tests_for_warps() const {
  using namespace llvm::PatternMatch;
  const auto is_test = [](const llvm::User* user) {
    const auto* test = llvm::dyn_cast<llvm::ICmpInst>(user);
    return test && test->isEquality() && match(test->getOperand(1), m_SpecificInt(detail::warp_size));
  };
  return std::ranges::all_of(inputs_, [&](const auto& one) {
    return one.second.kind < input::sub_group_size ||
           (one.second.kind == input::sub_group_size && llvm::all_of(one.first->users(), is_test));
  });
}

const input* kernel::input_of(const llvm::Value* value) const { return look_up(inputs_, value); }
const access* kernel::access_of(const llvm::Value* value) const { return look_up(accesses_, value); }

std::optional<call_kind> kernel::call_of(const llvm::Value* value) const {
  const call_kind* found = look_up(calls_, value);
  return found ? std::optional(*found) : std::nullopt;
}

bool kernel::has_barrier(const llvm::BasicBlock& block) const {
  return std::ranges::any_of(block, [&](const llvm::Instruction& one) { return is_barrier(one); });
}

bool kernel::has_barrier(const llvm::Loop& loop) const {
  return llvm::any_of(loop.blocks(), [&](const llvm::BasicBlock* block) { return has_barrier(*block); });
}

bool kernel::is_unknown(const access& one) const {
  return std::ranges::any_of(one.regions, [&](unsigned number) { return regions[number].is_unknown; });
}

bool kernel::is_never_written(const access& one) const {
  const auto is_written = [&](unsigned number) { return regions[number].is_written; };
  const auto may_be_any = [](const region& other) { return other.is_unknown && other.is_written; };
  return !is_unknown(one) && std::ranges::none_of(one.regions, is_written) && std::ranges::none_of(regions, may_be_any);
}

bool kernel::may_conflict(const access& first, const access& second) const {
  if ((!first.writes && !second.writes) || is_local(first) != is_local(second)) return false;
  const bool is_narrow = !is_local(first) && (first.is_only_for_group || second.is_only_for_group);
  if (first.is_atomic && second.is_atomic && !is_narrow) return false;
  return is_unknown(first) || is_unknown(second) ||
         std::ranges::any_of(first.regions, [&](unsigned number) { return second.regions.contains(number); });
}

bool kernel::may_be_ordered(const llvm::Instruction& first, const llvm::Instruction& second) const {
  const auto hands_over = [&](const llvm::Instruction& from, const llvm::Instruction& to) {
    return note_of(from).ends_with(" [released]") && note_of(to).find(" [acquired]") != std::string::npos;
  };
  const bool are_volatile = is_cuda && access_of(&first)->is_volatile && access_of(&second)->is_volatile;
  return hands_over(first, second) || hands_over(second, first) || lanes_meet_ || are_volatile;
}

bool kernel::comes_from_data(const llvm::Value* value) const {
  return std::ranges::any_of(sources_of(value), [&](const llvm::Value* source) {
    const auto* one = llvm::dyn_cast<llvm::Instruction>(source);
    return one && !input_of(one) && access_in(*one);
  });
}

bool kernel::depends_on_placement(const llvm::Instruction& one) const {
  if (!llvm::isa<llvm::ICmpInst, llvm::PtrToIntInst>(one) || !one.getOperand(0)->getType()->isPointerTy()) return false;
  // The kernel takes the address of this argument only to align it.
  if (points_to(one.getOperand(0), parameter_kind::local_memory))
    return llvm::isa<llvm::ICmpInst>(one) ? local_arrays_.size() > 1 : !llvm::isa<llvm::Argument>(one.getOperand(0));
  if (!llvm::isa<llvm::ICmpInst>(one)) return true;
  const std::vector<const llvm::Value*> bases = bases_of(one.getOperand(0));
  return bases.size() != 1 || bases != bases_of(one.getOperand(1));
}

std::string kernel::note_of(const llvm::Instruction& one) const {
  const unsigned line = one.getDebugLoc() ? one.getDebugLoc().getLine() : 0;
  return line < notes_.size() ? notes_[line] : "";
}

std::string kernel::line_of(const llvm::Instruction& one) const {
  const std::string note = note_of(one);
  llvm::StringRef line = note;
  line.consume_back(" [released]");
  line.consume_back(" [acquired]");
  return line.empty() ? description_.location : line.str();
}

std::string kernel::memory_of(const access& one) const {
  std::string names;
  for (const unsigned number : one.regions) names += (names.empty() ? "" : " or ") + regions[number].name;
  return names;
}

} // namespace ferry::prove
