#include "source/state.hpp"

#include "source/text.hpp"

#include <map>

namespace ferry::tools {

namespace {

bool opens_loop_with_barrier(llvm::ArrayRef<image::line> from_here) {
  if (from_here.front().code != "for (;;) {") return false;
  const auto is_inside = [&](const image::line& one) { return one.indent > from_here.front().indent; };
  return llvm::any_of(from_here.drop_front().take_while(is_inside), std::mem_fn(&image::line::is_barrier));
}

} // namespace

// The text is cut into stretches at each barrier, and at the head of each loop that holds one. Every `goto` leads
// forwards, and a variable's one assignment dominates its uses. So if all of them lie in one stretch, no path from the
// assignment to a use passes a barrier. A variable `_next` has several assignments, but is read right after each.
std::set<std::string> find_state(const image::function& function) {
  std::map<llvm::StringRef, std::set<std::size_t>> stretches_of;
  std::size_t stretch = 0;
  for (llvm::ArrayRef<image::line> rest = function.lines; !rest.empty(); rest = rest.drop_front()) {
    if (rest.front().is_barrier() || opens_loop_with_barrier(rest)) ++stretch;
    for (const llvm::StringRef word : words_of(rest.front().code)) stretches_of[word].insert(stretch);
  }
  std::set<std::string> state;
  for (const image::variable& one : function.variables)
    if (stretches_of[one.name].size() > 1 && !one.name.ends_with("_next")) state.insert(one.name);
  for (const image::array& one : function.arrays)
    if (!one.is_local) state.insert(one.name);
  return state;
}

} // namespace ferry::tools
