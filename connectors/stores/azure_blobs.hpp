#pragma once

#include <azure/storage/blobs.hpp>

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "connectors/stores/azure_account.hpp"
#include "connectors/stores/store.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace weir::connectors {

namespace blobs = Azure::Storage::Blobs;
using Azure::Storage::StorageException;

inline int status_of(const StorageException& fault) { return static_cast<int>(fault.StatusCode); }

// What a store has met, so that it removes only that. Safe to share between threads.
class Seen {
public:
  void note_folder(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    folders_.insert(path);
  }
  void note_version(const std::string& path, const Azure::ETag& version) {
    const std::scoped_lock lock(mutex_);
    versions_[path] = version;
  }
  // Each forgets it.
  bool take_folder(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    return folders_.erase(path) > 0;
  }
  Azure::ETag take_version(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    const auto found = versions_.extract(path);
    return found ? found.mapped() : Azure::ETag();
  }

private:
  std::mutex mutex_;
  std::set<std::string> folders_;
  std::map<std::string, Azure::ETag> versions_;
};

// A store's way to its account. What it has opened may outlive it, and so shares this.
class Requests {
public:
  Requests(std::shared_ptr<const AzureAccount> reached, const std::stop_token& stop)
      : account(std::move(reached)), on_stop_(stop, [this] { context.Cancel(); }) {}

  [[nodiscard]] std::string describe(const std::string& path) const {
    return path.empty() ? account->url : cat(account->url, "/", path);
  }

  [[nodiscard]] blobs::BlobContainerClient container(const std::string& path) const {
    return account->client.GetBlobContainerClient(path.substr(0, path.find('/')));
  }
  [[nodiscard]] blobs::BlockBlobClient blob(const std::string& path) const {
    if (!path.contains('/'))
      throw Error("InvalidPath", cat("'", path, "' is in no container."),
                  "give the dataset a container or a file system");
    return container(path).GetBlockBlobClient(path.substr(path.find('/') + 1));
  }

  // Gives what the SDK throws as an Error.
  template <class Work>
  auto make(const char* verb, const std::string& path, Work work) const {
    const auto failure = [&](const char* code, const std::string& reason, const char* hint = "") {
      return Error(
          code,
          cat("Could not ", verb, " '", describe(path), "': ", reason.substr(0, reason.find('\n'))),
          hint);
    };
    try {
      return work();
    } catch (const Azure::Core::OperationCancelledException&) {
      throw interrupted();
    } catch (const StorageException& fault) {
      const int status = status_of(fault);
      if (status == 412)
        throw failure("FileChanged", "it has changed since weir began to read it.");
      throw failure(status == 404 ? "FileNotFound" : "AzureBlobOperationFailed",
                    cat(status, " ", fault.ErrorCode, ". ",
                        fault.Message.empty() ? fault.ReasonPhrase : fault.Message),
                    status == 401 || status == 403
                        ? "check the key, or what the SAS or the identity is allowed"
                        : "");
    } catch (const Azure::Core::Credentials::AuthenticationException& fault) {
      throw failure("AzureAuthenticationFailed", fault.what(),
                    "check the tenant, the client and its secret");
    } catch (const std::runtime_error& fault) {
      if (context.IsCancelled()) throw interrupted();
      throw failure("AzureBlobOperationFailed", fault.what(),
                    "check the account's address, and the network");
    }
  }

  std::shared_ptr<const AzureAccount> account;
  Azure::Core::Context context;
  mutable std::atomic<bool> has_written = false;
  mutable Seen seen;

private:
  std::stop_callback<std::function<void()>> on_stop_;
};

// From byte `start` on.
std::unique_ptr<Input> read_blob(std::shared_ptr<const Requests> requests, std::string path,
                                 std::int64_t start = 0);
std::unique_ptr<Output> write_blob(std::shared_ptr<const Requests> requests, std::string path);

}  // namespace weir::connectors
