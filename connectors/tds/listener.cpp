#include "connectors/tds/listener.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <cstring>
#include <list>
#include <thread>
#include <utility>

#include "connectors/databases/tsql_surroundings.hpp"
#include "connectors/tds/socket_transport.hpp"
#include "connectors/tds/tls.hpp"
#include "tsql/wire/conversation.hpp"

namespace weir::connectors {
namespace {

constexpr std::size_t most_clients = 200;

void switch_on(const File& socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket.descriptor(), level, option, &on, sizeof on);
}

struct Client {
  std::atomic<bool> has_left = false;
  std::jthread thread;
};

}  // namespace

TdsListener::TdsListener(Options options)
    : options_(std::move(options)), tls_(server_tls(options_.certificate, options_.key)) {
  const auto fail = [&](const char* reason) {
    throw Error("CannotListen",
                cat("Could not listen on ", options_.host, ":", options_.port, ": ", reason, "."));
  };
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV,
                        .ai_family = options_.host == "localhost" ? AF_INET : AF_UNSPEC,
                        .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int fault =
          ::getaddrinfo(options_.host.c_str(), options_.port.c_str(), &wanted, &found))
    fail(::gai_strerror(fault));
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owned(found, ::freeaddrinfo);

  socket_ = File(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), "");
  switch_on(socket_, SOL_SOCKET, SO_REUSEADDR);
  const int descriptor = socket_.descriptor();
  if (::bind(descriptor, found->ai_addr, found->ai_addrlen) != 0 ||
      ::listen(descriptor, SOMAXCONN) != 0)
    fail(std::strerror(errno));

  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  ::getsockname(descriptor, found->ai_addr, &found->ai_addrlen);
  ::getnameinfo(found->ai_addr, found->ai_addrlen, host.data(), host.size(), port.data(),
                port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  const std::string_view number = host.data();
  is_loopback_ = number.starts_with("127.") || number == "::1";
  address_ =
      cat(number.contains(':') ? cat("[", number, "]") : std::string(number), ":", port.data());
}

void TdsListener::serve(const EmbeddedSettings& database,
                        const std::function<void(const Error&)>& on_fault) {
  const tsql::wire::Offer offer{options_.password, options_.service,
                                !is_loopback_ || !options_.certificate.empty(),
                                [&] { return open_tsql_session(database); }};
  const std::stop_callback on_stop(database.stop,
                                   [&] { ::shutdown(socket_.descriptor(), SHUT_RDWR); });

  std::list<Client> clients;
  while (!database.stop.stop_requested()) {
    File socket(::accept4(socket_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC), "");
    clients.remove_if([](const Client& client) { return client.has_left.load(); });
    // With no descriptor to spare, accepting again at once would spin.
    if (socket.descriptor() < 0) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (socket.descriptor() < 0 || clients.size() >= most_clients) continue;

    switch_on(socket, IPPROTO_TCP, TCP_NODELAY);
    switch_on(socket, SOL_SOCKET, SO_KEEPALIVE);
    Client& client = clients.emplace_back();
    client.thread = std::jthread(
        [&, own = &client, socket = std::move(socket)](const std::stop_token& stop) mutable {
          try {
            SocketTransport transport(std::move(socket), *tls_, stop);
            tsql::wire::converse(transport, offer);
          } catch (...) {
            on_fault(current_error());
          }
          own->has_left = true;
        });
  }
  // All at once, since one may be waiting for another's lock.
  for (Client& client : clients) client.thread.request_stop();
}

}  // namespace weir::connectors
