// The opcodes are those of CPython's pickletools, protocols 2 to 5.

#include "io/pickle.h"

#include <cstring>

#include "mgc/core/error.h"

namespace mgc {
namespace {

// A state dict takes about 35 operations for each tensor.
constexpr int64_t operation_limit = 1'000'000;
constexpr size_t text_limit = 1024;

Pickle::Value make(Pickle::Kind kind, std::vector<size_t> items = {}) {
  return {kind, 0, "", std::move(items)};
}

Pickle::Value make_integer(int64_t integer) {
  return {Pickle::Kind::integer, integer, "", {}};
}

Pickle::Value make_text(std::string_view text) {
  return {Pickle::Kind::text, 0, std::string(text.substr(0, text_limit)), {}};
}

}  // namespace

Pickle::Pickle(std::string_view& bytes, std::string source)
    : source_(std::move(source)), rest_(bytes) {
  for (int64_t operations = 0;; ++operations) {
    if (operations > operation_limit) fail("its index has over a million entries");
    const auto opcode = static_cast<uint8_t>(take_number(1));
    if (opcode == '.') break;
    execute(opcode);
  }
  top();
  bytes = rest_;
}

// clang-format off
void Pickle::execute(uint8_t opcode) {
  switch (opcode) {
    case 0x80: take(1); break;                                              // PROTO
    case 0x95: take(8); break;                                              // FRAME
    case '(':  marks_.push_back(stack_.size()); break;                      // MARK
    case 'N':  push({}); break;                                             // NONE
    case 'G':  take(8); push({}); break;                                    // BINFLOAT
    case 0x88: push(make_integer(1)); break;                                // NEWTRUE
    case 0x89: push(make_integer(0)); break;                                // NEWFALSE
    case 'K':  push(make_integer(static_cast<int64_t>(take_number(1)))); break;  // BININT1
    case 'M':  push(make_integer(static_cast<int64_t>(take_number(2)))); break;  // BININT2
    case 'J':  push(make_integer(static_cast<int32_t>(take_number(4)))); break;  // BININT
    case 0x8a: {                                                            // LONG1
      const std::string_view digits = take(take_number(1));
      int64_t integer = !digits.empty() && static_cast<int8_t>(digits.back()) < 0 ? -1 : 0;
      std::memcpy(&integer, digits.data(), std::min(digits.size(), sizeof(integer)));
      push(digits.size() <= sizeof(integer) ? make_integer(integer) : Value{});
      break;
    }
    case 'U': case 0x8c: push(make_text(take(take_number(1)))); break;      // SHORT_BIN*
    case 'T': case 'X':  push(make_text(take(take_number(4)))); break;      // BINSTRING, BINUNICODE
    case ')': case ']':  push(make(Kind::sequence)); break;                 // EMPTY_TUPLE, EMPTY_LIST
    case 0x85: case 0x86: case 0x87:                                        // TUPLE1 to TUPLE3
      push(make(Kind::sequence, pop(opcode - 0x84U)));
      break;
    case 't':  push(make(Kind::sequence, pop_to_mark())); break;            // TUPLE
    case '}':  push(make(Kind::dictionary)); break;                         // EMPTY_DICT
    case 'a':  extend(Kind::sequence, pop(1)); break;                       // APPEND
    case 'e':  extend(Kind::sequence, pop_to_mark()); break;                // APPENDS
    case 's':  extend(Kind::dictionary, pop(2)); break;                     // SETITEM
    case 'u':  extend(Kind::dictionary, pop_to_mark()); break;              // SETITEMS
    case 'q':  remember(take_number(1)); break;                             // BINPUT
    case 'r':  remember(take_number(4)); break;                             // LONG_BINPUT
    case 0x94: remember(memo_.size()); break;                               // MEMOIZE
    case 'h':  recall(take_number(1)); break;                               // BINGET
    case 'j':  recall(take_number(4)); break;                               // LONG_BINGET
    case 'Q':  push(make(Kind::persistent, pop(1))); break;                 // BINPERSID
    case 'R':  push_call(); break;                                          // REDUCE
    case 'b':  pop(1); break;              // BUILD: a state dict's _metadata, which is not needed
    case 'c': case 'i': {                                                   // GLOBAL, INST
      const std::string module = take_line();
      push_global(module, take_line());
      break;
    }
    case 0x93: {                                                            // STACK_GLOBAL
      const Value names = make(Kind::sequence, pop(2));
      push_global(item(names, 0, Kind::text).text, item(names, 1, Kind::text).text);
      break;
    }
    default: fail(fmt::format("it uses the pickle opcode {:#04x}", opcode));
  }
}
// clang-format on

const Pickle::Value& Pickle::item(const Value& value, size_t position) const {
  if (position >= value.items.size()) fail("an entry is incomplete");
  return values_[value.items[position]];
}

const Pickle::Value& Pickle::item(const Value& value, size_t position, Kind kind) const {
  const Value& found = item(value, position);
  if (found.kind != kind) fail("an entry has the wrong type");
  return found;
}

void Pickle::fail(std::string_view cause) const {
  throw InputError("{} is not a readable PyTorch state dict: {}.", source_, cause);
}

std::string_view Pickle::take(uint64_t count) {
  if (count > rest_.size()) fail("it is cut short");
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

uint64_t Pickle::take_number(uint64_t size) {
  uint64_t number = 0;
  std::memcpy(&number, take(size).data(), size);
  return number;
}

std::string Pickle::take_line() {
  std::string line(take(rest_.find('\n')).substr(0, text_limit));
  take(1);
  return line;
}

void Pickle::push(Value value) {
  values_.push_back(std::move(value));
  stack_.push_back(values_.size() - 1);
}

void Pickle::push_global(const std::string& module, const std::string& name) {
  const std::string full = module + "." + name;
  if (full != "collections.OrderedDict" && full != "torch._utils._rebuild_tensor_v2" &&
      full != "torch._utils._rebuild_parameter" &&
      full != "torch._utils._rebuild_parameter_with_state" &&
      !(module == "torch" && name.ends_with("Storage"))) {
    throw InputError(
        "{} holds code: it refers to {}, which is not a tensor. mgc runs nothing from "
        "a checkpoint; save a plain state dict or safetensors.",
        source_, full);
  }
  push({Kind::global, 0, full, {}});
}

void Pickle::push_call() {
  Value call = make(Kind::call, pop(2));
  const bool dictionary = item(call, 0, Kind::global).text == "collections.OrderedDict";
  push(dictionary ? make(Kind::dictionary) : std::move(call));
}

size_t Pickle::top() {
  if (stack_.empty()) fail("an entry is incomplete");
  return stack_.back();
}

std::vector<size_t> Pickle::pop(size_t count) {
  if (count > stack_.size()) fail("an entry is incomplete");
  std::vector<size_t> items(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
  stack_.resize(stack_.size() - count);
  return items;
}

std::vector<size_t> Pickle::pop_to_mark() {
  if (marks_.empty() || marks_.back() > stack_.size()) fail("an entry is incomplete");
  const size_t count = stack_.size() - marks_.back();
  marks_.pop_back();
  return pop(count);
}

void Pickle::extend(Kind kind, const std::vector<size_t>& items) {
  Value& container = values_[top()];
  if (container.kind != kind) fail("an entry has the wrong type");
  container.items.insert(container.items.end(), items.begin(), items.end());
}

void Pickle::remember(uint64_t slot) {
  memo_[slot] = top();
}

void Pickle::recall(uint64_t slot) {
  const auto found = memo_.find(slot);
  if (found == memo_.end()) fail("it refers to an entry that it does not hold");
  stack_.push_back(found->second);
}

}  // namespace mgc
