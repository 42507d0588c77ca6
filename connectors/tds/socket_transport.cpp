#include "connectors/tds/socket_transport.hpp"

#include <openssl/ssl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <thread>
#include <utility>

namespace weir::connectors {

using tsql::wire::Hangup;

SocketTransport::SocketTransport(File socket, SSL_CTX& tls, const std::stop_token& stop)
    : socket_(std::move(socket)),
      tls_(tls),
      encryption_(nullptr, SSL_free),
      deadline_(std::chrono::steady_clock::now() + std::chrono::seconds(30)),
      on_stop_(stop, [this] { ::shutdown(socket_.descriptor(), SHUT_RDWR); }) {}

SocketTransport::~SocketTransport() = default;

std::size_t SocketTransport::receive_some(char* buffer, std::size_t size) {
  if (deadline_) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(*deadline_ - std::chrono::steady_clock::now());
    pollfd readable{socket_.descriptor(), POLLIN};
    if (left.count() <= 0 || ::poll(&readable, 1, static_cast<int>(left.count())) == 0)
      throw Hangup();
  }
  const ssize_t count = ::recv(socket_.descriptor(), buffer, size, 0);
  if (count < 0 && errno == EINTR) return 0;
  if (count <= 0) throw Hangup();
  return static_cast<std::size_t>(count);
}

void SocketTransport::send_all(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket_.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) throw Hangup();
    bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
}

std::string SocketTransport::take_encrypted() {
  BIO* output = SSL_get_wbio(encryption_.get());
  std::string bytes(BIO_ctrl_pending(output), '\0');
  BIO_read(output, bytes.data(), static_cast<int>(bytes.size()));
  return bytes;
}

void SocketTransport::read(char* buffer, std::size_t size) {
  for (std::size_t count = 0; size > 0; buffer += count, size -= count) {
    if (!is_encrypted_) {
      count = receive_some(buffer, size);
    } else if (const int result = SSL_read_ex(encryption_.get(), buffer, size, &count);
               result != 1) {
      if (SSL_get_error(encryption_.get(), result) != SSL_ERROR_WANT_READ) throw Hangup();
      std::array<char, 16 << 10> received{};
      BIO_write(SSL_get_rbio(encryption_.get()), received.data(),
                static_cast<int>(receive_some(received.data(), received.size())));
      count = 0;
    }
  }
}

void SocketTransport::write(std::string_view bytes) {
  if (!is_encrypted_) return send_all(bytes);
  if (SSL_write(encryption_.get(), bytes.data(), static_cast<int>(bytes.size())) <= 0)
    throw Hangup();
  send_all(take_encrypted());
}

void SocketTransport::start_encrypting(const std::function<std::string()>& receive,
                                       const std::function<void(std::string_view)>& send) {
  encryption_.reset(SSL_new(&tls_));
  SSL_set_bio(encryption_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  while (true) {
    const int result = SSL_accept(encryption_.get());
    const bool wants_more = SSL_get_error(encryption_.get(), result) == SSL_ERROR_WANT_READ;
    if (const std::string reply = take_encrypted(); !reply.empty()) send(reply);
    if (result == 1) break;
    if (!wants_more) throw Hangup();

    const std::string received = receive();
    BIO_write(SSL_get_rbio(encryption_.get()), received.data(), static_cast<int>(received.size()));
  }
  is_encrypted_ = true;
}

void SocketTransport::watch_during(const std::function<void(const std::stop_token&)>& work) {
  const std::stop_source stop;
  const bool has_more = is_encrypted_ && (SSL_has_pending(encryption_.get()) != 0 ||
                                          BIO_ctrl_pending(SSL_get_rbio(encryption_.get())) > 0);
  if (has_more) stop.request_stop();

  const File finished(::eventfd(0, EFD_CLOEXEC), "");
  if (finished.descriptor() < 0) throw Hangup();
  const std::jthread watcher([&](const std::stop_token& is_done) {
    const std::stop_callback wake(is_done, [&] { ::eventfd_write(finished.descriptor(), 1); });
    std::array<pollfd, 2> either = {pollfd{socket_.descriptor(), POLLIN},
                                    pollfd{finished.descriptor(), POLLIN}};
    while (::poll(either.data(), either.size(), -1) < 0 && errno == EINTR) {
    }
    if (either[1].revents == 0) stop.request_stop();
  });
  work(stop.get_token());
}

}  // namespace weir::connectors
