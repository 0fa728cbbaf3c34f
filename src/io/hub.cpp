// The cache's layout and the hub's headers are those of huggingface_hub's file_download.py.

#include "mgc/io/hub.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <regex>
#include <thread>

#include "io/http.h"
#include "mgc/core/error.h"
#include "mgc/core/handle.h"
#include "mgc/core/log.h"
#include "mgc/core/progress.h"
#include "mgc/core/text.h"

namespace mgc {

struct HubRepository::RemoteFile {
  std::string commit;
  /// SHA-256 of a large file, or Git's SHA-1 of a small one. It is also the blob's name.
  std::string checksum;
  uint64_t size = 0;
};

namespace {

constexpr size_t sha1_digits = 40;
constexpr size_t sha256_digits = 64;

// A leading ~/ is the home folder.
std::optional<fs::path> path_variable(const char* name) {
  const auto value = environment_variable(name);
  if (!value) return std::nullopt;
  if (!value->starts_with("~/")) return *value;
  return environment_variable("HOME").value_or(".") + value->substr(1);
}

fs::path hub_home() {
  const fs::path cache =
      path_variable("XDG_CACHE_HOME").value_or(path_variable("HOME").value_or(".") / ".cache");
  return path_variable("HF_HOME").value_or(cache / "huggingface");
}

std::string endpoint() {
  const std::string url = environment_variable("HF_ENDPOINT").value_or("https://huggingface.co");
  return url.substr(0, url.find_last_not_of('/') + 1);
}

std::string token() {
  std::string text = environment_variable("HF_TOKEN")
                         .value_or(environment_variable("HUGGING_FACE_HUB_TOKEN").value_or(""));
  const fs::path saved = path_variable("HF_TOKEN_PATH").value_or(hub_home() / "token");
  std::error_code unreadable;
  if (text.empty() && fs::is_regular_file(saved, unreadable)) text = read_file(saved, 10'000);
  return std::string(trim(text));
}

bool is_hex(const std::string& text, size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// The server asks to be left alone for a while.
struct RateLimited : NetworkError {
  explicit RateLimited(int seconds)
      : NetworkError("the hub limits the rate of requests"), seconds(seconds) {}
  int seconds;
};

// From `RateLimit: "api";r=0;t=55`, or from `Retry-After: 120`. The second may also be a date.
std::optional<int> seconds_to_wait(HttpReply& reply) {
  static const std::regex reset(R"(;\s*t\s*=\s*(\d{1,9}))");
  std::smatch match;
  const std::string limit = reply.headers["ratelimit"].substr(0, 200);
  if (reply.status == 429 && std::regex_search(limit, match, reset))
    return parse_number<int>(match.str(1));
  return parse_number<int>(reply.headers["retry-after"]);
}

// Follows redirects until `enough` accepts a reply. Only the hub itself ever sees the token.
HttpReply follow(HttpRequest request, const std::function<bool(HttpReply&)>& enough) {
  std::string own_token = token();
  for (int hops = 0; hops < 10; ++hops) {
    request.bearer_token = request.url.starts_with(endpoint() + "/") ? own_token : "";
    HttpReply reply = http_exchange(request);
    // The hub refuses an expired token even for a public file.
    if (reply.status == 401 && !request.bearer_token.empty()) {
      own_token.clear();
      continue;
    }
    if (const std::optional<int> seconds = seconds_to_wait(reply);
        reply.status == 429 || (reply.status == 503 && seconds))
      throw RateLimited(seconds.value_or(0));
    if (enough(reply) || reply.redirect.empty()) return reply;
    request.url = reply.redirect;
  }
  throw NetworkError("Too many redirects");
}

// Repeats `attempt` after failures that may pass, for as long as `advanced` reports headway.
void with_retries(const std::string& what, const std::function<void()>& attempt,
                  const std::function<bool()>& advanced) {
  // The hub counts requests in windows of five minutes.
  constexpr int64_t longest_wait = 900;
  for (int64_t failures = 0, waited = 0;;) {
    try {
      return attempt();
    } catch (const RateLimited& limit) {
      const int64_t seconds =
          limit.seconds > 0 ? limit.seconds : std::clamp<int64_t>(waited, 1, 60);
      waited += seconds;
      if (waited > longest_wait) {
        throw NetworkError(
            fmt::format("cannot download {}: {}, for longer than {}. Try again later, or set "
                        "HF_TOKEN, with which "
                        "the limit is higher.",
                        what, limit.what(), format_duration(longest_wait)));
      }
      log_info("{}; waiting {} s to download {}", limit.what(), seconds, what);
      std::this_thread::sleep_for(std::chrono::seconds(seconds));
    } catch (const NetworkError& error) {
      failures = advanced() ? 0 : failures + 1;
      if (failures == 3) {
        throw NetworkError(fmt::format(
            "cannot download {}: {}. Check the network, the proxy settings and HF_ENDPOINT; for a "
            "machine with no network, run `mgc fetch` on one that shares its HF_HOME.",
            what, error.what()));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(500 * failures));
    }
  }
}

void require_success(const HttpReply& reply) {
  if (reply.status >= 400) throw NetworkError(fmt::format("the server answered {}", reply.status));
}

// Each download has a file of its own, since locks may keep no other process out. It takes over
// one whose process has ended, or that has not grown for longer than a transfer may stall.
fs::path claim_partial_file(const fs::path& blob) {
  static std::atomic<int> counter = 0;
  const std::string prefix = blob.filename().string() + ".";
  fs::path own = fmt::format("{}.{}-{}.incomplete", blob.string(), process_mark(), counter++);
  std::error_code taken;
  for (const fs::path& other : fs::directory_iterator(blob.parent_path())) {
    const std::string name = other.filename().string();
    if (!name.starts_with(prefix) || !name.ends_with(".incomplete")) continue;
    const auto age = fs::file_time_type::clock::now() - fs::last_write_time(other, taken);
    if (taken || (!has_ended(name.substr(prefix.size())) && age < std::chrono::minutes(30)))
      continue;
    if (fs::rename(other, own, taken); !taken) break;
  }
  return own;
}

bool has_size(const fs::path& file, uint64_t size) {
  std::error_code absent;
  return fs::file_size(file, absent) == size;
}

// By renaming, so that a reader never finds the place empty.
void place_in_snapshot(const fs::path& blob, const fs::path& link) {
  fs::create_directories(link.parent_path());
  const fs::path fresh =
      link.parent_path() / fmt::format(".{}.{}", link.filename().string(), process_mark());
  std::error_code error;
  fs::create_symlink(blob.lexically_relative(link.parent_path()), fresh, error);
  // On a file system without links, the snapshot holds the file itself.
  fs::rename(error ? blob : fresh, link, error);
  if (error && !fs::exists(link)) throw std::system_error(error, "cannot write " + link.string());
}

bool matches_checksum(const fs::path& path, const std::string& checksum) {
  const InputFile file(path);
  const Handle<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  const bool git_blob = checksum.size() == sha1_digits;
  EVP_DigestInit_ex(context.get(), git_blob ? EVP_sha1() : EVP_sha256(), nullptr);
  if (git_blob) {
    const std::string header = fmt::format("blob {}", file.size());
    EVP_DigestUpdate(context.get(), header.c_str(), header.size() + 1);
  }
  file.scan([&](auto piece) { EVP_DigestUpdate(context.get(), piece.data(), piece.size()); });
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  EVP_DigestFinal_ex(context.get(), digest.data(), &size);
  std::string digits;
  for (const unsigned char byte : std::span(digest).first(size))
    digits += fmt::format("{:02x}", byte);
  return digits == checksum;
}

}  // namespace

HubRepository::HubRepository(Kind kind, std::string id, std::string revision)
    : kind_(kind), id_(std::move(id)), revision_(std::move(revision)) {
  if (!is_valid_id(id_) || !is_contained_name(revision_)) {
    throw InputError("{}@{} is not a repository and revision on the hub.", id_, revision_);
  }
  const std::vector<std::string> parts = split(id_, '/');
  folder_ = cache_folder() / fmt::format("{}--{}--{}", kind_ == Kind::model ? "models" : "datasets",
                                         parts[0], parts[1]);
}

fs::path HubRepository::cache_folder() {
  return path_variable("HF_HUB_CACHE")
      .value_or(path_variable("HUGGINGFACE_HUB_CACHE").value_or(hub_home() / "hub"));
}

std::map<std::string, uint64_t> HubRepository::cache_sizes() {
  std::map<std::string, uint64_t> sizes;
  std::error_code unreadable;
  for (const fs::directory_entry& repository : fs::directory_iterator(cache_folder(), unreadable)) {
    static const std::regex kind_and_owner("^[a-z]+--(.+?)--");
    const std::string name =
        std::regex_replace(repository.path().filename().string(), kind_and_owner, "$1/");
    for (const fs::directory_entry& blob :
         fs::directory_iterator(repository.path() / "blobs", unreadable))
      sizes[name] += blob.is_regular_file() ? blob.file_size() : 0;
  }
  return sizes;
}

bool HubRepository::is_valid_id(const std::string& id) {
  static const std::regex pattern(R"(\w[\w.-]*/\w[\w.-]*)");
  return id.size() <= 200 && std::regex_match(id, pattern);
}

bool HubRepository::offline() {
  const std::string value =
      lower(environment_variable("HF_HUB_OFFLINE")
                .value_or(environment_variable("TRANSFORMERS_OFFLINE").value_or("")));
  return value == "1" || value == "true" || value == "yes" || value == "on";
}

std::optional<fs::path> HubRepository::cached(const std::string& name) {
  if (commit_.empty()) {
    const fs::path reference = folder_ / "refs" / revision_;
    commit_ =
        fs::is_regular_file(reference) ? std::string(trim(read_file(reference, 1000))) : revision_;
  }
  fs::path path = folder_ / "snapshots" / commit_ / name;
  if (!fs::is_regular_file(path)) return std::nullopt;
  return path;
}

std::string HubRepository::url(const std::string& name) const {
  static const std::regex slash("/");
  return fmt::format("{}/{}{}/resolve/{}/{}", endpoint(), kind_ == Kind::dataset ? "datasets/" : "",
                     id_, pinned_ ? commit_ : std::regex_replace(revision_, slash, "%2F"), name);
}

std::optional<HubRepository::RemoteFile> HubRepository::look_up(const std::string& name) const {
  // A large file's facts come with the redirect to its storage; a small one's with the file.
  RemoteFile remote;
  HttpReply reply = follow({url(name), "", 0, nullptr}, [&](HttpReply& hop) {
    if (remote.commit.empty()) remote.commit = hop.headers["x-repo-commit"];
    return hop.headers.contains("x-linked-etag") && hop.headers.contains("x-linked-size");
  });
  if (reply.status == 401 || reply.status == 403) {
    throw InputError(
        "the hub does not offer {} (it answered {}). Check the name; a private or "
        "gated repository needs a valid HF_TOKEN.{}",
        id_, reply.status, token().empty() ? "" : " The present token may have expired.");
  }
  if (reply.status == 404) return std::nullopt;
  require_success(reply);
  const bool linked = reply.headers.contains("x-linked-size");
  std::string etag =
      reply.headers[reply.headers.contains("x-linked-etag") ? "x-linked-etag" : "etag"];
  std::erase(etag, '"');
  remote.checksum = etag.starts_with("W/") ? etag.substr(2) : etag;
  const auto size =
      parse_number<uint64_t>(reply.headers[linked ? "x-linked-size" : "content-length"]);
  if (!size || !is_hex(remote.commit, sha1_digits) ||
      !(is_hex(remote.checksum, sha1_digits) || is_hex(remote.checksum, sha256_digits))) {
    throw std::runtime_error(
        fmt::format("the server gave no commit, size and checksum for {} of {}. Check HF_ENDPOINT.",
                    name, id_));
  }
  remote.size = *size;
  return remote;
}

void HubRepository::download_blob(const std::string& name, const RemoteFile& remote,
                                  const fs::path& blob) const {
  const std::string what = fmt::format("{} of {}", name, id_);
  const fs::path partial = claim_partial_file(blob);
  const Descriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (file.number() < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + partial.string());
  }
  // Only bytes left by an earlier run earn a second try when the checksum fails.
  for (bool inherited = fs::file_size(partial) > 0;; inherited = false) {
    uint64_t have = std::min<uint64_t>(fs::file_size(partial), remote.size);
    require_disk_space(blob.parent_path(), remote.size - have, what);
    log_info("{} {} ({})", have > 0 ? "resuming" : "downloading", what, format_bytes(remote.size));
    Progress progress("downloading", static_cast<int64_t>(remote.size - have));
    const auto receive = [&](uint64_t offset, std::span<const std::byte> bytes) {
      const uint64_t end = offset + bytes.size();
      if (end > remote.size) throw NetworkError("the server sent more than it announced");
      write_bytes(file, offset, bytes, partial);
      if (end > have) progress.advance(static_cast<int64_t>(end - std::exchange(have, end)));
    };
    const auto attempt = [&] {
      if (have == remote.size) return;
      require_success(follow({url(name), "", have, receive}, [](HttpReply&) { return false; }));
      if (have < remote.size) throw NetworkError("the transfer ended early");
    };
    uint64_t before = have;
    with_retries(what, attempt, [&] { return std::exchange(before, have) < have; });
    if (matches_checksum(partial, remote.checksum)) break;
    fs::resize_file(partial, 0);
    if (!inherited) {
      throw std::runtime_error(what + " does not match its checksum and was discarded. Try again.");
    }
  }
  fdatasync(file.number());
  fs::rename(partial, blob);
}

std::optional<fs::path> HubRepository::download(const std::string& name) {
  if (offline()) {
    throw InputError(
        "{} is not in the cache ({}), and HF_HUB_OFFLINE is set, or TRANSFORMERS_OFFLINE. Run `mgc "
        "fetch` on a "
        "machine with a network.",
        id_, folder_.parent_path().string());
  }
  std::optional<RemoteFile> remote;
  with_retries(id_, [&] { remote = look_up(name); }, [] { return false; });
  if (!remote) return std::nullopt;
  if (!pinned_) commit_ = remote->commit;
  pinned_ = true;

  fs::path link = folder_ / "snapshots" / commit_ / name;
  const fs::path blob = folder_ / "blobs" / remote->checksum;
  if (has_size(link, remote->size)) return link;
  std::error_code error;
  fs::create_directories(blob.parent_path(), error);
  if (error || access(blob.parent_path().c_str(), W_OK) != 0) {
    throw InputError(
        "the cache {} lacks {} of {}, and cannot be written ({}). Set HF_HUB_CACHE to a folder of "
        "your own.",
        cache_folder().string(), name, id_, error ? error.message() : std::strerror(errno));
  }
  std::optional<FileLock> lock;
  try {
    lock.emplace(cache_folder() / ".locks" / folder_.filename() / (remote->checksum + ".lock"));
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): it may be another user's
  }
  if (has_size(link, remote->size)) return link;
  if (!has_size(blob, remote->size)) download_blob(name, *remote, blob);
  place_in_snapshot(blob, link);
  return link;
}

void HubRepository::record_revision() const {
  const fs::path reference = folder_ / "refs" / revision_;
  if (!pinned_ || revision_ == commit_ ||
      (fs::is_regular_file(reference) && trim(read_file(reference, 1000)) == commit_))
    return;
  try {
    write_file(reference, commit_);
  } catch (const std::system_error& error) {
    if (is_disk_full(error)) throw;
    log_warning("{}. To use these files, give the model as {}@{}", error.what(), id_, commit_);
  }
}

}  // namespace mgc
