#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <vector>

namespace mgc {

/// One pickle, read as plain data. Calls are recorded and never made, and a pickle that names any
/// function or class that a state dict does not need is refused.
class Pickle {
 public:
  enum class Kind { other, integer, text, sequence, dictionary, global, call, persistent };

  /// Values refer to each other by index, so neither sharing nor cycles cost anything.
  struct Value {
    Kind kind = Kind::other;
    int64_t integer = 0;
    /// Of a text, or a global's "module.name".
    std::string text;
    /// A sequence's elements; a dictionary's keys and values in turn; a call's function and
    /// arguments; a persistent reference's id.
    std::vector<size_t> items;
  };

  /// Reads from the front of `bytes` and advances it. `source` names the file in errors.
  Pickle(std::string_view& bytes, std::string source);

  [[nodiscard]] const Value& root() const { return values_[stack_.back()]; }
  /// An error unless `value` has an item of this kind at this position.
  [[nodiscard]] const Value& item(const Value& value, size_t position, Kind kind) const;
  [[nodiscard]] const Value& item(const Value& value, size_t position) const;

 private:
  [[noreturn]] void fail(std::string_view cause) const;
  void execute(uint8_t opcode);
  std::string_view take(uint64_t count);
  uint64_t take_number(uint64_t size);
  std::string take_line();
  void push(Value value);
  void push_global(const std::string& module, const std::string& name);
  void push_call();
  size_t top();
  std::vector<size_t> pop(size_t count);
  std::vector<size_t> pop_to_mark();
  void extend(Kind kind, const std::vector<size_t>& items);
  void remember(uint64_t slot);
  void recall(uint64_t slot);

  std::string source_;
  std::string_view rest_;
  std::vector<Value> values_;
  std::vector<size_t> stack_;
  std::vector<size_t> marks_;
  std::map<uint64_t, size_t> memo_;
};

}  // namespace mgc
