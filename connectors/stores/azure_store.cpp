#include "connectors/stores/azure_store.hpp"

#include <atomic>
#include <azure/storage/blobs.hpp>
#include <map>
#include <mutex>
#include <set>

#include "connectors/stores/azure_account.hpp"
#include "core/encoding.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace weir::connectors {
namespace {

namespace blobs = Azure::Storage::Blobs;
using Azure::Storage::StorageException;

constexpr std::size_t piece_bytes = 8 << 20;
constexpr const char* writer_key = "weir_write";

int status_of(const StorageException& fault) { return static_cast<int>(fault.StatusCode); }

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

// Every piece is from the same version of the blob.
class BlobInput final : public Input {
public:
  BlobInput(std::shared_ptr<const Requests> requests, std::string path, std::int64_t start = 0)
      : requests_(std::move(requests)), path_(std::move(path)), offset_(start) {
    requests_->make("read", path_, [&] {
      const auto properties = requests_->blob(path_).GetProperties({}, requests_->context).Value;
      size_ = properties.BlobSize;
      version_ = properties.ETag;
      requests_->seen.note_version(path_, version_);
    });
  }

  std::size_t read(char* buffer, std::size_t size) override {
    std::size_t done = 0;
    while (done < size && (used_ < piece_.size() || fetch())) {
      const std::size_t count = piece_.copy(buffer + done, size - done, used_);
      used_ += count;
      done += count;
    }
    return done;
  }

private:
  bool fetch() {
    if (offset_ >= size_) return false;
    const std::int64_t length = std::min<std::int64_t>(piece_bytes, size_ - offset_);
    blobs::DownloadBlobOptions options;
    options.Range = Azure::Core::Http::HttpRange{offset_, length};
    options.AccessConditions.IfMatch = version_;
    piece_.resize(static_cast<std::size_t>(length));
    requests_->make("read", path_, [&] {
      const blobs::BlockBlobClient blob = requests_->blob(path_);  // The reply retries through it.
      const auto reply = blob.Download(options, requests_->context);
      if (reply.Value.BodyStream->ReadToCount(reinterpret_cast<std::uint8_t*>(piece_.data()),
                                              piece_.size(), requests_->context) != piece_.size())
        throw std::runtime_error("the connection was lost.");
    });
    offset_ += length;
    used_ = 0;
    return true;
  }

  std::shared_ptr<const Requests> requests_;
  std::string path_;
  Azure::ETag version_;
  std::int64_t size_ = 0;
  std::int64_t offset_;
  std::string piece_;
  std::size_t used_ = 0;
};

std::string reading_signature(const std::string& path,
                              const Azure::Storage::StorageSharedKeyCredential& key) {
  Azure::Storage::Sas::BlobSasBuilder signature;
  signature.Protocol = Azure::Storage::Sas::SasProtocol::HttpsAndHttp;
  signature.ExpiresOn = std::chrono::system_clock::now() + std::chrono::hours(1);
  signature.BlobContainerName = path.substr(0, path.find('/'));
  signature.BlobName = path.substr(path.find('/') + 1);
  signature.Resource = Azure::Storage::Sas::BlobSasResource::Blob;
  signature.SetPermissions(Azure::Storage::Sas::BlobSasPermissions::Read);
  return signature.GenerateSasToken(key);
}

// Staged blocks are no part of a blob until their list is committed, which is one step.
class BlobOutput final : public Output {
public:
  BlobOutput(std::shared_ptr<const Requests> requests, std::string path)
      : requests_(std::move(requests)), path_(std::move(path)), blob_(requests_->blob(path_)) {}

  void write(std::string_view bytes) override {
    if ((piece_ += bytes).size() >= piece_bytes) stage();
  }
  // The service copies it, so the service must be shown that it may read it.
  void adopt(const std::string& from, std::int64_t size) override {
    constexpr std::int64_t block_bytes = 256 << 20;
    const AzureAccount& account = *requests_->account;
    requests_->make("write", path_, [&] {
      for (std::int64_t offset = 0; offset < size; offset += block_bytes) {
        std::string source = requests_->blob(from).GetUrl();
        blobs::StageBlockFromUriOptions options;
        options.SourceRange =
            Azure::Core::Http::HttpRange{offset, std::min(block_bytes, size - offset)};
        if (account.key) source += reading_signature(from, *account.key);
        if (account.identity)
          options.SourceAuthorization =
              "Bearer " +
              account.identity
                  ->GetToken({.Scopes = {"https://storage.azure.com/.default"}}, requests_->context)
                  .Token;
        blob_.StageBlockFromUri(new_block(), source, options, requests_->context);
      }
    });
  }

  void seal() override {
    if (!piece_.empty()) stage();
    piece_.shrink_to_fit();
  }
  void commit() override { put(false); }
  bool commit_if_absent() override { return put(true); }

private:
  template <class Work>
  void in_container(Work work) {
    try {
      work();
    } catch (const StorageException& fault) {
      if (fault.ErrorCode != "ContainerNotFound") throw;
      requests_->container(path_).CreateIfNotExists({}, requests_->context);
      work();
    }
  }

  // The SDK waits for seconds if a large body is refused before it is sent, so a small request goes
  // first.
  void look_for_container() {
    blobs::ListBlobsOptions options;
    options.PageSizeHint = 1;
    try {
      in_container([&] { requests_->container(path_).ListBlobs(options, requests_->context); });
    } catch (const StorageException& fault) {
      if (status_of(fault) != 403) throw;  // It may be allowed to write, and not to list.
    }
  }

  // All the ids of a blob must be equally long. Azure's own clients use 48 bytes too.
  const std::string& new_block() {
    return blocks_.emplace_back(to_base64(cat(id_, zero_padded(std::ssize(blocks_), 12))));
  }

  void stage() {
    new_block();
    requests_->make("write", path_, [&] {
      if (!requests_->has_written) look_for_container();
      requests_->has_written = true;
      in_container([&] {
        Azure::Core::IO::MemoryBodyStream body(reinterpret_cast<const std::uint8_t*>(piece_.data()),
                                               piece_.size());
        blob_.StageBlock(blocks_.back(), body, {}, requests_->context);
      });
    });
    piece_.clear();
  }

  bool put(bool only_if_absent) {
    requests_->seen.take_version(path_);
    blobs::CommitBlockListOptions options;
    if (only_if_absent) {
      options.AccessConditions.IfNoneMatch = Azure::ETag::Any();
      options.Metadata[writer_key] = id_;
    }
    return requests_->make("write", path_, [&] {
      try {
        in_container([&] { blob_.CommitBlockList(blocks_, options, requests_->context); });
        return true;
      } catch (const StorageException& fault) {
        // The winner's commit also throws away the loser's blocks.
        if (!only_if_absent || (status_of(fault) != 409 && status_of(fault) != 412 &&
                                fault.ErrorCode != "InvalidBlockList"))
          throw;
      }
      // If an answer was lost and the request repeated, the blob in the way is this very one.
      return blob_.GetProperties({}, requests_->context).Value.Metadata[writer_key] == id_;
    });
  }

  std::shared_ptr<const Requests> requests_;
  std::string path_;
  blobs::BlockBlobClient blob_;
  std::string id_ = new_guid();
  std::vector<std::string> blocks_;
  std::string piece_;
};

Ticks ticks_of(const Azure::DateTime& time) { return time.time_since_epoch().count(); }

// With a hierarchical namespace, a folder is an empty blob that says so.
bool is_folder(const Azure::Storage::Metadata& metadata) {
  const auto found = metadata.find("hdi_isfolder");
  return found != metadata.end() && iequals(found->second, "true");
}

class AzureStore final : public Store {
public:
  explicit AzureStore(std::shared_ptr<const Requests> requests) : requests_(std::move(requests)) {}

  std::optional<Entry> find(const std::string& path) override {
    if (path.empty()) return Entry{path, true};
    return requests_->make("read", path, [&]() -> std::optional<Entry> {
      std::optional<Entry> found;
      if (path.contains('/'))
        unless_missing([&] {
          const auto blob = requests_->blob(path).GetProperties({}, requests_->context).Value;
          found = Entry{path, is_folder(blob.Metadata), blob.BlobSize, ticks_of(blob.LastModified)};
        });
      if (found && (found->is_folder || found->size > 0)) return found;
      // Some tools mark a folder with an empty blob of its name.
      unless_missing([&] {
        blobs::ListBlobsOptions options = below(path);
        options.PageSizeHint = 1;
        auto page = requests_->container(path).ListBlobs(options, requests_->context);
        while (page.HasPage() && page.Blobs.empty()) page.MoveToNextPage(requests_->context);
        if (!page.Blobs.empty() || !path.contains('/'))
          found =
              Entry{path, true, 0,
                    page.Blobs.empty() ? unix_epoch : ticks_of(page.Blobs[0].Details.LastModified)};
      });
      return found;
    });
  }

  std::vector<Entry> list(const std::string& folder) override {
    std::map<std::string, Entry> entries;
    requests_->seen.note_folder(folder);
    requests_->make("list", folder, [&] {
      folder.empty() ? list_containers(entries) : list_blobs(folder, entries);
    });
    std::vector<Entry> all;
    for (auto& [key, entry] : entries) {
      if (!entry.name().starts_with(draft_prefix)) all.push_back(std::move(entry));
    }
    return all;
  }

  std::unique_ptr<Input> open(const std::string& path) override {
    return std::make_unique<BlobInput>(requests_, path);
  }
  std::unique_ptr<Output> create(const std::string& path) override {
    return std::make_unique<BlobOutput>(requests_, path);
  }

  void remove(const std::string& path) override {
    if (!path.contains('/')) return;  // A container stays, with its access rules.
    requests_->make("delete", path, [&] {
      const blobs::BlockBlobClient blob = requests_->blob(path);
      // A blob that was replaced after it was read has not been moved anywhere.
      blobs::DeleteBlobOptions options;
      options.AccessConditions.IfMatch = requests_->seen.take_version(path);
      if (!requests_->seen.take_folder(path))
        return unless_missing([&] { blob.Delete(options, requests_->context); });
      // A folder is at most an empty blob. On a flat account, a file may have the same name.
      requests_->blob(path + "/").DeleteIfExists({}, requests_->context);
      unless_missing([&] {
        if (blob.GetProperties({}, requests_->context).Value.BlobSize == 0)
          blob.Delete({}, requests_->context);
      });
    });
  }

  void flush() override {}

  std::string tail(const Entry& file, std::int64_t count) override {
    BlobInput end(requests_, file.path, file.size - count);
    return read_all(end, static_cast<std::size_t>(count));
  }

  // An account whose address is not Azure's goes by its name, for fs.azure.abfs.endpoint to place.
  [[nodiscard]] std::string url(const std::string& path) const override {
    const AzureAccount& account = *requests_->account;
    const std::string host = split(account.url, "/")[2];
    const std::size_t slash = std::min(path.find('/'), path.size());
    return cat(account.url.starts_with("https") ? "abfss://" : "abfs://", path.substr(0, slash),
               "@", host.contains(".blob.") ? replace_all(host, ".blob.", ".dfs.") : account.name,
               path.substr(slash));
  }
  [[nodiscard]] std::string describe(const std::string& path) const override {
    return requests_->describe(path);
  }

private:
  template <class Work>
  static void unless_missing(Work work) {
    try {
      work();
    } catch (const StorageException& fault) {
      if (status_of(fault) != 404) throw;
    }
  }

  static blobs::ListBlobsOptions below(const std::string& folder) {
    blobs::ListBlobsOptions options;
    if (folder.contains('/')) options.Prefix = folder.substr(folder.find('/') + 1) + "/";
    options.Include = blobs::Models::ListBlobsIncludeFlags::Metadata;
    return options;
  }

  void list_containers(std::map<std::string, Entry>& entries) const {
    if (const std::string& only = requests_->account->container; !only.empty()) {
      blobs::ListBlobsOptions options;
      options.PageSizeHint = 1;
      requests_->container(only).ListBlobs(options, requests_->context);
      entries[only] = {only, true};
      return;
    }
    for (auto page = requests_->account->client.ListBlobContainers({}, requests_->context);
         page.HasPage(); page.MoveToNextPage(requests_->context)) {
      for (const auto& item : page.BlobContainers)
        entries[item.Name] = {item.Name, true, 0, ticks_of(item.Details.LastModified)};
    }
  }

  void list_blobs(const std::string& folder, std::map<std::string, Entry>& entries) const {
    const std::string container = folder.substr(0, folder.find('/')) + "/";
    const auto checked = [&](const std::string& name) {
      std::string path = container + name;
      if (join_path({path}) != path)
        throw Error(
            "InvalidPath",
            cat("The blob '", describe(path), "' has a name that weir cannot take for a path."),
            "rename it without \\, //, or a part that is only a dot");
      return path;
    };
    for (auto page = requests_->container(folder).ListBlobsByHierarchy("/", below(folder),
                                                                       requests_->context);
         page.HasPage(); page.MoveToNextPage(requests_->context)) {
      for (const auto& blob : page.Blobs) {
        if (blob.Name.ends_with('/')) continue;
        const std::string path = checked(blob.Name);
        const Entry entry{path, is_folder(blob.Details.Metadata), blob.BlobSize,
                          ticks_of(blob.Details.LastModified)};
        entries.try_emplace(entry.size > 0 ? path + '\0' : path, entry);
      }
      for (const std::string& prefix : page.BlobPrefixes) {
        const std::string path = checked(prefix.substr(0, prefix.size() - 1));
        entries[path] = {path, true, 0, unix_epoch};
      }
    }
  }

  std::shared_ptr<const Requests> requests_;
};

}  // namespace

std::unique_ptr<Store> open_azure_store(const std::string& address, const std::stop_token& stop) {
  return std::make_unique<AzureStore>(std::make_shared<Requests>(azure_account(address), stop));
}

}  // namespace weir::connectors
