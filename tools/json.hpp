// Reads JSON whose shape is not certain.
#pragma once

#include <llvm/Support/JSON.h>

namespace ferry::tools {

/// Any JSON value. What is missing or of another type reads as empty.
struct node {
  node operator[](llvm::StringRef key) const {
    const llvm::json::Object* object = value ? value->getAsObject() : nullptr;
    return {object ? object->get(key) : nullptr};
  }
  std::string text() const { return value ? value->getAsString().value_or("").str() : ""; }
  double number() const { return value ? value->getAsNumber().value_or(0) : 0; }
  std::uint64_t natural() const { return value ? value->getAsUINT64().value_or(0) : 0; }
  bool is_true() const { return value && value->getAsBoolean().value_or(false); }
  std::vector<node> elements() const {
    std::vector<node> all;
    if (const llvm::json::Array* array = value ? value->getAsArray() : nullptr)
      for (const llvm::json::Value& element : *array) all.push_back({&element});
    return all;
  }

  const llvm::json::Value* value;
};

/// Refuses text that is no trace, or is one of a newer version. `name` is for errors.
llvm::json::Value parse_trace(std::string_view text, const std::string& name);

} // namespace ferry::tools
