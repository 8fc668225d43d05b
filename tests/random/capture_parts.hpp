// Chooses the parts of a random capture graph: their types, how a kernel captures them, and how it reaches their cells.
// wiring.hpp has the types, and says what a store and a link are.
#pragma once

#include "choices.hpp"

#include <algorithm>
#include <cstdint>

/// An expression through which a kernel reaches cells. Each `$` in it stands for an index that is 0 or 1.
struct handle {
  enum class shape : std::uint8_t { range, pointer, iterator, end, cell };

  std::string text;
  shape kind = shape::range;
  bool has_constant_cells = false;
  bool has_back = false;
  /// Its cells are part of the closure, so that no link may be made to lead there.
  bool is_copy = false;
  /// The type of a link that the kernel may change; otherwise empty.
  std::string changeable_type{};
};

struct graph_text {
  std::string globals, members, wiring;
  std::vector<std::string> captures;
  std::vector<handle> handles;
  /// Statements that suit only one part. The second list is for an item that runs alone and may change links.
  std::vector<std::string> reads, changes;
  std::string number; ///< Names an integer that changes between launches.
};

/// What all the parts of one graph and its kernel have in common.
struct graph_style {
  enum class capturing : std::uint8_t { each_part, whole_graph, this_pointer };
  enum class memory : std::uint8_t { on_host, in_buffers, both };

  std::string cell; ///< u32, char or record.
  capturing captures;
  memory stores;
  bool is_parallel;   ///< Several items run at once.
  bool changes_links; ///< Never with the last.
  bool is_mutable;    ///< The kernel may change its closure too.
};

class capture_parts : choices {
public:
  capture_parts(unsigned seed, graph_style style) : choices(seed), style_(std::move(style)) {}

  graph_text choose() {
    add_number();
    // Pointers need something captured to lead into.
    if (pick(2) == 0)
      add_view();
    else
      add_container(false);
    for (unsigned more = 1 + pick(4); more != 0; --more) add_any();
    // A change that the compiler cannot pin on one link is the hardest to get right.
    if (style_.changes_links && pick(2) == 0) add_alias();
    return graph_;
  }

private:
  using shape = handle::shape;
  using memory = graph_style::memory;
  enum class capture : std::uint8_t { by_reference, by_constant_reference, by_value };

  /// A variable of the graph, or a global one.
  struct part {
    std::string name;
    std::string in_kernel; ///< The name there.
    capture how;
  };
  /// A part that is one thing of some type, or holds a few.
  struct holder {
    part variable;
    std::string element; ///< One of them in the kernel.
  };

  bool captures_each_part() const { return style_.captures == graph_style::capturing::each_part; }
  std::string next_name() { return "p" + std::to_string(++parts_); }
  std::string member_in_kernel(const std::string& name) const {
    return style_.captures == graph_style::capturing::whole_graph ? "whole." + name : name;
  }
  void wire(const std::string& statement) { graph_.wiring += "    " + statement + "\n"; }

  capture any_capture(bool may_copy) {
    const unsigned choice = pick(may_copy ? 4 : 2);
    return choice == 0 ? capture::by_reference : choice == 1 ? capture::by_constant_reference : capture::by_value;
  }

  part declare(const std::string& type, capture wanted) {
    const std::string name = next_name(), declaration = join({"std::type_identity_t<", type, "> ", name, "{};\n"});
    if (pick(7) == 0) {
      graph_.globals += declaration;
      return {name, name, capture::by_reference};
    }
    graph_.members += "  " + declaration;
    if (!captures_each_part()) return {name, member_in_kernel(name), capture::by_reference};
    const std::string source = wanted == capture::by_constant_reference ? "std::as_const(" + name + ")" : name;
    graph_.captures.push_back(join({wanted == capture::by_value ? "" : "&", name, " = ", source}));
    return {name, name, wanted};
  }

  /// `add` is a member of `wiring`, and `more` its arguments after the second.
  holder declare_holder(const std::string& type, capture wanted, const std::string& add, const std::string& more = "") {
    enum : std::uint8_t { built_in_array, array, vector, optional, single };
    // A launch can be replayed only if it follows no stored pointers.
    const unsigned odds = style_.changes_links ? 6 : style_.stores == memory::in_buffers ? 16 : 8;
    const unsigned kind = std::min<unsigned>(pick(odds), single);
    if (kind == built_in_array && wanted == capture::by_value) wanted = capture::by_reference;
    const std::string types[] = {type + "[2]", "std::array<" + type + ", 2>", "std::vector<" + type + ">",
                                 "std::optional<" + type + ">", type};
    const part variable = declare(types[kind], wanted);
    const std::string& name = variable.name;
    const std::string ending = join({more.empty()                        ? ""
                                     : variable.how == capture::by_value ? ", seen::hidden"
                                                                         : more,
                                     ");"});
    const std::string start = join({"w.", add, "(\"", name, "\", "});
    if (kind == single) {
      wire(start + name + ending);
      return {variable, variable.in_kernel};
    }
    wire("w.note_stored_pointers();");
    if (kind == optional) {
      wire(start + name + ".emplace()" + ending);
      return {variable, "(*" + variable.in_kernel + ")"};
    }
    if (kind == vector) wire(name + ".resize(2 + w.below(2));");
    wire(join({"for (auto& each : ", name, ") ", start, "each", ending}));
    return {variable, variable.in_kernel + "[$]"};
  }

  bool may_change(const part& link) const {
    const bool is_writable = link.how == capture::by_reference || (link.how == capture::by_value && style_.is_mutable);
    return style_.changes_links && is_writable;
  }

  void add_any() {
    const bool host_has_stores = style_.stores != memory::in_buffers;
    switch (pick(host_has_stores ? 20 : 16)) {
    case 0:
    case 1:
    case 2: return add_container(true);
    case 3:
    case 4:
    case 5:
    case 6: return add_view();
    case 7:
    case 8:
    case 9: return add_pointer();
    case 10: return add_end_pointer();
    case 11: return add_bounds();
    case 12: return captures_each_part() ? add_reference() : add_pointer();
    case 13: return add_constants();
    case 14: return add_alias();
    case 15: return style_.stores == memory::on_host ? add_alias() : add_buffer_of_pointers();
    case 16: return add_ledger();
    case 17: return add_derived();
    case 18: return add_chain();
    default: return add_built_in_array();
    }
  }

  void add_number() {
    const part number = declare("u32", any_capture(true));
    wire(join({"w.add_number(\"", number.name, "\", ", number.name, ");"}));
    graph_.number = number.in_kernel;
    if (may_change(number)) graph_.changes.push_back(number.in_kernel + " = r;");
  }

  // Stores.

  void add_container(bool may_copy) {
    const bool is_buffer = style_.stores == memory::in_buffers || (style_.stores == memory::both && pick(2) == 0);
    const std::string usual = style_.cell == "char" ? "std::string" : "std::vector<cell>";
    const std::string type = is_buffer ? "ferry::buffer<cell>" : pick(4) == 0 ? "std::array<cell, 24>" : usual;
    // To copy records would be to read the bystander's counts.
    const capture wanted = any_capture(may_copy && !is_buffer && style_.cell != "record" && pick(3) == 0);
    const auto [variable, element] = declare_holder(type, wanted, "add", ", seen::captured");
    // The host may not use a buffer's operator[].
    graph_.handles.push_back(
        {.text = is_buffer ? join({"std::span(", element, ".data(), ", element, ".size())"}) : element,
         .has_constant_cells = variable.how != capture::by_reference,
         .has_back = true,
         .is_copy = variable.how == capture::by_value});
  }

  part declare_store(const std::string& type, capture wanted) {
    const part store = declare(type, wanted);
    wire(join({"w.add(\"", store.name, "\", ", store.name, ", seen::captured);"}));
    return store;
  }

  void add_built_in_array() {
    const part array = declare_store("cell[32]", any_capture(false));
    graph_.handles.push_back({.text = array.in_kernel, .has_constant_cells = array.how != capture::by_reference});
  }

  void add_ledger() {
    const part object = declare_store(one_of({"ledger<cell, 24>", "ledger<cell, 70000>"}), capture::by_reference);
    graph_.handles.push_back({object.in_kernel + ".head"});
    graph_.handles.push_back({object.in_kernel + ".cells"});
  }

  /// The kernel has a reference to a base, and casts it down.
  void add_derived() {
    const std::string name = next_name(), base = one_of({"plain_base", "plain_base", "virtual_base"});
    const std::string type = "derived<cell, " + base + ">", reference = name + "_base";
    graph_.members += join({"  ", type, " ", name, "{};\n  ", base, "& ", reference, " = ", name, ";\n"});
    graph_.handles.push_back({join({"static_cast<", type, "&>(", member_in_kernel(reference), ").cells"})});
    const bool captures_derived = !captures_each_part() || pick(3) == 0;
    wire(join({"w.add(\"", name, "\", ", name, ".cells, seen::", captures_derived ? "captured" : "hidden", ");"}));
    if (!captures_derived && base == "plain_base") wire("w.allow_refusal();");
    if (!captures_each_part()) return;
    graph_.captures.push_back(join({"&", reference, " = ", reference}));
    if (!captures_derived) return;
    graph_.captures.push_back(join({"&", name, " = ", name}));
    graph_.handles.push_back({name + ".cells"});
  }

  void add_chain() {
    const std::string list = declare_store("chain<cell>", capture::by_reference).in_kernel;
    wire("w.note_stored_pointers();");
    const auto any_node = [&] {
      return list + one_of({".head->", ".head->next->next->", ".nodes[$].", ".nodes[$].next->", ".head->near[0].",
                            ".nodes[$].near.back().next->"});
    };
    const auto if_changeable = [&](const char* type) { return style_.changes_links ? type : ""; };
    graph_.handles.push_back({any_node() + "cells"});
    if (pick(2) == 0)
      graph_.handles.push_back({.text = any_node() + "view", .changeable_type = if_changeable("std::span<cell>")});
    else
      graph_.handles.push_back(
          {.text = any_node() + "pointer", .kind = shape::pointer, .changeable_type = if_changeable("cell*")});
    graph_.reads.push_back(join({"{ auto* at = ", list, ".head; for (u32 step = 0; step <= ", graph_.number,
                                 " % 5; ++step) at = at->next; r = mix(r, at - ", list, ".nodes.data()); }"}));
    graph_.changes.push_back(join({list, ".head = ", any_node(), "next;"}));
    graph_.changes.push_back(join({any_node(), "next = ", any_node(), "next;"}));
  }

  // Links.

  void add_link(const std::string& type, handle reach, const std::string& add = "add", const std::string& member = "") {
    const capture wanted = style_.changes_links && pick(2) == 0 ? capture::by_reference : any_capture(true);
    const auto [variable, element] = declare_holder(type, wanted, add);
    reach.text = element + member;
    if (may_change(variable)) reach.changeable_type = type;
    graph_.handles.push_back(reach);
    if (!member.empty()) return;
    // An alias may name the link itself.
    const bool is_single = element == variable.in_kernel, is_optional = element.starts_with("(*");
    const std::string first = is_single ? variable.name : is_optional ? "*" + variable.name : variable.name + "[0]";
    aliasable_.push_back({type, "&" + first, reach});
  }

  void add_view() {
    const bool is_constant = pick(3) == 0;
    const std::string constant_view = style_.cell == "char" ? "std::string_view" : "std::span<const cell>";
    add_link(is_constant ? constant_view : "std::span<cell>",
             {.text = "", .has_constant_cells = is_constant, .has_back = true});
  }

  void add_pointer() {
    if (pick(4) == 0) return add_link("std::span<cell>::iterator", {"", shape::iterator}, "add_iterator");
    const bool is_constant = pick(3) == 0;
    add_link(is_constant ? "const cell*" : "cell*", {"", shape::pointer, is_constant});
  }

  void add_end_pointer() {
    const bool is_constant = pick(3) == 0;
    add_link(is_constant ? "end_pointer<const cell>" : "end_pointer<cell>", {"", shape::end, is_constant}, "add",
             ".at");
  }

  void add_bounds() {
    const std::string pair = declare_holder("bounds<cell>", any_capture(true), "add").element;
    graph_.handles.push_back({.text = join({"std::span(", pair, ".first, ", pair, ".last)"}), .has_back = true});
    graph_.handles.push_back({pair + ".last", shape::end});
  }

  void add_reference() {
    const std::string name = next_name();
    const bool is_constant = pick(2) == 0;
    graph_.members += join({"  referent<", is_constant ? "const " : "", "cell> ", name, "{};\n"});
    wire(join({"w.add(\"", name, "\", ", name, ");"}));
    graph_.captures.push_back(join({"&", name, " = *", name, ".to"}));
    graph_.handles.push_back({name, shape::cell, is_constant});
  }

  void add_buffer_of_pointers() {
    const part pointers = declare("ferry::buffer<cell*>", any_capture(false));
    wire(join({"w.add_stored_pointers(\"", pointers.name, "\", ", pointers.name, ");"}));
    graph_.handles.push_back({pointers.in_kernel + ".data()[$]", shape::pointer});
  }

  /// A second name for one of the links so far. Which one is not known until the launch.
  void add_alias() {
    if (aliasable_.empty()) return add_view();
    const link_address like = aliasable_[pick(aliasable_.size())];
    std::string targets;
    for (const link_address& link : aliasable_)
      if (link.type == like.type) targets += link.address + ", ";
    const std::string name = next_name();
    graph_.members += join({"  ", like.type, "* ", name, "{};\n"});
    wire(join({"w.add_choice(\"", name, "\", &", name, ", {", targets, "});"}));
    wire("w.note_stored_pointers();");
    if (captures_each_part()) graph_.captures.push_back(join({"&", name, " = *", name}));
    handle alias = like.reach;
    alias.text = captures_each_part() ? name : "(*" + member_in_kernel(name) + ")";
    alias.changeable_type = style_.changes_links ? like.type : "";
    graph_.handles.push_back(alias);
  }

  /// Pointers to constants, which the kernel compares with their addresses.
  void add_constants() {
    const part entry = declare("const u32*", any_capture(true)), chosen = declare("const material*", any_capture(true));
    const std::string table = entry.name + "_table", steel = chosen.name + "_steel", tin = chosen.name + "_tin";
    graph_.globals += join({"constexpr u32 ", table, "[] = {3, 9, ", std::to_string(pick(1000)), ", 4, 77};\n"});
    graph_.globals += join({"constexpr material ", steel, "{8}, ", tin, "{7};\n"});
    wire(join({"w.add_choice(\"entry\", &", entry.name, ", {", table, ", ", table, " + 2, ", table, " + 4});"}));
    wire(join({"w.add_choice(\"material\", &", chosen.name, ", {&", steel, ", &", tin, "});"}));
    const std::string &at = entry.in_kernel, &kind = chosen.in_kernel;
    const std::vector<std::string> values{join({at, " - ", table}),
                                          join({at, " == &", table, "[pick(r, 3) * 2]"}),
                                          join({at, " < std::end(", table, ") - 1"}),
                                          join({table, "[std::end(", table, ") - ", at, " - 1]"}),
                                          join({kind, " == &", steel}),
                                          join({kind, " == (pick(r, 2) ? &", steel, " : &", tin, ")"})};
    graph_.reads.push_back("r = mix(r, " + one_of(values) + ");");
    graph_.reads.push_back("r = mix(r, " + one_of(values) + ");");
    if (pick(5) != 0) return;
    // A constant is not captured, so a pointer to it leads to nothing known.
    graph_.reads.push_back("r = mix(r, *" + at + ");");
    wire("w.allow_refusal();");
  }

  struct link_address {
    std::string type, address;
    handle reach;
  };

  graph_style style_;
  graph_text graph_;
  std::vector<link_address> aliasable_;
  unsigned parts_ = 0;
};
