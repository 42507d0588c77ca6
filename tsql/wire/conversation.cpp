#include "tsql/wire/conversation.hpp"

#include <openssl/crypto.h>

#include <map>
#include <utility>

#include "core/encoding.hpp"
#include "core/text.hpp"
#include "tsql/values/bytes.hpp"
#include "tsql/wire/login.hpp"
#include "tsql/wire/requests.hpp"

namespace weir::tsql::wire {
namespace {

// In a time that tells nothing of either.
bool is_same_secret(std::string_view a, std::string_view b) {
  const std::string left = sha256_hex(a);
  return CRYPTO_memcmp(left.data(), sha256_hex(b).data(), left.size()) == 0;
}

// The statements that a client has had prepared. Each is only kept, and is run as any other.
class Prepared {
public:
  // `parameters` start with a handle, the declarations and the statement.
  void add(std::vector<Parameter>& parameters) {
    if (parameters.size() < 3)
      raise(214, "Procedure expects a handle, parameters and a statement.");
    std::vector<Parameter> statement = {{"", parameters[2].value}, {"", parameters[1].value}};
    if (bytes_ + size_of(statement) > longest_request)
      raise(701, "The prepared statements of a connection may take 64 MB at most.");
    bytes_ += size_of(statement);
    statements_[++last_handle_] = std::move(statement);
    parameters[0].value.type = Type::of(TypeId::Int);
    parameters[0].value.value = last_handle_;
  }

  // The first two arguments of sp_executesql.
  std::vector<Parameter> find(const std::vector<Parameter>& parameters) {
    return entry(parameters)->second;
  }

  void remove(const std::vector<Parameter>& parameters) {
    const auto found = entry(parameters);
    bytes_ -= size_of(found->second);
    statements_.erase(found);
  }

private:
  using Statements = std::map<std::int64_t, std::vector<Parameter>>;

  static std::size_t size_of(const std::vector<Parameter>& statement) {
    std::size_t size = 0;
    for (const Parameter& part : statement) {
      const auto* text = std::get_if<std::string>(&part.value.value);
      size += sizeof part + (text ? text->size() : 0);
    }
    return size;
  }

  Statements::iterator entry(const std::vector<Parameter>& parameters) {
    const auto* handle =
        parameters.empty() ? nullptr : std::get_if<std::int64_t>(&parameters[0].value.value);
    const auto found = handle ? statements_.find(*handle) : statements_.end();
    if (found == statements_.end())
      raise(8179, cat("Could not find prepared statement with handle ", handle ? *handle : 0, "."));
    return found;
  }

  Statements statements_;
  std::int64_t last_handle_ = 0;
  std::size_t bytes_ = 0;
};

class Conversation {
public:
  Conversation(Transport& transport, const Offer& offer)
      : transport_(transport), offer_(offer), out_(transport) {}

  void run() {
    if (!log_in()) return;
    while (true) {
      Incoming in(transport_, longest_request);
      Answer answer(out_, [&] { return session_->counts_rows(); });
      if (in.resets_session) reset(answer);
      attempt(answer, [&] { serve(in, answer); });
      in.skip();
      tell_changes(answer);
      answer.finish();
    }
  }

private:
  bool log_in() {
    constexpr std::uint32_t oldest_version = 0x7300'0000;
    const Login login = greet(transport_, out_, offer_.requires_encryption);
    Answer answer(out_);
    const bool is_accepted = attempt(answer, [&] {
      if (login.version < oldest_version) refuse("clients older than TDS 7.3");
      if (!is_same_secret(login.password, offer_.password) || !iequals(login.user, user_name))
        raise(18456, cat("Login failed for user '", abbreviate(login.user), "'."));
      open_session();
      const std::string& wanted = login.database;
      if (!wanted.empty() && !iequals(wanted, "master") && !iequals(wanted, offer_.service) &&
          !session_->answers_to(wanted))
        raise(4060, cat("Cannot open database \"", abbreviate(wanted),
                        "\" requested by the login. This server has only \"", database_, "\"."));
      welcome(answer, login, database_);
    });
    answer.finish();
    out_.packet_size = login.packet_size;
    if (is_accepted) transport_.trust();
    return is_accepted;
  }

  void open_session() {
    session_.reset();
    session_ = offer_.open();
    session_->defer_locks();
    database_ = session_->database_name();
  }

  // A pool hands a connection to its next user as if it were new.
  void reset(Answer& answer) {
    open_session();
    bulk_target_.reset();
    tell_transaction(answer, true);
    answer.change(Change::Reset, {"\0", 1}, {"\0", 1});
  }

  template <class Work>
  static bool attempt(Answer& answer, Work work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      answer.report(error);
      return false;
    }
  }

  // Until it is done, anything that the client sends is a request to stop.
  template <class Work>
  void stoppably(Work work) {
    transport_.watch_during([&](const std::stop_token& stop) {
      session_->set_stop(stop);
      work();
    });
  }

  void serve(Incoming& in, Answer& answer) {
    const std::optional<BulkTarget> target = std::exchange(bulk_target_, std::nullopt);
    if (in.type == MessageType::Attention) return answer.acknowledge_attention();
    if (in.type == MessageType::Rows && target) return load(in, *target, answer);
    if (in.type != MessageType::Batch && in.type != MessageType::Call &&
        in.type != MessageType::Transaction)
      throw Hangup();

    skip_headers(in);
    if (in.type == MessageType::Transaction)
      return manage_transaction(read_transaction_request(in), answer);
    if (in.type == MessageType::Call) {
      std::vector<Call> calls = read_calls(in);
      if (in.is_withdrawn) throw interrupted();
      return stoppably([&] {
        for (Call& call : calls) run_call(call, answer);
      });
    }

    const std::string batch = Incoming::from_utf16(in.rest());
    if (in.is_withdrawn) throw interrupted();
    if (auto announced = bulk_target_in(batch)) {
      if (session_->columns_of(announced->table).empty())
        raise(208, cat("Invalid object name '", announced->table, "'."));
      bulk_target_ = std::move(announced);
      return;
    }
    std::vector<Parameter> none;
    stoppably([&] { session_->execute(batch, none, answer); });
  }

  void run_call(Call& call, Answer& answer) {
    const std::string name =
        lower(call.procedure.substr(istarts_with(call.procedure, "sys.") ? 4 : 0));
    std::vector<Parameter>& given = call.parameters;
    bool has_new_handle = false;
    answer.begin_call();

    const bool succeeded = attempt(answer, [&] {
      if (name.starts_with("sp_cursor"))
        refuse("a driver's server-side cursors", "ask for a forward-only, read-only result");
      if (name == "sp_prepare" || name == "sp_prepexec") {
        prepared_.add(given);
        has_new_handle = true;
      }
      if (name == "sp_unprepare") prepared_.remove(given);

      std::int64_t status = 0;
      if (name == "sp_prepexec" || name == "sp_execute") {
        status = run_prepared(given, name == "sp_execute" ? 1 : 3, answer);
      } else if (name != "sp_prepare" && name != "sp_unprepare") {
        status = session_->call(call.procedure, given, answer);
      }
      answer.give_status(status);
    });

    for (std::size_t i = 0; i < given.size(); ++i) {
      if (given[i].output && (succeeded || (i == 0 && has_new_handle)))
        answer.give_output(i, given[i]);
    }
    has_failed_ = has_failed_ || !succeeded;
    answer.end_call(!succeeded);
  }

  // The statement's own arguments start at `first`.
  std::int64_t run_prepared(std::vector<Parameter>& given, std::ptrdiff_t first, Answer& answer) {
    std::vector<Parameter> arguments = prepared_.find(given);
    arguments.insert(arguments.end(), given.begin() + first, given.end());
    const std::int64_t status = session_->call("sp_executesql", arguments, answer);
    std::move(arguments.begin() + 2, arguments.end(), given.begin() + first);
    return status;
  }

  void manage_transaction(const TransactionRequest& request, Answer& answer) {
    std::vector<Parameter> name = {{"@name", {text_type(true), request.name}}};
    Collector silent(answer);
    stoppably([&] {
      session_->execute(request.sql, name, silent);
      tell_transaction(answer, request.rolls_back);
      if (request.begins_another)
        session_->execute("IF @@TRANCOUNT = 0 BEGIN TRANSACTION", name, silent);
    });
  }

  void load(Incoming& in, const BulkTarget& target, Answer& answer) {
    session_->set_stop({});
    BulkRows rows(in);
    const std::unique_ptr<BulkLoad> load =
        session_->load(target.table, rows.columns, std::nullopt, target.rules);
    std::int64_t count = 0;
    for (Row row; rows.read(row); ++count) load->add(row);
    in.skip();
    if (in.is_withdrawn) throw interrupted();
    stoppably([&] { load->commit({}); });
    answer.affected(count);
  }

  void tell_transaction(Answer& answer, bool was_rolled_back) {
    const bool is_open = session_->open_transactions() > 0;
    if (std::exchange(is_in_transaction_, is_open) == is_open) return;
    std::string descriptor = "\x08";
    append_number(descriptor, is_open ? ++transactions_ : transactions_);
    const std::string_view nothing("\0", 1);
    if (is_open) return answer.change(Change::Begin, descriptor, nothing);
    answer.change(was_rolled_back ? Change::Rollback : Change::Commit, nothing, descriptor);
  }

  void tell_changes(Answer& answer) {
    answer.end();
    tell_transaction(answer, std::exchange(has_failed_, false) || answer.has_failed());
    if (const std::string& now = session_->database_name(); now != database_)
      answer.change(Change::Database, counted_text<std::uint8_t>(now),
                    counted_text<std::uint8_t>(std::exchange(database_, now)));
    session_->sync();
  }

  Transport& transport_;
  const Offer& offer_;
  Outgoing out_;
  std::unique_ptr<Session> session_;
  Prepared prepared_;
  std::optional<BulkTarget> bulk_target_;

  // What the client has been told.
  std::string database_;
  bool is_in_transaction_ = false;
  std::int64_t transactions_ = 0;
  bool has_failed_ = false;
};

}  // namespace

void converse(Transport& transport, const Offer& offer) {
  try {
    Conversation(transport, offer).run();
  } catch (const Hangup&) {
    return;
  }
}

}  // namespace weir::tsql::wire
