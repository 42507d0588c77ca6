#pragma once

#include <memory>

#include "core/files.hpp"

struct ssl_ctx_st;

namespace weir::connectors {

// For a server. With no files it signs a certificate of its own, as SQL Server does, which clients
// must be told to trust.
std::shared_ptr<ssl_ctx_st> server_tls(const Path& certificate, const Path& key);

}  // namespace weir::connectors
