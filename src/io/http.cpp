#include "io/http.h"

#include <curl/curl.h>

#include <exception>

#include "mgc/core/handle.h"
#include "mgc/core/text.h"
#include "mgc/io/certificates.h"

namespace mgc {
namespace {

std::string trusted_certificates;

struct Transfer {
  const HttpRequest& request;
  CURL* curl;
  HttpReply reply;
  uint64_t received = 0;
  std::exception_ptr error;
};

int64_t status_of(CURL* curl) {
  long status = 0;  // NOLINT(google-runtime-int): libcurl's type
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return status;
}

size_t on_header(char* data, size_t /*one*/, size_t size, Transfer* transfer) {
  const std::string_view line(data, size);
  if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    transfer->reply.headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  return size;
}

size_t on_content(char* data, size_t /*one*/, size_t size, Transfer* transfer) {
  const int64_t status = status_of(transfer->curl);
  if (status != 200 && status != 206) return size;
  try {
    // A server that ignores the range answers 200, and starts from the beginning.
    const uint64_t start = status == 206 ? transfer->request.first_byte : 0;
    transfer->request.receive(start + transfer->received, std::as_bytes(std::span(data, size)));
    transfer->received += size;
    return size;
  } catch (...) {  // an exception must not cross libcurl's frames
    transfer->error = std::current_exception();
    return 0;
  }
}

}  // namespace

void trust_certificates(const std::filesystem::path& file) {
  trusted_certificates = file;
}

HttpReply http_exchange(const HttpRequest& request) {
  const Handle<CURL, curl_easy_cleanup> owner(curl_easy_init());
  CURL* curl = owner.get();
  if (curl == nullptr) throw NetworkError("libcurl cannot start");
  Transfer transfer{request, curl, {}, 0, nullptr};
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "mgc/" MGC_VERSION);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 20L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 300L);
  curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_content);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOBODY, request.receive ? 0L : 1L);
  const std::string certificates =
      environment_variable("SSL_CERT_FILE").value_or(trusted_certificates);
  if (!certificates.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, certificates.c_str());
  if (!request.bearer_token.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request.bearer_token.c_str());
  }
  if (request.first_byte > 0) {
    curl_easy_setopt(curl, CURLOPT_RANGE, (std::to_string(request.first_byte) + "-").c_str());
  }

  const CURLcode code = curl_easy_perform(curl);
  if (transfer.error) std::rethrow_exception(transfer.error);
  // The general message: the detailed one can quote a proxy's password or a signed URL.
  if (code != CURLE_OK) throw NetworkError(curl_easy_strerror(code));
  transfer.reply.status = status_of(curl);
  const char* redirect = nullptr;
  curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &redirect);
  if (redirect != nullptr) transfer.reply.redirect = redirect;
  return transfer.reply;
}

}  // namespace mgc
