// The C99 file. Its entry point runs the groups one after another, on the calling thread.
#include "source/body.hpp"
#include "source/helpers.hpp"
#include "source/writers.hpp"

namespace ferry::tools {

namespace {

/// The compiler takes no group to be larger.
constexpr std::uint64_t most_items_in_c = 1 << 16;

/// Writes nested statements.
struct c_block {
  void add(const std::string& line) { text += indent() + line + "\n"; }
  void open(const std::string& head) {
    add(head + " {");
    ++depth;
  }
  void close_to(std::size_t outer_depth) {
    while (depth > outer_depth) {
      --depth;
      add("}");
    }
  }
  std::string indent() const { return std::string(2 * depth, ' '); }

  std::string text;
  std::size_t depth = 1;
};

class c_launcher {
public:
  c_launcher(const entry_point& entry, const kernel_body& body) : entry_(entry), body_(body) {}

  std::string write() {
    out_.text = entry_.constants();
    if (const std::string test = test_for_bad_sizes(entry_, most_items_in_c); !test.empty())
      out_.text += test + "    return -2;\n";
    if (has_items())
      out_.add(
          formatted("const uint32_t ferry_shape[3] = {{(uint32_t){0}};", llvm::join(entry_.shape, ", (uint32_t)")));
    out_.add("int ferry_status = 0;");
    if (entry_.may_fail()) out_.add(formatted("uint64_t ferry_failure[{0}] = {{0};", failure_words));
    allocate();
    run_groups();
    if (has_shared_memory()) out_.add("free(ferry_shared);");
    if (body_.has_state) out_.add("free(ferry_items);");
    out_.add("return ferry_status;");
    return out_.text;
  }

private:
  bool has_items() const { return entry_.kind() == detail::launch_kind::items; }
  bool has_local() const { return entry_.has(detail::parameter_kind::local_memory); }
  bool has_scratch() const { return entry_.has(detail::parameter_kind::scratch); }
  bool has_shared_memory() const { return body_.shared_bytes != 0 || has_local() || has_scratch(); }

  /// One block holds the group's variables, its scratch and its `local<T>`, in that order.
  void allocate() {
    const std::uint64_t local_start = body_.shared_bytes + llvm::alignTo(entry_.code.scratch_bytes, shared_alignment);
    if (has_shared_memory()) {
      // The kernel rounds the start of its `local<T>` up, and C99 says little about calloc's alignment.
      out_.add(formatted("uint8_t* const ferry_shared = (uint8_t*)calloc({0} + {1}, 1);",
                         local_start + shared_alignment, entry_.local_bytes));
      out_.add("if (!ferry_shared) return -1;");
    }
    if (has_scratch()) out_.add(formatted("uint8_t* const ferry_scratch = ferry_shared + {0};", body_.shared_bytes));
    if (has_local()) out_.add(formatted("uint8_t* const ferry_local = ferry_shared + {0};", local_start));
    if (!body_.has_state) return;
    out_.add(formatted("const size_t ferry_count = {0};", llvm::join(entry_.shape, " * ")));
    out_.add("struct ferry_state* const ferry_items = (struct ferry_state*)calloc(ferry_count, sizeof *ferry_items);");
    out_.add("if (!ferry_items) ferry_status = -1;");
  }

  void run_groups() {
    const char* goes_on = entry_.may_fail() || body_.has_state ? " && ferry_status == 0" : "";
    for (std::size_t axis = entry_.kernel.dimensions; axis-- != 0;)
      out_.open(formatted("for (size_t ferry_{0} = 0; ferry_{0} != {1}{2}; ++ferry_{0})", axis_letters[axis],
                          entry_.size[axis], goes_on));
    const std::size_t group_depth = out_.depth;
    if (body_.has_state) {
      out_.add("for (size_t ferry_i = 0; ferry_i < ferry_count; ++ferry_i) ferry_items[ferry_i].resume = 0;");
      out_.add("// In each round, every item runs to its next barrier.");
      out_.open("for (bool ferry_waits = true; ferry_waits;)");
      out_.add("struct ferry_state* ferry_item = ferry_items;");
      out_.add("ferry_waits = false;");
    }
    run_items();
    out_.close_to(group_depth);
    if (entry_.may_fail())
      out_.add(formatted("if (ferry_failure[0] != 0) ferry_status = (int)ferry_failure[{0}] + 1;", failure_site_word));
    out_.close_to(1);
  }

  void run_items() {
    std::vector<std::string> given;
    if (body_.has_state) given.emplace_back("ferry_item");
    if (body_.shared_bytes != 0) given.emplace_back("ferry_shared");
    if (has_items()) {
      given.insert(given.end(), {"ferry_id", "ferry_shape"});
      out_.add("uint32_t ferry_id[3] = {0, 0, 0};");
      for (std::size_t axis = entry_.kernel.dimensions; axis-- != 0;)
        out_.open(formatted("for (ferry_id[{0}] = 0; ferry_id[{0}] < ferry_shape[{0}]; ++ferry_id[{0}])", axis));
    }
    llvm::append_range(given, entry_.values);

    const std::size_t item_depth = out_.depth;
    if (body_.has_state) out_.open("if (ferry_item->resume >= 0)");
    out_.text += call_of(out_.indent() + "ferry_body", given) + ";\n";
    out_.close_to(item_depth);
    if (!body_.has_state) return;
    out_.add("if (ferry_item->resume > 0) ferry_waits = true;");
    out_.add("++ferry_item;");
  }

  const entry_point& entry_;
  const kernel_body& body_;
  c_block out_;
};

} // namespace

std::string describe_c_function(const entry_point& entry) {
  return formatted(
      "The function runs the whole launch on the calling thread. It returns 0; or -1 if there is no memory "
      "for a group, or -2 if a group or a local array has a size that cannot be{0}.",
      entry.may_fail() ? "; or the number of the first failure, after which no further group runs" : "");
}

std::string write_c(const entry_point& entry) {
  const kernel_body body = translate_body(entry);
  std::vector<std::string> parameters;
  for (const argument& one : entry.parameters()) parameters.push_back(one.declaration());
  if (parameters.empty()) parameters.emplace_back("void");
  const std::string head = call_of("int " + entry.name, parameters);
  const std::string code = body.text + head + " {\n" + c_launcher(entry, body).write() + "}\n";
  return document(entry, "//", describe_c_function(entry) + " This file is C99, and needs the maths library.") +
         "\n#include <math.h>\n#include <stdbool.h>\n#include <stdint.h>\n#include <stdlib.h>\n#include "
         "<string.h>\n\n" +
         head + ";\n\n" + define_helpers(code, false) + code;
}

} // namespace ferry::tools
