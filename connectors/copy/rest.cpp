#include "connectors/copy/rest.hpp"

#include <fcntl.h>

#include "connectors/copy/additional_columns.hpp"
#include "connectors/http/authentication.hpp"
#include "connectors/http/pagination.hpp"
#include "connectors/rows/json_rows.hpp"
#include "core/credentials.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"

namespace weir::connectors {
namespace {

constexpr Ticks default_timeout = 100 * ticks_per_second;

// Older datasets hold the request's settings themselves.
Properties settings_of(const Endpoint& endpoint) {
  Object merged = endpoint.dataset.properties.value().object();
  for (const auto& [key, value] : endpoint.settings.value().object()) merged.set(key, value);
  return Properties(std::move(merged));
}

HttpRequest model_request(Transfer& transfer, const Service& service, const Properties& settings,
                          std::string_view methods) {
  HttpRequest request = request_to(service, transfer.connections, transfer.stop, transfer.reporter);
  const Headers credentials = request.headers;
  add_headers(request, settings, "additionalHeaders", transfer.connections);
  for (const auto& [name, value] : credentials) set_header(request.headers, name, value);
  request.method = settings.choice("requestMethod", methods);
  request.timeout =
      settings.timespan("httpRequestTimeout", settings.timespan("requestTimeout", default_timeout));
  request.response_limit = max_record_bytes;
  if (request.method == "GET") return request;
  request.body = to_text(settings["requestBody"]);
  if (header_value(request.headers, "Content-Type").empty())
    set_header(request.headers, "Content-Type", "application/json");
  return request;
}

// Sends requests to a RestService, and gets a new token if the one it has runs out on the way.
class RestClient {
public:
  RestClient(Transfer& transfer, Service service)
      : transfer_(transfer),
        service_(std::move(service)),
        client_(transfer.connections.config(), transfer.stop) {}

  HttpResponse send(HttpRequest request, const char* failure_code) {
    // A server may say them back.
    for (const std::string_view credential : credentials_in(request.url.text)) {
      if (credential.size() >= 8) transfer_.connections.mask(std::string(credential));
    }
    const bool has_token =
        header_value(request.headers, "Authorization").starts_with("Bearer ") &&
        iequals(service_.properties.text("authenticationType"), "OAuth2ClientCredential");
    if (has_token && !renewed_.empty()) set_header(request.headers, "Authorization", renewed_);
    HttpResponse response = client_.send_patiently(request);
    if (response.status == 401 && has_token && has_succeeded_) {
      renewed_ = header_value(
          request_to(service_, transfer_.connections, transfer_.stop, transfer_.reporter).headers,
          "Authorization");
      set_header(request.headers, "Authorization", renewed_);
      response = client_.send_patiently(request);
    }
    if (!response.succeeded()) throw call_failed(failure_code, response);
    has_succeeded_ = true;
    return response;
  }

private:
  Transfer& transfer_;
  Service service_;
  HttpClient client_;
  std::string renewed_;
  bool has_succeeded_ = false;
};

class RestSource final : public Source {
public:
  RestSource(Transfer& transfer, const Endpoint& endpoint)
      : transfer_(transfer), service_(endpoint.dataset.service), settings_(settings_of(endpoint)) {}

  [[nodiscard]] bool has_documents() const override { return true; }

  void read(const Shape& shape, RowSink& sink) override {
    const AdditionalColumns widened(settings_, sink);
    // Pages that are to be read twice are asked for once, and kept on disk.
    std::optional<File> kept;
    tabulate(
        [&](const TakeDocument& take, const std::function<void()>& /*end_of_file*/) {
          if (kept) return replay(*kept, take);
          if (!shape.whole) kept = scratch_file();
          fetch([&](const Value& record) {
            const Value document = widened.added_to(record);
            if (kept) kept->write(to_json(Array{document}) + "\n");
            return take(document);
          });
        },
        shape, transfer_.reporter, sink);
  }

private:
  void replay(const File& kept, const TakeDocument& take) const {
    make_json_format({}, {}, transfer_.reporter)
        ->read_documents(*read_file(File(kept.alias(), O_RDONLY)), take);
  }

  [[nodiscard]] Value parse_page(const HttpResponse& response) const {
    const std::string text = response.text();
    try {
      return trim(text).empty() ? Value() : parse_record(text, transfer_.reporter);
    } catch (const Error& error) {
      if (error.code == data_loss) throw in_file(error, response.url.origin() + response.url.path);
      throw Error("JsonInvalidDataFormat",
                  cat("The response of ", response.url.origin(), response.url.path,
                      " is not JSON. ", error.message),
                  "a REST source reads only JSON; for other formats, use an HTTP linked service");
    }
  }

  void fetch(const TakeDocument& take) {
    HttpRequest model = model_request(transfer_, service_, settings_, "GET POST");
    set_header(model.headers, "Accept", "application/json");
    Paginator pages(settings_.child("paginationRules"), model,
                    address_of(service_, settings_.text("relativeUrl")));
    const Ticks interval = settings_.timespan("requestInterval", ticks_per_second);
    RestClient client(transfer_, service_);
    for (bool first = true; const auto request = pages.next_request(); first = false) {
      if (!first && !transfer_.connections.config().skips_pauses)
        sleep_thread(interval, transfer_.stop);
      const HttpResponse response = client.send(*request, "RestSourceCallFailed");
      transfer_.bytes_read += std::ssize(response.body);
      transfer_.on_progress();
      const Value body = parse_page(response);
      for (const Value& record :
           body.is_array() || body.is_null() ? std::span(body.array()) : std::span(&body, 1)) {
        if (!take(record)) return;
      }
      pages.observe(response, body);
    }
    if (const auto unread = pages.sign_of_more())
      transfer_.reporter.lose(Loss::PagesUnread, *unread);
  }

  Transfer& transfer_;
  Service service_;
  Properties settings_;
};

class RestSink final : public RowWriter {
public:
  RestSink(Transfer& transfer, const Endpoint& endpoint)
      : transfer_(transfer), client_(transfer, endpoint.dataset.service) {
    const Properties settings = settings_of(endpoint);
    if (settings.choice("httpCompressionType", "none gzip") != "none")
      settings.refuse("httpCompressionType");
    request_ = model_request(transfer, endpoint.dataset.service, settings, "POST PUT PATCH");
    request_.move_to(
        Url::parse(address_of(endpoint.dataset.service, settings.text("relativeUrl"))));
    batch_size_ = settings.integer("writeBatchSize", 10'000, 1, 1'000'000'000);
    interval_ = settings["requestInterval"].string().contains(':')
                    ? settings.timespan("requestInterval", 0)
                    : settings.integer("requestInterval", 10, 0, 60'000) * ticks_per_millisecond;
  }

  void begin(const Schema& schema) override { schema_ = schema; }

  bool write(const Batch& batch) override {
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      body_.append(waiting_ == 0 ? "[" : ",").append(to_json(row_json(schema_, batch, row)));
      if (++waiting_ == batch_size_ || body_.size() >= max_record_bytes) commit();
    }
    return true;
  }

  // What has been sent cannot be taken back, so each request commits its own rows.
  void commit() override {
    if (waiting_ == 0) return;
    if (std::exchange(has_sent_, true) && !transfer_.connections.config().skips_pauses)
      sleep_thread(interval_, transfer_.stop);
    request_.body = std::exchange(body_, {}) + "]";
    client_.send(request_, "RestSinkCallFailed");
    transfer_.bytes_written += std::ssize(*request_.body);
    transfer_.rows_committed += std::exchange(waiting_, 0);
  }

private:
  Transfer& transfer_;
  RestClient client_;
  HttpRequest request_;
  std::int64_t batch_size_;
  Ticks interval_;
  Schema schema_;
  std::string body_;
  std::int64_t waiting_ = 0;
  bool has_sent_ = false;
};

}  // namespace

std::unique_ptr<Source> open_rest_source(Transfer& transfer, const Endpoint& endpoint) {
  return std::make_unique<RestSource>(transfer, endpoint);
}

std::unique_ptr<RowWriter> open_rest_sink(Transfer& transfer, const Endpoint& endpoint) {
  return std::make_unique<RestSink>(transfer, endpoint);
}

SelectedFile download(Transfer& transfer, const Endpoint& endpoint) {
  const Service& service = endpoint.dataset.service;
  HttpRequest request =
      model_request(transfer, service, endpoint.settings.child("storeSettings"), "GET POST");
  request.move_to(Url::parse(
      address_of(service, endpoint.dataset.properties.child("location").text("relativeUrl"))));
  const auto bytes = std::make_shared<File>(scratch_file());
  SelectedFile file;
  request.on_body = [&](std::string_view chunk) {
    bytes->write(chunk);
    file.size += std::ssize(chunk);
  };
  file.path = join_path({percent_decode(request.url.path)});
  if (file.path.empty()) file.path = request.url.host;
  HttpResponse response;
  try {
    response = HttpClient(transfer.connections.config(), transfer.stop).send_patiently(request);
  } catch (const Error& error) {
    throw in_file(error, file.path);
  }
  if (!response.succeeded()) throw call_failed("HttpFileFailedToRead", response);
  file.relative = file.name();
  file.open = [bytes] { return read_file(File(bytes->alias(), O_RDONLY)); };
  return file;
}

}  // namespace weir::connectors
