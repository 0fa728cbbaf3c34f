#pragma once

#include <functional>
#include <future>
#include <vector>

namespace mgc {

/// Results that are asked for in order, while the next ones are made in threads of their own.
template <typename Result>
class Ahead {
 public:
  /// With one `at_once`, each is made when it is asked for, by the thread that asks.
  Ahead(size_t count, size_t at_once, std::function<Result(size_t)> make)
      : count_(count), at_once_(at_once), make_(std::move(make)) {}

  Result take(size_t index) {
    if (at_once_ <= 1) return make_(index);
    while (started_.size() < std::min(count_, index + at_once_))
      started_.push_back(std::async(std::launch::async, make_, started_.size()));
    return started_[index].get();
  }

 private:
  size_t count_;
  size_t at_once_;
  std::function<Result(size_t)> make_;
  std::vector<std::future<Result>> started_;
};

}  // namespace mgc
