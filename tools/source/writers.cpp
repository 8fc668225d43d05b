// What the three kinds of file have in common.
#include "source/writers.hpp"

namespace ferry::tools {

namespace {

std::string paragraph(const std::string& first, const std::string& next, const std::string& text) {
  const std::string safe = as_comment(text);
  std::vector<std::string> words;
  for (const llvm::StringRef word : llvm::split(safe, ' '))
    if (!word.empty()) words.push_back(word.str());
  return wrap(first, next, words, "") + "\n";
}

std::string list_arguments(const entry_point& entry, const std::string& mark) {
  std::size_t width = 0;
  for (const argument& one : entry.arguments) width = std::max(width, one.name.size());
  std::string text;
  for (const argument& one : entry.arguments) {
    std::string meaning = one.constant.empty() ? one.meaning : "no parameter, but always " + one.constant;
    const bool is_renamed = !one.source.empty() && one.source != one.name && !one.source.ends_with("size()");
    if (is_renamed) meaning += " (" + one.source + " in the source)";
    text += paragraph(mark + "   " + one.name + std::string(width + 2 - one.name.size(), ' '),
                      mark + std::string(width + 5, ' '), meaning);
  }
  return text;
}

} // namespace

std::string document(const entry_point& entry, const std::string& mark, const std::string& manner) {
  const auto say = [&](const std::string& text) { return paragraph(mark + " ", mark + " ", text); };
  const std::string gap = mark + "\n";
  std::string text = say(formatted("{0}: the {1} at {2}, as `ferry inspect` writes it.", entry.name,
                                   detail::name_of(entry.kind()), entry.kernel.location));
  text += gap + list_arguments(entry, mark) + gap;
  if (entry.kernel.dimensions > 1) text += say("The sizes are in the order of the launch's extent, with x last.");
  if (entry.kind() == detail::launch_kind::items && llvm::isDigit(entry.shape[0].front()))
    text += say(formatted("A group has {0}, {1} and {2} items along x, y and z.", entry.shape[0], entry.shape[1],
                          entry.shape[2]));
  if (entry.code.distinct) text += say("Memory that is written must not overlap any other argument's.");
  text += say(manner);
  if (!entry.may_fail()) return text;
  text += gap + say("The failures:");
  for (std::size_t i = 0; i < entry.code.failures.size(); ++i)
    text += paragraph(formatted("{0}   {1}: ", mark, i + 1), mark + "      ", entry.code.failures[i]);
  return text;
}

std::string test_for_bad_sizes(const entry_point& entry, std::uint64_t most_items) {
  constexpr std::uint64_t most_local_elements = 1 << 24;
  std::vector<std::string> tests;
  if (entry.kind() == detail::launch_kind::items) {
    // The first test of each side is of 0 too, and keeps the product from wrapping.
    for (std::size_t axis = 0; axis < entry.kernel.dimensions; ++axis)
      tests.push_back(formatted("(size_t){0} - 1 >= {1}", entry.shape[axis], most_items));
    if (entry.kernel.dimensions > 1)
      tests.push_back(formatted("(size_t){0} > {1}", llvm::join(entry.shape, " * "), most_items));
  }
  for (const std::string& size : entry.local_sizes) tests.push_back(formatted("{0} > {1}", size, most_local_elements));
  return tests.empty() ? "" : wrap("  if (", "      ", tests, " ||") + ")\n";
}

} // namespace ferry::tools
