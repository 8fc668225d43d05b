// Writes a program of random kernels over random capture graphs: generate-captures FIRST_SEED COUNT
//
// A seed decides a graph's types and its kernel. The program then wires each graph in many ways; see wiring.hpp.
//
// No kernel leaves its cells, however it is wired: each link leads to 12 cells or more, a kernel moves links past 6 of
// them at most, and an index is below 4 or the size. No kernel races either. One that runs several items moves no link
// but its own copy, reads only odd cells, and writes only even ones, through one handle and at the item's own index.
#include "capture_parts.hpp"

#include <functional>
#include <optional>

namespace {

class generator : choices {
public:
  explicit generator(unsigned seed)
      : choices(seed), style_(any_style()), graph_(capture_parts(pick(~0U), style_).choose()) {}

  std::string graph_type() {
    const char* stores[] = {"on_host", "in_buffers", "both"};
    const bool results_in_buffer = style_.stores == graph_style::memory::in_buffers;
    return join({"using cell = ", style_.cell, ";\n", graph_.globals, "struct graph {\n", graph_.members,
                 "  void wire(trial& t, wiring& w) {\n", "    t.use_results(", results_in_buffer ? "true" : "false",
                 ");\n", "    w.use_cells<cell>(spare_stores::", stores[static_cast<int>(style_.stores)], ");\n",
                 style_.changes_links ? "    w.note_stored_pointers();\n" : "", graph_.wiring, "  }\n",
                 "  void launch(trial& t) {\n", launch(), "  }\n};\n"});
  }

private:
  using shape = handle::shape;
  enum class use : std::uint8_t { read, write };

  graph_style any_style() {
    using capturing = graph_style::capturing;
    using memory = graph_style::memory;
    const capturing ways[] = {capturing::each_part, capturing::each_part, capturing::each_part, capturing::whole_graph,
                              capturing::this_pointer};
    const memory places[] = {memory::on_host, memory::on_host, memory::in_buffers, memory::both};
    graph_style style{};
    style.cell = one_of({"u32", "u32", "u32", "char", "record", "record"});
    style.captures = ways[pick(std::size(ways))];
    style.stores = places[pick(std::size(places))];
    style.is_parallel = pick(4) == 0;
    style.changes_links = !style.is_parallel && pick(style.stores == memory::in_buffers ? 4 : 2) == 0;
    style.is_mutable = style.changes_links && pick(3) == 0;
    return style;
  }

  // Expressions.

  /// 0 or 1. What all items must agree on cannot depend on `r`.
  std::string selector(bool is_uniform) {
    return one_of({"0", "1", graph_.number + " % 2", is_uniform ? "0" : "pick(r, 2)"});
  }

  /// Makes a handle's text an expression.
  handle bind(handle reach, bool is_uniform = false) {
    const std::string chosen = selector(is_uniform);
    for (std::size_t at = 0; (at = reach.text.find('$', at)) != std::string::npos;) reach.text.replace(at, 1, chosen);
    return reach;
  }

  std::optional<handle> any_handle(const std::function<bool(const handle&)>& suits) {
    std::vector<handle> suitable;
    std::ranges::copy_if(graph_.handles, std::back_inserter(suitable), suits);
    if (suitable.empty()) return std::nullopt;
    return bind(suitable[pick(suitable.size())], style_.is_parallel);
  }

  /// Counted from the end, the same cells have indices of the other parity.
  std::string index(use purpose, bool from_end) {
    if (!style_.is_parallel) return one_of({"0", "0", "1", "3", "pick(r, 4)", graph_.number + " % 4"});
    const std::string even = purpose == use::write ? "2 * i" : one_of({"2 * i", "0", "2", "2 * pick(r, 4)"});
    const bool is_odd = (purpose == use::read) != from_end;
    return is_odd ? even + " + 1" : even;
  }

  std::string cell_of(const handle& reach, use purpose) {
    const std::string& text = reach.text;
    const auto before = [&](const std::string& end) {
      return join({"(*(", end, " - 1 - (", index(purpose, true), ")))"});
    };
    if (reach.kind == shape::cell) return text;
    if (reach.kind == shape::end) return before(text);
    if (reach.kind == shape::range) {
      const unsigned way = pick(6);
      if (way == 0) return before("std::end(" + text + ")");
      if (way == 1 && reach.has_back && !(style_.is_parallel && purpose == use::write)) return text + ".back()";
      if (way == 2 && !style_.is_parallel) return join({text, "[pick(r, std::size(", text, "))]"});
    }
    return join({text, "[", index(purpose, false), "]"});
  }

  std::string field(use purpose, bool is_constant) {
    if (style_.cell != "record") return "";
    return purpose == use::write && is_constant ? ".visits" : one_of({".value", ".visits"});
  }
  std::string value_of(const handle& reach, use purpose) {
    return join({cell_of(reach, purpose), field(purpose, reach.has_constant_cells)});
  }

  static bool has_start(const handle& reach) { return reach.kind != shape::end && reach.kind != shape::cell; }
  static std::string start_of(const handle& reach) {
    return (reach.kind == shape::range ? "std::data(" : "std::to_address(") + reach.text + ")";
  }
  bool is_writable(const handle& reach) const {
    if (style_.is_parallel && reach.kind == shape::cell) return false;
    return !reach.has_constant_cells || style_.cell == "record";
  }

  // Statements. Each is empty if the graph has nothing for it.

  std::string read(const handle& reach) { return "r = mix(r, " + value_of(reach, use::read) + ");"; }

  std::string write() {
    const auto target = any_handle([&](const handle& reach) { return is_writable(reach); });
    if (!target) return "";
    const std::string value = value_of(*target, use::write);
    // A narrow atomic touches its neighbours.
    if (pick(8) == 0 && !style_.is_parallel && style_.cell != "char") return "std::atomic_ref(" + value + ") += r;";
    return one_of({value + " = r;", value + " = r;", value + " += r | 1;", "add_through_call(" + value + ", r | 1);"});
  }

  std::string read_all() {
    const auto source = any_handle([](const handle& reach) { return reach.kind == shape::range; });
    if (!source) return "";
    if (style_.is_parallel || pick(3) == 0) return "r = mix(r, std::size(" + source->text + "));";
    return join({"for (const auto& each : ", source->text, ") r = mix(r, each", field(use::read, true), ");"});
  }

  std::string compare_or_choose() {
    const auto first = any_handle(has_start), second = any_handle(has_start);
    if (!first || !second) return "";
    if (pick(2) == 0) return join({"r = mix(r, ", start_of(*first), " == ", start_of(*second), ");"});
    const handle either{join({"(pick(r, 2) ? ", start_of(*first), " : ", start_of(*second), ")"}), shape::pointer,
                        first->has_constant_cells || second->has_constant_cells};
    if (style_.is_parallel || !is_writable(either) || pick(2) == 0) return read(either);
    return value_of(either, use::write) + " ^= r;";
  }

  /// A mutable lambda moves its own copy of a link.
  std::string move_own_copy() {
    const auto source = any_handle(has_start);
    if (!source) return "";
    const bool is_view = source->kind == shape::range && pick(2) == 0;
    const handle cursor{"cursor", is_view ? shape::range : shape::pointer, source->has_constant_cells, is_view};
    const std::string start = start_of(*source);
    return join({"[&, cursor = ", is_view ? "std::span(" + start + ", std::size(" + source->text + "))" : start,
                 "]() mutable { ", is_view ? "cursor = cursor.subspan(2); " : "cursor += 2; ", read(cursor), " }();"});
  }

  std::string advance(const handle& link) {
    if (advances_left_ == 0) return "";
    --advances_left_;
    const std::string& text = link.text;
    if (link.kind == shape::end) return text + " -= 2;";
    if (link.kind != shape::range) return text + " += 2;";
    if (link.changeable_type == "std::string_view") return text + one_of({".remove_prefix(2);", ".remove_suffix(2);"});
    return join({text, " = ", text, one_of({".subspan(2);", ".first(" + text + ".size() - 2);"})});
  }

  std::string reassign(const handle& link) {
    const auto source = any_handle([&](const handle& reach) {
      const bool has_enough = link.kind == shape::pointer ? has_start(reach) : reach.kind == shape::range;
      return has_enough && !reach.is_copy && (link.has_constant_cells || !reach.has_constant_cells);
    });
    if (!source) return "";
    const std::string start = start_of(*source), size = "std::size(" + source->text + ")";
    switch (link.kind) {
    case shape::pointer: return join({link.text, " = ", start, ";"});
    case shape::end: return join({link.text, " = ", start, " + ", size, ";"});
    case shape::iterator: return join({link.text, " = std::span(", start, ", ", size, ").begin();"});
    default: return join({link.text, " = {", start, ", ", size, "};"});
    }
  }

  std::string change_link() {
    if (!graph_.changes.empty() && pick(4) == 0) return bind({one_of(graph_.changes)}).text;
    const auto link = any_handle([](const handle& reach) { return !reach.changeable_type.empty(); });
    if (!link) return "";
    const auto like = any_handle([&](const handle& reach) { return reach.changeable_type == link->changeable_type; });
    switch (pick(5)) {
    case 0: return advance(*link);
    case 1: return join({"std::swap(", link->text, ", ", like->text, ");"});
    case 2: return join({link->text, " = ", like->text, ";"});
    default: return reassign(*link);
    }
  }

  std::string any_statement() {
    if (style_.changes_links && pick(2) == 0) return change_link();
    switch (pick(8)) {
    case 0: return read_all();
    case 1: return compare_or_choose();
    case 2: return move_own_copy();
    case 3: return read(bind(graph_.handles[pick(graph_.handles.size())]));
    default: return style_.is_parallel ? "" : write();
    }
  }

  /// Puts some statements in a branch or a lambda.
  std::string disguise(const std::string& statement) {
    const unsigned way = pick(10);
    if (way == 0) return "if (pick(r, 3) != 0) { " + statement + " }";
    return way == 1 ? "[&] { " + statement + " }();" : statement;
  }

  std::string body() {
    std::vector<std::string> statements;
    const auto insert_anywhere = [&](const std::string& statement) {
      statements.insert(statements.begin() + pick(statements.size() + 1), statement);
    };
    for (unsigned count = 1 + pick(5); count != 0; --count)
      if (const std::string statement = any_statement(); !statement.empty()) insert_anywhere(disguise(statement));
    insert_anywhere(write());
    if (style_.changes_links) insert_anywhere(change_link());
    for (const std::string& statement : graph_.reads) insert_anywhere(statement);
    // Every part is used, so every part counts as captured. A late read sees the most of the writes and changes.
    for (const handle& reach : graph_.handles) {
      const std::string statement = read(bind(reach));
      pick(2) == 0 ? insert_anywhere(statement) : statements.push_back(statement);
    }
    std::string text;
    for (const std::string& statement : statements) text += "      " + statement + "\n";
    return text;
  }

  std::string launch() {
    std::string captures = "results = t.results()";
    if (style_.captures == graph_style::capturing::whole_graph) captures += ", &whole = *this";
    if (style_.captures == graph_style::capturing::this_pointer) captures += ", this";
    for (const std::string& capture : graph_.captures) captures += ", " + capture;
    const std::string active = style_.is_parallel ? "trial::most_active" : "1";
    const std::string is_idle = style_.is_parallel ? "i >= " + active : "i != 0";
    const std::string kernel = one_of({"kernel", "kernel", "[&kernel](std::size_t i) { kernel(i); }",
                                       "[inner = std::move(kernel)](std::size_t i) mutable { inner(i); }"});
    return join({"    auto kernel = [", captures, "](std::size_t i) ", style_.is_mutable ? "mutable " : "", "{\n",
                 "      if (", is_idle, ") return;\n", "      u32 r = mix(i, ", graph_.number, ");\n", body(),
                 "      results[i] = r;\n    };\n", "    t.launch(", active, ", ", kernel, ");\n"});
  }

  graph_style style_;
  graph_text graph_;
  unsigned advances_left_ = 2;
};

} // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: generate-captures FIRST_SEED COUNT\n";
    return 2;
  }
  std::cout << "#include \"capture_trial.hpp\"\n"
               "#ifdef FERRY_MANAGED\nconst bool has_managed_heap = true;\n"
               "#else\nconst bool has_managed_heap = false;\n#endif\n";
  std::string list;
  for (unsigned long seed = std::stoul(argv[1]), end = seed + std::stoul(argv[2]); seed < end; ++seed) {
    const std::string number = std::to_string(seed);
    std::cout << "namespace seed_" << number << " {\n" << generator(seed).graph_type() << "}\n";
    list += "{" + number + ", run_graph<seed_" + number + "::graph>}, ";
  }
  std::cout << "int main(int argc, char** argv) {\n  return compare_with_host({argv, std::size_t(argc)}, {" << list
            << "});\n}\n";
  return std::cout.flush() ? 0 : 1;
}
