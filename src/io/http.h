#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <stdexcept>
#include <string>

namespace mgc {

/// The server could not be reached, or the transfer broke off.
class NetworkError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct HttpRequest {
  std::string url;
  std::string bearer_token;
  /// Asks for the content from this byte on.
  uint64_t first_byte = 0;
  /// Takes a successful reply's content and its position in the file. Without it, this is a HEAD.
  std::function<void(uint64_t, std::span<const std::byte>)> receive;
};

struct HttpReply {
  int64_t status = 0;
  /// Names are in lower case.
  std::map<std::string, std::string> headers;
  /// Where a redirect points, as a whole URL.
  std::string redirect;
};

/// One exchange, through the proxies that the environment names. It follows no redirect: the
/// caller decides which address may see the token.
HttpReply http_exchange(const HttpRequest& request);

}  // namespace mgc
