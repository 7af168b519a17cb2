#pragma once
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

// A small HTTP server on loopback, which answers as a test says or passes a request on to another port there.
namespace test {

inline sockaddr_in loopback_address(int port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(port));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return address;
}

/// A socket that listens, and its port.
inline std::pair<int, int> listen_on_free_port() {
  const int socket = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address = loopback_address(0);
  socklen_t size = sizeof address;
  auto* const general = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket, general, size) != 0 || ::listen(socket, 256) != 0 || ::getsockname(socket, general, &size) != 0)
    throw std::runtime_error("cannot listen on loopback");
  return {socket, ntohs(address.sin_port)};
}

inline bool send_all(int socket, std::string_view bytes) {
  for (ssize_t sent = 0; !bytes.empty(); bytes.remove_prefix(static_cast<std::size_t>(sent))) {
    sent = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent <= 0) return false;
  }
  return true;
}

/// Appends what comes next. False at the end.
inline bool receive_more(int socket, std::string& bytes) {
  thread_local std::vector<char> room(std::size_t{256} << 10U);
  const ssize_t got = ::recv(socket, room.data(), room.size(), 0);
  if (got > 0) bytes.append(room.data(), static_cast<std::size_t>(got));
  return got > 0;
}

/// The head of a request or a reply, and as much of its body as came with that.
struct message {
  std::string head;
  std::string body;

  bool receive_head(int socket) {
    while (body.find("\r\n\r\n") == std::string::npos) {
      if (!receive_more(socket, body)) return false;
    }
    head = body.substr(0, body.find("\r\n\r\n") + 2);
    body.erase(0, head.size() + 2);
    return true;
  }
  [[nodiscard]] std::string header(const std::string& name) const {
    const char* const found = ::strcasestr(head.c_str(), ("\r\n" + name + ": ").c_str());
    const std::string_view rest = found != nullptr ? found + name.size() + 4 : "";
    return std::string(rest.substr(0, rest.find('\r')));
  }
  void remove_header(const std::string& name) {
    const char* const found = ::strcasestr(head.c_str(), ("\r\n" + name + ": ").c_str());
    if (found != nullptr)
      head.erase(static_cast<std::size_t>(found - head.c_str()), name.size() + 4 + header(name).size());
  }
  [[nodiscard]] bool has(std::string_view text) const { return head.find(text) != std::string::npos; }
};

struct exchange : message {
  int client = -1;
  bool keeps_connection = true;
  std::size_t bytes_sent = 0;

  /// `headers` each end in CRLF. Only the first `cut_after` bytes of the body are sent.
  void answer(int status, const std::string& text = "", const std::string& headers = "",
              std::size_t cut_after = SIZE_MAX) {
    const std::string start = "HTTP/1.1 " + std::to_string(status) + " \r\n" + headers +
                              "Content-Length: " + std::to_string(text.size()) + "\r\n\r\n";
    keeps_connection = send_all(client, start + text.substr(0, cut_after)) && cut_after >= text.size();
  }

  void reset() {
    const linger at_once{1, 0};
    ::setsockopt(client, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    keeps_connection = false;
  }

  /// Says nothing until the client hangs up.
  void stall() {
    for (std::string ignored; receive_more(client, ignored);) {
    }
    keeps_connection = false;
  }

  /// Passes it on in HTTP/1.0, so that the reply ends with its connection and has no chunks.
  void relay(int port, std::size_t cut_after = SIZE_MAX) {
    const int upstream = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const sockaddr_in address = loopback_address(port);
    remove_header("Connection");
    head.replace(head.find(" HTTP/1.1\r"), 9, " HTTP/1.0");
    message reply;
    keeps_connection = ::connect(upstream, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
                       send_all(upstream, head + "\r\n") && send_all(upstream, body) && reply.receive_head(upstream);
    if (keeps_connection) pass_on(reply, upstream, cut_after);
    ::close(upstream);
  }

private:
  void pass_on(message& reply, int upstream, std::size_t cut_after) {
    if (reply.header("Content-Length").empty()) {
      while (receive_more(upstream, reply.body)) {
      }
      reply.head += "Content-Length: " + std::to_string(reply.body.size()) + "\r\n";
    }
    reply.remove_header("Connection");
    keeps_connection = send_all(client, reply.head.replace(0, 8, "HTTP/1.1") + "\r\n");
    do {
      const std::string_view some = std::string_view(reply.body).substr(0, cut_after - bytes_sent);
      keeps_connection = keeps_connection && send_all(client, some) && some.size() == reply.body.size();
      bytes_sent += some.size();
      reply.body.clear();
    } while (keeps_connection && receive_more(upstream, reply.body));
  }
};

class server {
public:
  using handler = std::function<void(exchange&)>;

  explicit server(handler given) : handler_(std::move(given)) {
    std::tie(listener_, port_) = listen_on_free_port();
    acceptor_ = std::thread([this] { accept_all(); });
  }
  server(const server&) = delete;
  server& operator=(const server&) = delete;
  ~server() {
    ::shutdown(listener_, SHUT_RDWR);
    acceptor_.join();
    hang_up();
    for (std::thread& each : threads_) each.join();
    ::close(listener_);
  }

  [[nodiscard]] std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
  /// The heads of the requests so far.
  [[nodiscard]] std::vector<std::string> log() {
    const std::lock_guard lock(mutex_);
    return log_;
  }

  std::atomic<std::size_t> connections = 0;
  std::atomic<std::size_t> bytes_sent = 0;
  /// The requests that are being handled.
  std::atomic<int> busy = 0;

private:
  void accept_all() {
    for (int client = 0; (client = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0; ++connections) {
      const int on = 1;
      ::setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      const std::lock_guard lock(mutex_);
      clients_.push_back(client);
      threads_.emplace_back([this, client] {
        while (serve(client)) {
        }
        const std::lock_guard leaving(mutex_);
        std::erase(clients_, client);
        ::close(client);
      });
    }
  }

  void hang_up() {
    const std::lock_guard lock(mutex_);
    for (const int client : clients_) ::shutdown(client, SHUT_RDWR);
  }

  bool serve(int client) {
    exchange current;
    current.client = client;
    if (!current.receive_head(client)) return false;
    if (!current.header("Expect").empty()) send_all(client, "HTTP/1.1 100 Continue\r\n\r\n");
    current.remove_header("Expect");
    for (const std::size_t length = std::stoul('0' + current.header("Content-Length")); current.body.size() < length;) {
      if (!receive_more(client, current.body)) return false;
    }
    std::unique_lock lock(mutex_);
    log_.push_back(current.head);
    lock.unlock();
    ++busy;
    handler_(current);
    bytes_sent += current.bytes_sent;
    --busy;
    return current.keeps_connection;
  }

  handler handler_;
  int listener_ = -1;
  int port_ = 0;
  std::mutex mutex_;
  std::vector<std::string> log_;
  std::vector<int> clients_;
  std::vector<std::thread> threads_;
  std::thread acceptor_;
};

}  // namespace test
